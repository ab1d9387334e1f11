"""A scatter diagram's file: a matrix with heights down the side, or a list of seas."""

import re
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from diffsea.base import limits
from diffsea.base.errors import InputError, located
from diffsea.base.reading import read_text
from diffsea.files import cells, units, workbook
from diffsea.files.delimited import cells_of, parse_delimited
from diffsea.files.table import Table
from diffsea.waves.scatter import Scatter

_HEIGHTS = ("hs", "hm0", "height", "significant wave height", "significant height", "swh")
_PERIODS = {"tp": ("tp", "peak period"), "tz": ("tz", "t02", "tm02", "t2", "zero-crossing period")}
_WEIGHTS = ("weight", "probability", "percent", "percentage", "%", "count", "hours", "occurrence")
_WEIGHTS += ("occurrences", "frequency", "share", "p", "n")
_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
_DASHES = "-\N{EN DASH}"
_TOTALS = ("sum", "total", "all", "totals")
Columns = tuple[np.ndarray, np.ndarray, np.ndarray]


def _check_kind(words: str, kind: str) -> None:
    other = "tz" if kind == "tp" else "tp"
    said = [
        k for k in _PERIODS if re.search(rf"(?i)\b({'|'.join(_PERIODS[k])})(?![a-z0-9])", words)
    ]
    if said == [other]:
        raise InputError(f'the file has {other.title()}, but period = "{kind}". Mend one.')


def _listed(text: str, kind: str) -> Columns | None:
    """If a header names a column of heights and one of periods."""
    try:
        table = Table(parse_delimited(text, _HEIGHTS))
    except InputError:
        return None
    height = table.find(*_HEIGHTS)
    period = table.find(*_PERIODS[kind], "period", "t", *_PERIODS["tp"], *_PERIODS["tz"])
    if not (height and period):
        return None
    _check_kind(period, kind)
    others = [header for header in table.headers if header not in (height, period)]
    weight = table.find(*_WEIGHTS) or (others[0] if len(others) == 1 else None)
    if weight is None:
        raise InputError(f"it has no column of weights among {others[:10]}. Name one 'weight'.")
    return table.complete(height, "length"), table.complete(period, "time"), table.numbers(weight)


def _middle(cell: str) -> float | None:
    """Of a class that is written as its middle, or as `1.0-1.5`."""
    if not (found := re.fullmatch(rf"({_NUMBER})(?: ?[{_DASHES}] ?({_NUMBER}))? ?[ms]?", cell)):
        return None
    return float(np.mean([float(x.replace(",", ".")) for x in found.groups() if x]))


def _matrix(text: str, kind: str) -> Columns:
    rows = cells_of(text)
    # The first row that is mostly numbers has the periods.
    counts = [sum(_middle(cell) is not None for cell in row[1:]) for _, row in rows]
    first = next(
        (i for i, n in enumerate(counts) if n and 2 * n >= sum(map(bool, rows[i][1][1:]))), None
    )
    if first is None or first == len(rows) - 1:
        raise InputError(
            "it is neither a matrix, with periods along the top and heights down the side, nor a "
            "list with the columns hs, tp or tz, and weight."
        )
    (line, header), body = rows[first], rows[first + 1 :]
    _check_kind(" ".join(cell for _, row in rows[: first + 1] for cell in row), kind)
    if re.match(r"(?i)t(p|z|02)?\b.*\bh(s|m0)\b", header[0]):
        raise InputError(
            f"line {line}: '{header[0]}' may have periods down the side. Put the heights there."
        )
    # With spaces between the cells, an empty corner leaves no trace.
    if _middle(header[0]) is not None and len(header) < max(len(row) for _, row in body):
        header = ["", *header]
    columns = [c for c, cell in enumerate(header) if c and cell and cell.lower() not in _TOTALS]
    body = [(n, row) for n, row in body if row[0].lower() not in _TOTALS]
    for n, cell in [(line, header[c]) for c in columns] + [(n, row[0]) for n, row in body]:
        if _middle(cell) is None:
            raise InputError(
                f"line {n}: '{cell:.40}' is no class. Write its middle, or as 1.0-1.5."
            )
    for n, row in body:
        if any(row[len(header) :]):
            raise InputError(
                f"line {n} has more cells than there are periods. Check its separators."
            )
    frame = pd.DataFrame([(row + [""] * len(header))[: len(header)] for _, row in body])
    stacked = frame[columns].set_axis([n for n, _ in body]).stack().droplevel(1)
    weights = np.nan_to_num(_weights(pd.Series(stacked))).reshape(len(body), len(columns))
    unit = re.search(r"[\[(](cm|mm|ft)[\])]", header[0])
    heights = np.array([_middle(row[0]) for _, row in body]) * units.factor(
        unit[1] if unit else "m", "length"
    )
    return heights[:, None], np.array([_middle(header[c]) for c in columns]), weights


def _weights(column: pd.Series) -> np.ndarray:
    """Of cells whose index is their line, which many share."""
    try:
        return cells.numbers(column.str.removesuffix("%").reset_index(drop=True))
    except InputError as error:
        place = lambda found: f"line {column.index[int(found[1])]}"  # noqa: E731
        raise InputError(re.sub(r"line (\d+)", place, str(error), count=1)) from None


def read_scatter(path: str | PathLike[str], period: str) -> Scatter:
    """A scatter diagram from delimited text, or from a workbook's first sheet.

    Args:
        path: A matrix with heights in m down the side and periods in s along the top; or a list
            with the columns `hs`, `tp` or `tz`, and `weight`.
        period: "tp" or "tz", whichever the file has.
    """
    with located(path := Path(path)):
        if period not in _PERIODS:
            raise InputError(f'period is {period!r}. Use "tp" or "tz".')
        if path.suffix.lower() in workbook.WORKBOOKS:
            with workbook.opened(path) as book:
                text = workbook.sheet_text(book, str(book.sheet_names[0]))
        else:
            text = read_text(path, 10 * limits.CASE_BYTES)
        # Such a row would pass for a comment, and its sea would be lost.
        if error := re.search(r"(?m)^#[A-Z/0]+[!?A]?(?=[,;\t])", text):
            line = text.count("\n", 0, error.start()) + 1
            raise InputError(f"line {line}: '{error[0]}' is a spreadsheet's error. Mend the cell.")
        return Scatter(*(_listed(text, period) or _matrix(text, period)), period)
