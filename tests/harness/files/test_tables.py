import csv
import io
import json

import pytest

from harness import HarnessError
from harness.files import lines
from harness.files.lines import read_lines
from harness.files.tables import read_table

HEADER = ["source", "output"]
ROWS = [
    ["café’s soup, cold; sad", 'he said "no"'],
    ['"quoted" at the start', "NA"],
    ["null", "007"],
    ["a\u2028b\x0cc", "x"],
]


def written(rows, separator=",", **options):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return buffer.getvalue()


CLEAN = written([HEADER, *ROWS])
SAVED = {
    "clean.csv": CLEAN.encode(),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "crlf.csv": CLEAN.replace("\n", "\r\n").encode(),
    "utf16.csv": CLEAN.encode("utf-16"),
    "semicolons.csv": written([HEADER, *ROWS], ";").encode(),
    "header-case.csv": written([[" Source", "OUTPUT "], *ROWS]).encode(),
    "empty-rows.csv": written([[], HEADER, ["", ""], *ROWS, []]).encode(),
    "title.csv": written([["My outputs, final"], [], HEADER, *ROWS], ";").encode(),
    "spreadsheet.tsv": written([HEADER, *ROWS], "\t").encode(),
    "all-quoted.tsv": written([HEADER, *ROWS], "\t", quoting=csv.QUOTE_ALL).encode(),
    "raw.tsv": "\n".join(map("\t".join, [HEADER, *ROWS])).encode(),
    "lines.jsonl": "\n".join(
        json.dumps(dict(zip(HEADER, r, strict=True)), ensure_ascii=False) for r in ROWS
    ).encode(),
}


def cells(path, data):
    path.write_bytes(data)
    return [line.cells for line in read_table(path).columns(HEADER)]


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(name, tmp_path):
    assert cells(tmp_path / name, SAVED[name]) == ROWS


def test_windows_1252(tmp_path):
    assert cells(tmp_path / "t.csv", written([HEADER, *ROWS[:3]]).encode("cp1252")) == ROWS[:3]


def test_stray_quotes_in_a_tsv_do_not_swallow_lines(tmp_path):
    rows = [["a", '" opens'], ["b", 'closes "'], ['"Whole"', "c"]]
    assert cells(tmp_path / "t.tsv", "\n".join(map("\t".join, [HEADER, *rows])).encode()) == rows


def test_json_numbers_stay_as_they_were_typed(tmp_path):
    assert cells(tmp_path / "t.jsonl", b'{"source": 1.50, "output": null}') == [["1.50", ""]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,output\na,b\nc,d,e\n", "Line 3 .* has 3 cells"),
        ('source,output\na,"b\nc,d\n', "Line 2 .* quote"),
        ("source,outptu\na,b\n", "Did you mean 'outptu'"),
        ("source,output,Output\na,b,c\n", "two columns named"),
        ("", "is empty"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(text, message, tmp_path):
    with pytest.raises(HarnessError, match=message):
        cells(tmp_path / "t.csv", text.encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_only_line_ends_end_lines(encoding, ending, tmp_path):
    texts = ["one\u2028still one", "", "two\x0cstill\x85two", "三"]
    (tmp_path / "f").write_bytes(ending.join(texts).encode(encoding))
    assert read_lines(tmp_path / "f") == texts


def test_limits_are_refused_and_nothing_is_cut(tmp_path, monkeypatch):
    (tmp_path / "f").write_text("fine\n" + "x" * 5001)
    with pytest.raises(HarnessError, match=r"Line 2 .* limit is 5,000"):
        read_lines(tmp_path / "f")
    monkeypatch.setattr(lines, "MAX_FILE_BYTES", 100)
    with pytest.raises(HarnessError, match="over the limit"):
        read_lines(tmp_path / "f")
