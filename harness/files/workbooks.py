"""Tables in binary files: spreadsheets and Parquet."""

import io
import zipfile
from pathlib import Path
from typing import Any

from harness.errors import HarnessError
from harness.files.formats import check_size


def sheet_rows(data: bytes, path: Path) -> list[list[str]]:
    """The rows of a workbook's one sheet that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(b"PK"):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            check_size(sum(member.file_size for member in members), path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        every = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
        sheets = [sheet for sheet in every if sheet.height]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise HarnessError(
            f"{path} cannot be opened as a spreadsheet ({error}). Save it as CSV UTF-8."
        ) from error
    if len(sheets) > 1:
        names = ", ".join(sheet.name for sheet in sheets)
        raise HarnessError(f"{path} has several sheets: {names}. Save each as a file of its own.")
    rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    return [list(map(_as_typed, row)) for row in rows]


def _as_typed(cell: object) -> str:
    """A spreadsheet holds every number as a float."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def parquet_records(data: bytes, path: Path) -> list[dict[str, Any]]:
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups), path)
        return file.read().to_pylist()
    except (ArrowException, OSError) as error:
        raise HarnessError(f"{path} is a damaged Parquet table ({error}).") from error
