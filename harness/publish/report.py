"""The HTML report: one file that works offline, with the corpus's text or with none of it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from harness.boards.schema import Board
from harness.boards.stored import ScoredRow, StoredBoard
from harness.core.task import Example
from harness.digest import digest, digest_path
from harness.files.atomic import write_text
from harness.publish.charts import board_charts, curve_chart
from harness.publish.folder import file_name
from harness.publish.html import as_html
from harness.publish.plots import browser_library
from harness.publish.selection import Selection, directions_of
from harness.publish.study_tables import study_tables
from harness.publish.tables import Table, costs_table
from harness.publish.templates import FOLDER, render_template
from harness.publish.wording import (
    BOLD_KEY,
    RANK_KEY,
    caveats,
    definition,
    is_bold,
    kind_text,
    method_facts,
    name_text,
    range_text,
    row_notes,
    signature_line,
    subtitle,
)
from harness.statistics.ranks import LEVEL, corrected_p_values, rank_intervals
from harness.storage.code_version import code_version
from harness.storage.store import Store

_TEMPLATES = [FOLDER / name for name in ("report", "base.css", "plot.css", "table.html")]


@dataclass(frozen=True)
class Contents:
    """A board, and as much as is at hand of what stands behind it."""

    board: Board
    scored: Sequence[ScoredRow] = ()
    #: With none, the report holds no corpus text.
    examples: Sequence[Example] = ()

    @classmethod
    def of(cls, board: Board, stored: StoredBoard | None) -> Contents:
        return cls(board, list(stored), stored.examples()) if stored else cls(board)


@dataclass(frozen=True)
class TablesPage:
    """A page of the report that is not a task's board."""

    title: str
    about: str
    tables: Sequence[Table]
    signature: str = ""


def write_report(store: Store, boards: Sequence[tuple[Board, StoredBoard | None]]) -> Path:
    """Into the store, as it holds corpus text. A finished run does not write it again."""
    names = [f"{file_name(board.task)}-{board.protocol.key[:6]}" for board, _ in boards]
    path = store.root / "cache" / "reports" / f"{names[0] if len(names) == 1 else 'all'}.html"
    rows = [
        (board.to_json(), stored and [stored.keys_of(row.system) for row in board.rows])
        for board, stored in boards
    ]
    key = digest(rows, [digest_path(path) for path in _TEMPLATES], code_version(report_page))
    with suppress(OSError), path.open("rb") as file:
        if file.readline() == _stamp(key).encode():
            os.utime(path)
            return path
    write_text(path, report_page([Contents.of(*pair) for pair in boards], key=key))
    return path


def report_page(
    boards: Sequence[Contents], others: Sequence[TablesPage] = (), key: str = ""
) -> str:
    pages = [*map(_board_page, boards), *map(_tables_page, others)]
    names = [page["name"] for page in pages]
    for page in pages:
        if names.count(page["name"]) > 1 and "board" in page:
            page["name"] += f"-{page['board'].protocol.key[:6]}"
    # Inside a script element, "<" is the only character that could end the data.
    data = msgspec.json.encode({"pages": pages, "curve": curve_chart(), "level": LEVEL})
    return _stamp(key or digest(data.decode())) + render_template(
        "report/page.html",
        title=", ".join(dict.fromkeys(page["title"] for page in pages)),
        key=f"{RANK_KEY} {BOLD_KEY}",
        data=data.decode().replace("<", "\\u003c"),
        library=re.sub(r"<(?=/script|!--)", r"\\x3c", browser_library(), flags=re.IGNORECASE),
    )


def _stamp(key: str) -> str:
    return f"<!doctype html><!-- {key} -->\n"


def _tables_page(page: TablesPage) -> dict[str, Any]:
    return {
        "name": file_name(page.title).lower(),
        "title": page.title,
        "subtitle": page.about,
        "caveats": [],
        "signature": page.signature and f"Signature: {page.signature}",
        "tables": "".join(map(as_html, page.tables)),
    }


def _board_page(contents: Contents) -> dict[str, Any]:
    board, directions = contents.board, directions_of(contents.board)
    directions = directions if len(directions) > 1 else []
    by_name = {stored.row.system: stored for stored in contents.scored}
    scored = [by_name[row.system] for row in board.rows if row.system in by_name]
    return {
        "name": board.task,
        "title": board.title,
        "subtitle": subtitle(board),
        "caveats": caveats(board),
        "signature": signature_line(board),
        "board": board,
        "headline": [column.name for column in board.headline],
        "definitions": {column.name: definition(board, column) for column in board.columns},
        "directions": directions,
        "labels": [
            {"name": name_text(row), "kind": kind_text(row), "notes": row_notes(board, row)}
            for row in board.rows
        ],
        "standings": {
            direction: _standings(board, Selection(board, scored, direction))
            for direction in ["", *directions]
        },
        "charts": board_charts(board),
        "studies": "".join(as_html(t) for study in board.studies for t in study_tables(study)),
        "costs": as_html(costs_table(board)),
        "facts": list(method_facts(board)),
        "curves": [(s.row.system, list(s.curves.items())) for s in scored if s.curves],
        "examples": [_example(example, directions) for example in contents.examples],
        "systems": [_outputs(s, board) for s in scored if contents.examples and s.results],
    }


def _standings(board: Board, selection: Selection) -> dict[str, dict[str, Any]]:
    """For each column: bold, ranks and paired tests. Rows go by their place on the board."""
    places = {row.system: place for place, row in enumerate(board.rows)}
    standings = {}
    for column in board.columns:
        estimates = {} if column.better == "neither" else selection.estimates(column.name)
        p = corrected_p_values(list(estimates.values()))
        # They come best first, so of two that differ the earlier wins.
        ranks = dict(zip(estimates, rank_intervals(np.triu(p < LEVEL)), strict=True))
        rows = selection.board.rows
        if column.name == board.ranked_by:
            ranks = {row.system: row.rank for row in rows if row.rank}
        standings[column.name] = {
            "bold": [places[row.system] for row in rows if is_bold(row, column.name)],
            "ranks": {places[name]: range_text(rank) for name, rank in ranks.items()},
            "tested": [places[name] for name in estimates],
            "p": [_rounded_down(line[:index]) for index, line in enumerate(p)],
        }
    return standings


def _rounded_down(p: np.ndarray) -> list[float]:
    """To four places, so that none crosses the level."""
    return (np.floor(p * 10_000) / 10_000).tolist()


def _example(example: Example, directions: Sequence[str]) -> dict[str, Any]:
    full = f"{example.source_style} to {example.target}"
    return {
        "source": example.source,
        "references": example.references,
        "direction": full if full in directions else f"to {example.target}",
    }


def _outputs(scored: ScoredRow, board: Board) -> dict[str, Any]:
    shown = [column.name for column in board.columns if column.better != "neither"]
    return {
        "name": scored.row.system,
        "outputs": [result.text for result in scored.results],
        "details": {i: r for i, r in enumerate(scored.results) if r.edits or r.error or r.raw},
        "scores": {
            name: np.round(scores.astype(float), 1).tolist()
            for name, scores in scored.sentence_scores.items()
            if name in shown
        },
    }
