"""Excel workbooks and Parquet files as tables."""

import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from diffsea.base import limits
from diffsea.base.errors import InputError
from diffsea.files.delimited import parse_delimited

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@contextmanager
def opened(path: Path) -> Iterator[pd.ExcelFile]:
    """A workbook that is within the limit."""
    from python_calamine import CalamineError

    try:
        size = path.stat().st_size
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
        limits.refuse_past(limits.TABLE_BYTES, size, "unpacked bytes", "Save it as CSV.")
        with pd.ExcelFile(path, engine="calamine") as book:
            yield book
    except (OSError, CalamineError, zipfile.BadZipFile):
        raise InputError("there is no workbook of this name that can be read.") from None


def sheet_text(book: pd.ExcelFile, title: str) -> str:
    """One sheet, with tabs between its cells."""
    sheet = pd.read_excel(book, title, header=None)
    return sheet.replace("\n", " ", regex=True).to_csv(sep="\t", header=False, index=False)


def read_workbook(path: Path, names: Collection[str]) -> pd.DataFrame:
    """The table on the one sheet that has it. Its index is the row number."""
    with opened(path) as book:
        sheets = {title: sheet_text(book, title) for title in map(str, book.sheet_names)}
    tables, errors = {}, []
    for title, lines in sheets.items():
        try:
            tables[title] = parse_delimited(lines, names)
        except InputError as error:
            errors.append(error)
    longest = max(map(len, tables.values()), default=0)
    tables = {title: table for title, table in tables.items() if len(table) >= min(longest, 20)}
    if len(tables) > 1:
        raise InputError(f"the sheets {list(tables)} each hold a table. Keep one in the file.")
    if not tables:
        raise errors[0] if errors else InputError("the workbook has no sheet.")
    return tables.popitem()[1]


def read_parquet(path: Path) -> pd.DataFrame:
    """The file's columns."""
    from pyarrow import ArrowException, parquet

    try:
        layout = parquet.read_metadata(path)
        limits.refuse_past(limits.ROWS, layout.num_rows, "rows", "Split the file.")
        count = layout.num_rows * layout.num_columns
        limits.refuse_past(limits.TABLE_BYTES // 4, count, "cells", "Keep fewer columns.")
        return pd.read_parquet(path)
    except (OSError, ArrowException):
        raise InputError("there is no Parquet file of this name that can be read.") from None
