"""A board, or some of its sentences, as a table or plot for a paper."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from harness.boards.schema import Board, Row
from harness.boards.stored import ScoredRow
from harness.core.metric import Column
from harness.core.task import Example
from harness.errors import HarnessError, unknown_name
from harness.publish import latex, markdown
from harness.publish.selection import Selection, directions_of
from harness.publish.spreadsheet import as_csv
from harness.publish.tables import Marks, Table, standings_table
from harness.publish.wording import BOLD_KEY, RANK_KEY, caveats, subtitle
from harness.statistics.ranks import LEVEL, holm


@dataclass(frozen=True)
class Choice:
    """What to export. A row or column may be written `LABEL=NAME`."""

    systems: Sequence[str] = ()
    columns: Sequence[str] = ()
    direction: str = ""
    #: The row against which the others get marks of significance.
    baseline: str = ""
    #: Whether every column shows its interval, and not only the first.
    intervals: bool = False


@dataclass(frozen=True)
class Excerpt:
    """A board as it was chosen: its rows relabelled, and ranked by the first column."""

    board: Board
    columns: list[Column]
    #: Each column's heading, by its name.
    headings: dict[str, str]
    marks: Marks
    direction: str
    #: What a reader must know to read it.
    notes: list[str]


def excerpt(board: Board, scored: Sequence[ScoredRow], choice: Choice) -> Excerpt:
    rows = _labelled(choice.systems, board.row)
    columns = _labelled(choice.columns, lambda name: _column(board, name))
    columns = columns or {column.name: column for column in board.headline}
    direction = choice.direction and _direction(board, choice.direction)
    rank_by = next((c.name for c in columns.values() if c.better != "neither"), "")
    selection = Selection(board, scored, direction, list(rows.values()), rank_by)
    labels = {row.system: label for label, row in rows.items()}

    notes = [f"Direction: {direction}."] if direction else []
    if rows and len(rows) < len(board.rows):
        among = f"the {len(rows)} rows shown, of" if selection.is_tested else "all"
        notes.append(f"Ranks and bold are among {among} {len(board.rows)} rows on the board.")
    marks: Marks = {}
    if choice.baseline:
        baseline = (rows.get(choice.baseline) or board.row(choice.baseline)).system
        marks = _marks(selection, list(columns.values()), baseline)
        notes.append(
            f"† is better and ‡ worse than {labels.get(baseline, baseline)} (paired bootstrap, "
            f"p below {LEVEL} after Holm's correction in each column)."
        )
    shown = [
        replace(row, system=labels.get(row.system, row.system)) for row in selection.board.rows
    ]
    return Excerpt(
        replace(selection.board, rows=shown),
        list(columns.values()),
        {column.name: label for label, column in columns.items()},
        {(labels.get(system, system), name): mark for (system, name), mark in marks.items()},
        direction,
        notes,
    )


def export_board(board: Board, scored: Sequence[ScoredRow], choice: Choice, form: str) -> str:
    chosen = excerpt(board, scored, choice)
    if form == "csv":
        return _board_csv(chosen, every_column=not choice.columns)
    every_interval = choice.intervals or form == "markdown"
    header, *body = standings_table(
        chosen.board, chosen.columns, chosen.marks, every_interval
    ).lines
    headings = [
        chosen.headings[column.name] + (" ↓" if column.better == "lower" else "")
        for column in chosen.columns
    ]
    table = Table([[*header[:3], *headings], *body], left=3)
    intervals = "Small figures are 95% intervals."
    ranks = [RANK_KEY, BOLD_KEY] if any(row.rank for row in chosen.board.rows) else []
    caption = [f"{board.title}: {subtitle(board)}", *caveats(board), *chosen.notes, intervals]
    if form == "latex":
        # A paper's column has no room for the kind.
        table = Table([[*line[:2], *line[3:]] for line in table.lines], left=2)
    return _formatted(table, form, board, " ".join([*caption, *ranks]), "tab:")


def export_cases(
    board: Board,
    examples: Sequence[Example],
    scored: Sequence[ScoredRow],
    systems: Sequence[str],
    numbers: Sequence[str],
    form: str,
) -> str:
    """Each chosen sentence, followed by what each row made of it."""
    rows = _labelled(systems, board.row) or {row.system: row for row in board.rows}
    results = {stored.row.system: stored.results for stored in scored if stored.results}
    if lacking := [row.system for row in rows.values() if systems and row.system not in results]:
        raise HarnessError(f"This store has no outputs of {lacking[0]}. Run or score it here.")
    lines = [["sentence", "system", "text"]]
    for number in numbers:
        if not re.fullmatch("[0-9]{1,9}", number) or not 1 <= int(number) <= len(examples):
            raise HarnessError(f"--cases takes numbers from 1 to {len(examples)}, not '{number}'.")
        index = int(number) - 1
        lines.append([number, f"source (to {examples[index].target})", examples[index].source])
        lines += [
            [number, label, results[row.system][index].text]
            for label, row in rows.items()
            if row.system in results
        ]
    if form == "csv":
        return as_csv(lines)
    caption = f"Outputs on {board.title}. {board.method.content_warning}".strip()
    return _formatted(Table(lines, left=3), form, board, caption, "tab:cases-", wraps=True)


def _formatted(
    table: Table, form: str, board: Board, caption: str, prefix: str, wraps: bool = False
) -> str:
    if form == "latex":
        label = prefix + re.sub(r"[^A-Za-z0-9]+", "-", board.task)
        return latex.as_latex(table, caption, board.signature, label, wraps)
    blocks = [markdown.escape(caption), markdown.as_markdown(table), markdown.signature(board)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _board_csv(chosen: Excerpt, every_column: bool) -> str:
    def record(row: Row) -> dict[str, object]:
        scores = {
            chosen.headings.get(name, name): score
            for name, score in row.metrics.items()
            if every_column or name in chosen.headings
        }
        marks = {
            f"{heading}_against_baseline": {"†": "better", "‡": "worse"}[mark]
            for name, heading in chosen.headings.items()
            if (mark := chosen.marks.get((row.system, name)))
        }
        more = {"direction": chosen.direction, "outdated": row.outdated}
        return {
            "task": chosen.board.title,
            **replace(row, metrics=scores).flat(),
            **marks,
            **row.counts,
            **{name: value for name, value in more.items() if value},
            "signature": chosen.board.signature,
        }

    records = list(map(record, chosen.board.rows))
    names = list(dict.fromkeys(name for cells in records for name in cells))
    return as_csv([names, *([cells.get(name) for name in names] for cells in records)])


def _marks(selection: Selection, columns: Sequence[Column], baseline: str) -> Marks:
    if baseline not in selection.estimates(selection.board.ranked_by):
        raise HarnessError(
            f"{baseline} cannot be the baseline: it is not among --systems, or its sentences' "
            "scores are not in this store."
        )
    marks = {}
    for column in columns:
        others = selection.estimates(column.name)
        if column.better == "neither" or not (against := others.pop(baseline, None)):
            continue
        gaps = {name: estimate - against for name, estimate in others.items()}
        corrected = holm(np.array([gap.p_value() for gap in gaps.values()]))
        for (name, gap), p in zip(gaps.items(), corrected, strict=True):
            if p < LEVEL:
                is_better = (gap.value > 0) == (column.better == "higher")
                marks[name, column.name] = "†" if is_better else "‡"
    return marks


def _labelled[Named](asked: Sequence[str], find: Callable[[str], Named]) -> dict[str, Named]:
    """What each entry names, by its label. A name may itself hold an equals sign."""
    found: dict[str, Named] = {}
    for entry in asked:
        try:
            named = find(entry)
            label = named.system if isinstance(named, Row) else entry
        except HarnessError:
            if not (parts := re.fullmatch(r"([^=\[]+)=(.+)", entry)):
                raise
            label, named = parts[1].strip(), find(parts[2].strip())
        if label in found or named in found.values():
            raise HarnessError(f"'{entry}' repeats a name or a label. Give each once.")
        found[label] = named
    return found


def _column(board: Board, name: str) -> Column:
    for column in board.columns:
        if column.name.casefold() == name.casefold():
            return column
    raise unknown_name("column", name, (column.name for column in board.columns))


def _direction(board: Board, name: str) -> str:
    for direction in directions_of(board):
        if direction.casefold() in (name.casefold(), f"to {name.casefold()}"):
            return direction
    raise unknown_name("direction", name, directions_of(board))
