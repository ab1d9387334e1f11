"""A GZ curve's file."""

from os import PathLike
from pathlib import Path

import numpy as np

from diffsea.base.errors import located
from diffsea.files.table import Table
from diffsea.hull.gz_table import GZTable

_HEEL = ("heel", "angle", "heel angle")


def read_gz(path: str | PathLike[str]) -> GZTable:
    """A table with the columns `heel [deg]` and `gz [m]`, as `diffsea hydrostatics` writes it."""
    with located(Path(path).name):
        table = Table.read(Path(path), _HEEL)
        heel = table.complete(table.require(*_HEEL), "angle")
        arms, order = table.complete(table.require("gz"), "length"), np.argsort(heel)
        return GZTable(heel[order], arms[order])
