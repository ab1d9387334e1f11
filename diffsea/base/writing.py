"""Writing files so that a failure leaves nothing half-written."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from diffsea.base.errors import InputError

if TYPE_CHECKING:
    import xarray


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once the block has finished."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".diffsea-", dir=folder) as scratch:
        yield Path(scratch)
        try:
            _move_all(Path(scratch), folder)
        except KeyboardInterrupt:
            # Stopping now would leave some new files among the old ones.
            _move_all(Path(scratch), folder)
            raise


def _move_all(scratch: Path, folder: Path) -> None:
    for file in sorted(scratch.iterdir()):
        file.replace(folder / file.name)


def check_writable(folder: Path) -> None:
    """Raise `InputError` unless files can be made in this folder, which need not exist yet."""
    nearest = next(p for p in (folder.absolute(), *folder.absolute().parents) if p.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. The output must lie in a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest} is read-only. Choose another folder.")


def netcdf_bytes(dataset: "xarray.Dataset") -> bytes:
    """The contents of the dataset's netCDF file."""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            dataset.to_netcdf(path := Path(scratch) / "dataset.nc", engine="netcdf4")
        except RuntimeError as error:
            raise OSError(f"{error}. Is there room in {tempfile.gettempdir()}?") from None
        return path.read_bytes()


def as_text(cell: str) -> str:
    """A user's words, so that a spreadsheet does not run them as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
