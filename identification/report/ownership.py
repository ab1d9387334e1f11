"""Which files in an output folder are an earlier fit's, and so may be replaced.

A fit leaves the checksums of what it wrote. A file that matches none is the user's.
"""

import hashlib
from collections.abc import Collection, Mapping
from pathlib import Path

from diffsea.errors import InputError
from diffsea.files.output import staged

CHECKSUMS = ".diffsea-checksums"
MAIN_FILES = ("result.json", "report.html", "fitted.toml")
MONITOR_FILES = ("gm.csv", "report.html")
_SIGNATURES = (MAIN_FILES[0], MONITOR_FILES[0])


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
    if other := [p for p in ours if p.name in _SIGNATURES and p.name not in names]:
        raise InputError(f"{other[0]} is the output of another command. Choose another folder.")
    for path in (folder / name for name in names):
        if path.resolve() in read or path.is_dir():
            raise InputError(f"{path} is an input or a folder. Choose another output folder.")
        if path.exists() and path not in ours and not overwrite:
            raise InputError(
                f"{path} exists, and is not as a fit left it. Choose another folder, or pass "
                "--force (overwrite=True) to replace it."
            )


def write_files(
    folder: Path, files: Mapping[str, str], inputs: Collection[Path], overwrite: bool
) -> None:
    """Write all of these texts or none. Earlier output that is now stale goes."""
    check_folder(folder, files, inputs, overwrite)
    read, earlier = {path.resolve() for path in inputs}, earlier_output(folder)
    stale = [p for p in earlier if p.name not in files and p.resolve() not in read]
    with staged(folder) as scratch:
        for name, text in files.items():
            (scratch / name).write_text(text, encoding="utf-8", newline="")
        lines = [f"{checksum(scratch / name)}\n" for name in files]
        (scratch / CHECKSUMS).write_text("".join(lines), encoding="utf-8")
    for path in stale:
        path.unlink()
