"""What a page says of its case before anything else."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from diffsea.base.errors import InputError
from diffsea.files.case import CaseFile
from diffsea.vessels.base import AbstractVessel
from diffsea.view.pages import number

_PARTICULARS = (("length", 1, "m long"), ("breadth", 1, "m wide"), ("mass", 1e3, "t"))


def title_of(source: tuple[Path, CaseFile] | None, otherwise: str) -> str:
    """The case's `title`, or its vessel's `name`, if it has either."""
    return (source and (source[1].title or source[1].name)) or otherwise


def vessel_of(vessel: AbstractVessel, name: str | None, guessed: Collection[str] = ()) -> str:
    """Her name, and those of her main particulars that are known."""
    words = [name] if name else []
    for key, size, unit in (row for row in _PARTICULARS if row[0] not in guessed):
        with suppress(InputError):
            value = float(vessel.value(key))
            words.append(
                f"{number(value / size)} {unit}"
                if size == 1 or value > 1e4
                else f"{number(value)} kg"
            )
    return ", ".join(words) or "not named"
