"""Excel workbooks and Parquet files as tables."""

import zipfile
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from diffsea import limits
from diffsea.errors import InputError
from diffsea.files.delimited import parse_delimited

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_workbook(path: Path, names: Collection[str]) -> pd.DataFrame:
    """The table on the one sheet that has it. Its index is the row number."""
    from python_calamine import CalamineError

    try:
        size = path.stat().st_size
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
        limits.refuse_past(limits.TABLE_BYTES, size, "unpacked bytes", "Save it as CSV.")
        sheets = pd.read_excel(path, sheet_name=None, header=None, engine="calamine")
    except (OSError, CalamineError, zipfile.BadZipFile):
        raise InputError("there is no workbook of this name that can be read.") from None
    tables, errors = {}, []
    for title, sheet in sheets.items():
        try:
            lines = sheet.replace("\n", " ", regex=True).to_csv(sep="\t", header=False, index=False)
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
