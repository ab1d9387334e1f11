import os
from pathlib import Path

import pytest
from hypothesis import settings

import diffsea  # noqa: F401  (sets float64 before any test imports JAX)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        reason = "needs the measured records in ../shared/data"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return folder
