import csv
import gzip
import io
import json
from compression import zstd

import pytest

from harness import HarnessError
from harness.files import formats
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
    "utf32.csv": CLEAN.encode("utf-32"),
    "unmarked-utf16.csv": CLEAN.encode("utf-16-le"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "packed.csv.zst": zstd.compress(CLEAN.encode()),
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


def test_windows_1252_is_announced(tmp_path, caplog):
    assert cells(tmp_path / "t.csv", written([HEADER, *ROWS[:3]]).encode("cp1252")) == ROWS[:3]
    assert "read as Windows-1252" in caplog.text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Суп был вкусный", "cp1251"),
        ("Zupa była pyszna, a obsługa miła.", "cp1250"),
        ("Polévka byla výborná a obsluha příjemná, děkuji.", "cp1250"),
        ("汤很好喝，服务也很好", "gbk"),
        ("スープはとても美味しかったです", "shift_jis"),
        ("it’s a fine café", "mac_roman"),
    ],
)
def test_another_code_page_is_asked_for(text, encoding, tmp_path):
    (tmp_path / "f").write_bytes(f"plain\n{text}\n".encode(encoding))
    with pytest.raises(HarnessError, match=r"Line 2 .* not UTF-8\. It may be"):
        read_lines(tmp_path / "f")
    assert read_lines(tmp_path / "f", encoding) == ["plain", text]


@pytest.mark.parametrize("others", [1, 50])
def test_two_encodings_in_one_file_are_refused_with_the_line(others, tmp_path):
    (tmp_path / "f").write_bytes("it’s\n".encode() + "café\n".encode("cp1252") * others)
    with pytest.raises(HarnessError, match=r"Line 2 .* but other text"):
        read_lines(tmp_path / "f")


def test_only_the_columns_asked_for_are_held_to_the_limit(tmp_path):
    record = json.dumps({"source": "a \ud83d", "output": "b", "prompt": "long " * 2000})
    assert cells(tmp_path / "t.jsonl", record.encode()) == [["a", "b"]]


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
    monkeypatch.setattr(formats, "MAX_FILE_BYTES", 100)
    with pytest.raises(HarnessError, match="over the limit"):
        read_lines(tmp_path / "f")
