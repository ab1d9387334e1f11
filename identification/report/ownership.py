"""Which files in an output folder are an earlier fit's, and so may be replaced.

A fit leaves the checksums of what it wrote. A file that matches none is the user's.
"""

import hashlib
from collections.abc import Collection
from pathlib import Path

from diffsea.errors import InputError

CHECKSUMS = ".diffsea-checksums"
MAIN_FILES = ("result.json", "report.html", "fitted.toml")


def checksum(path: Path) -> str:
    """The line that stands for this file, with its present contents, among the checksums."""
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}"


def earlier_output(folder: Path) -> set[Path]:
    """The files that the last fit wrote here, and that nobody has changed since."""
    if not (folder / CHECKSUMS).is_file():
        return set()
    lines = (folder / CHECKSUMS).read_text(encoding="utf-8", errors="replace").splitlines()
    named = {line.partition("  ")[2] for line in lines}
    return {p for p in folder.iterdir() if p.name in named and p.is_file() and checksum(p) in lines}


def check_folder(
    folder: Path, names: Collection[str], inputs: Collection[Path], overwrite: bool
) -> None:
    """Raise `InputError` if writing `names` into `folder` would lose an input or a user's file."""
    if blocking := [p for p in (folder, *folder.parents) if p.exists() and not p.is_dir()]:
        raise InputError(f"{blocking[0]} is a file. The output must be a folder.")
    ours, read = earlier_output(folder), {path.resolve() for path in inputs}
    for path in (folder / name for name in names):
        if path.resolve() in read or path.is_dir():
            raise InputError(f"{path} is an input or a folder. Choose another output folder.")
        if path.exists() and path not in ours and not overwrite:
            raise InputError(
                f"{path} exists, and is not as a fit left it. Choose another folder, or pass "
                "--force (overwrite=True) to replace it."
            )
