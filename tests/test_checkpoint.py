import numpy as np
import pytest

from diffsea import InputError
from diffsea.base.checkpoint import discard, opened


@pytest.mark.parametrize("fingerprint", ["first", "second"])
@pytest.mark.parametrize("is_begun", [False, True])
def test_a_second_run_is_refused_while_the_first_goes_on(tmp_path, fingerprint, is_begun):
    path = tmp_path / "unfinished.sqlite"
    with opened(path, "first") as first:
        if is_begun:
            first.add(0, np.zeros(2))
        with pytest.raises(InputError, match="another run"), opened(path, fingerprint):
            pass
        with pytest.raises(InputError, match="another run"):
            discard(path)
        first.add(2, np.ones(2))
    with opened(path, "first") as resumed:
        assert list(resumed.parts()) == [0, 2][not is_begun :]
    discard(path)
    assert not list(tmp_path.iterdir())
