"""Delimited text as people and spreadsheets save it."""

import csv
import io
import re
import warnings
from collections.abc import Collection
from itertools import islice

import pandas as pd

from diffsea.base import limits
from diffsea.base.errors import InputError
from diffsea.files.units import plain, split_header

_SPACES = r"\s+"
_SEPARATORS = ("\t", ";", ",", "|", _SPACES)
_HEADER_WITHIN = 500
_WIDEST_LINE = 100_000


def _split(line: str, separator: str) -> list[str]:
    if separator == _SPACES:
        cells = [c.strip('"') for c in re.findall(r'"[^"]*"|\S+(?: ?[\[(][^\])]*[\])])?', line)]
    else:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def cells_of(text: str) -> list[tuple[int, list[str]]]:
    """The number and the cells of each line that has any, in a small table of any shape."""
    lines = [(n, x) for n, x in enumerate(text.split("\n"), 1) if x.strip(" \t;,|") and x[0] != "#"]
    separator = next((s for s in _SEPARATORS if lines and s in lines[-1][1]), _SPACES)
    return [(number, _split(line, separator)) for number, line in lines]


def _is_value(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+\N{MINUS SIGN}]?[\d.,][\d.,:/eETZ +-]*", cell))


def _find_header(lines: list[str], names: Collection[str]) -> tuple[int, str, list[str]]:
    """The line, separator and cells of the header.

    Of the lines of words that have values below them, it is the first that holds one of `names`,
    or else the last, so that an error can say what the columns are.
    """
    wanted, fallback = {plain(name) for name in names}, None
    for number, line in enumerate(lines):
        below = list(islice((x for x in lines[number + 1 :] if x.strip(" \t\n;,|")), 2))
        for separator in _SEPARATORS:
            cells = _split(line.lstrip("#%"), separator)
            if sum(map(bool, cells)) < 2:
                continue
            rows = [_split(row, separator) for row in below]
            if not any(map(_is_value, cells)) and any(any(map(_is_value, row)) for row in rows):
                fallback = number, separator, cells
                is_named = any({plain(c), split_header(c)[0]} & wanted for c in cells)
                if is_named and any(len(row) > 1 for row in rows):
                    return fallback
            break
    if fallback is None:
        raise InputError(
            "no header with rows of numbers below it was found. The table needs a line that names "
            "its columns, such as 'time [s],roll [deg]'."
        )
    return fallback


def parse_delimited(text: str, names: Collection[str]) -> pd.DataFrame:
    """The table below the header that holds one of `names`. Its index is the line number."""
    limits.refuse_past(limits.ROWS + _HEADER_WITHIN, text.count("\n"), "rows", "Split the file.")
    lines = text[: _HEADER_WITHIN * 4000].split("\n")[:_HEADER_WITHIN]
    limits.refuse_past(
        _WIDEST_LINE, max(map(len, lines)), "characters in a line", "Check the file."
    )
    number, separator, header = _find_header(lines, names)
    while not header[-1]:
        header.pop()

    # A row of units may follow the header.
    first = next(i for i in range(number + 1, len(lines)) if lines[i].strip(" \t;,|"))
    units = _split(lines[first], separator)
    if any(map(_is_value, units)) or lines[first].startswith("#"):
        first = number + 1
    else:
        first += 1
        for i, unit in enumerate(units[: len(header)]):
            if unit.strip("[]() -") and split_header(header[i])[1] is None:
                header[i] += f" [{unit.strip('[]()')}]"

    body = re.sub(r"(?m)^#(?!N/A).*", "", text.split("\n", first)[-1])
    width = max(len(header), *(len(_split(line, separator)) for line in lines[first:])) + 1
    try:
        with warnings.catch_warnings(action="ignore"):
            frame = pd.read_csv(
                io.BytesIO(body.encode()),
                sep=separator,
                names=range(width),
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                float_precision="round_trip",
            )
    except pd.errors.ParserError as error:
        found = re.search(r"(?:line|row) (\d+)", str(error))
        place = f"line {int(found[1]) + first}" if found else "a line"
        raise InputError(f"{place} has more cells than the header, or an open quote.") from None
    frame.index += first + 1
    if len(overlong := frame.iloc[:, len(header) :].dropna(how="all")):
        raise InputError(
            f"line {overlong.index[0]} has more cells than the header. If its numbers have decimal "
            "commas, save the file with semicolons between the cells."
        )
    return frame.iloc[:, : len(header)].set_axis(header, axis=1).dropna(how="all")
