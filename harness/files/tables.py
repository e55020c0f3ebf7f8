"""CSV, TSV and JSON Lines as rows of text. No cell is ever read as a number or a null."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from harness.errors import HarnessError, unknown_name
from harness.files.lines import MAX_FILE_BYTES, read_text, sentence

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
_QUOTED = r'"(?:[^"\t]|"")*+"'
_TITLE_ROWS = 20

csv.field_size_limit(MAX_FILE_BYTES)


class Line(NamedTuple):
    number: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass
class Table:
    name: object
    #: All rows: titles, the header and blank ones too.
    lines: list[Line]

    def columns(self, wanted: Sequence[str]) -> list[Line]:
        """The named columns of each row below the header that is not blank."""
        names = [column_name(name) for name in wanted]
        filled = [line for line in self.lines if any(line.cells)]
        if not filled:
            raise HarnessError(f"{self.name} is empty. It needs the columns {', '.join(wanted)}.")

        def fit(line: Line) -> tuple[int, int]:
            return len(set(names) & set(map(column_name, line.cells))), len(line.cells)

        header = max(filled[:_TITLE_ROWS], key=lambda line: fit(line)[0] or fit(line)[1] / 1e6)
        present = list(map(column_name, header.cells))
        for name in names:
            if name not in present:
                raise HarnessError(f"{self.name}: {unknown_name('column', name, present)}")
            if present.count(name) > 1:
                raise HarnessError(f"{self.name} has two columns named '{name}'. Rename one.")
        body = filled[filled.index(header) + 1 :]
        self.check_width(body, len(header.cells))
        indices = [present.index(name) for name in names]
        return [Line(line.number, [line.cell(index) for index in indices]) for line in body]

    def check_width(self, lines: Iterable[Line], width: int) -> None:
        for line in lines:
            if any(line.cells[width:]):
                raise HarnessError(
                    f"Line {line.number} of {self.name} has {len(line.cells)} cells where {width} "
                    "are expected. Put quotes around a cell that holds the separator."
                )


def column_name(cell: str) -> str:
    return " ".join(cell.replace("_", " ").casefold().split())


def read_table(path: Path) -> Table:
    return parse_table(read_text(path), path)


def parse_table(text: str, path: Path) -> Table:
    is_json = path.suffix.lower() in TABLE_SUFFIXES[2:] or text.lstrip().startswith('{"')
    return _table(path, _json_lines(text, path) if is_json else _delimited(text, path))


def records_table(name: object, records: Iterable[dict[str, Any]]) -> Table:
    return _table(name, _from_records(list(enumerate(records, 1))))


def _table(name: object, lines: Iterable[Line]) -> Table:
    return Table(name, [Line(n, [sentence(cell, name, n) for cell in cells]) for n, cells in lines])


def _json_lines(text: str, path: Path) -> list[Line]:
    def parse(document: str, number: int) -> Any:
        try:
            return json.loads(document, parse_int=str, parse_float=str, parse_constant=str)
        except json.JSONDecodeError as error:
            line = number + error.lineno - 1
            raise HarnessError(f"Line {line} of {path} is not JSON: {error.msg}.") from error

    if text.lstrip().startswith("["):
        values = list(enumerate(parse(text, 1), 1))
    else:
        values = [(n, parse(line, n)) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    return _from_records([(n, v if isinstance(v, dict) else {"output": v}) for n, v in values])


def _from_records(records: list[tuple[int, dict[str, Any]]]) -> list[Line]:
    """A list of texts spreads over the columns `name`, `name 2`, `name 3` and so on."""

    def cells(record: dict[str, Any]) -> dict[str, str]:
        return {
            f"{key} {index}" if index > 1 else key: "" if item is None else str(item)
            for key, value in record.items()
            for index, item in enumerate(value if isinstance(value, list) else [value], 1)
        }

    rows = [(number, cells(record)) for number, record in records]
    names = list(dict.fromkeys(key for _, row in rows for key in row))
    return [Line(0, names), *(Line(n, [row.get(key, "") for key in names]) for n, row in rows)]


def _delimited(text: str, path: Path) -> list[Line]:
    sample = [line for line in text[:100_000].split("\n") if line.strip()]

    def regularity(separator: str) -> float:
        rows = csv.reader(sample, delimiter=separator)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        # A tab is rare in a sentence, so it wins unless another separator does far better.
        return max(widths.values(), default=0) * (2 if separator == "\t" else 1)

    separator = max("\t;,|", key=regularity)
    if 2 * regularity(separator) < len(sample):
        separator = "," if path.suffix.lower() == ".csv" else "\t"
    if separator == "\t" and not _written_with_quotes(text):
        rows = text.removesuffix("\n").split("\n")
        return [Line(number, row.split("\t")) for number, row in enumerate(rows, 1)]
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True, skipinitialspace=True)
    lines: list[Line] = []
    start = 1
    try:
        for row in reader:
            lines.append(Line(start, row))
            start = reader.line_num + 1
    except csv.Error as error:
        raise HarnessError(
            f"Line {start} of {path} has a quote that is not closed properly. Write a quote "
            'inside a quoted cell as "", or save the file with tabs between its cells.'
        ) from error
    return lines


def _written_with_quotes(text: str) -> bool:
    """Whether a TSV's quotes are a spreadsheet's, and not part of its sentences."""
    whole_cell = rf"(?<![^\t\n]){_QUOTED}(?![^\t\n])"
    quoted = re.findall(whole_cell, text)
    if not quoted or '"' in re.sub(whole_cell, "", text):
        return False
    all_quoted = len(quoted) >= text.strip().count("\n") + 1
    needed = all("," in cell or "\n" in cell or ";" in cell for cell in quoted)
    return all_quoted or needed or any('""' in cell[1:-1] for cell in quoted)
