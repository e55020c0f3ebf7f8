"""The metrics' board, as a page of the text-free report."""

from pathlib import Path

import msgspec

from harness.publish.report import TablesPage
from harness.publish.tables import Table


class _Table(msgspec.Struct):
    lines: list[list[str]]
    title: str = ""
    about: str = ""


class _MetricsBoard(msgspec.Struct):
    title: str
    about: str
    tables: list[_Table]
    signature: str = ""


def metrics_pages(out: Path) -> list[TablesPage]:
    """Its page, if the folder has that board. A task may be called "metrics" too."""
    try:
        board = msgspec.json.decode((out / "metrics.json").read_bytes(), type=_MetricsBoard)
    except OSError, msgspec.DecodeError:
        return []
    tables = [Table(table.lines, 1, table.title, table.about) for table in board.tables]
    return [TablesPage(board.title, board.about, tables, board.signature)]
