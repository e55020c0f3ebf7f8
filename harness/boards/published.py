"""Boards as they lie in a folder: `NAME.json`, and under a standard `NAME.statistics.zip`.

The second holds each row's statistics for each sentence, as numbers with no text. With them any
store can run the paired tests against these rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from harness.boards.schema import FORMAT_VERSION, Board
from harness.boards.stored import ScoredRow
from harness.statistics.bootstrap import Layout
from harness.storage.store import Entry, Shelf


@dataclass(frozen=True)
class RowStatistics:
    #: By metric, an array `(seeds, sentences, k)`. See `storage.arrays.compressed`.
    compressed: bytes
    #: A hash of the outputs and references that were scored.
    scored_text: str


@dataclass(frozen=True)
class PublishedBoard:
    board: Board
    layout: Layout
    statistics: dict[str, RowStatistics]


def read_board(path: Path) -> Board | None:
    """None if the file is not a board that this version can read."""
    try:
        board = msgspec.json.decode(path.read_bytes(), type=Board)
    except OSError, msgspec.DecodeError:
        return None
    return board if board.format <= FORMAT_VERSION else None


def boards_in(folder: Path) -> dict[str, Board]:
    """By name, so that a task's usual board comes before its others."""
    paths = sorted(folder.glob("*.json"), key=lambda path: path.stem)
    return {path.stem: board for path in paths if (board := read_board(path))}


def published_in(folder: Path, task: str | None = None) -> list[PublishedBoard]:
    """The folder's boards that have their statistics beside them."""
    found = []
    for path in sorted(folder.glob("*.statistics.zip")):
        board = read_board(folder / path.name.replace(".statistics.zip", ".json"))
        if board and task in (None, board.task) and (entry := Shelf(folder).get(path.stem)):
            rows = {
                name: RowStatistics(data, text)
                for (name, text), data in zip(
                    entry.info["rows"].items(), entry.files.values(), strict=True
                )
            }
            if entry.info["protocol"] == board.protocol.key:
                found.append(
                    PublishedBoard(board, msgspec.convert(entry.info["layout"], Layout), rows)
                )
    return found


def write_statistics(
    folder: Path, name: str, board: Board, layout: Layout, rows: Sequence[ScoredRow]
) -> None:
    rows = [scored for scored in rows if scored.statistics]
    info = {
        "protocol": board.protocol.key,
        "layout": msgspec.to_builtins(layout),
        "rows": {scored.row.system: scored.scored_text for scored in rows},
    }
    files = {f"{number}.npz": scored.statistics for number, scored in enumerate(rows)}
    Shelf(folder).put(f"{name}.statistics", Entry(info, files))
