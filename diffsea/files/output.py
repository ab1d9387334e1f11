"""Writing files so that a failure leaves nothing half-written."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import xarray


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once the block has finished."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".diffsea-", dir=folder) as scratch:
        yield Path(scratch)
        for file in sorted(Path(scratch).iterdir()):
            file.replace(folder / file.name)


def netcdf_bytes(dataset: "xarray.Dataset") -> bytes:
    """The contents of the dataset's netCDF file."""
    with tempfile.TemporaryDirectory() as scratch:
        dataset.to_netcdf(path := Path(scratch) / "dataset.nc", engine="netcdf4")
        return path.read_bytes()
