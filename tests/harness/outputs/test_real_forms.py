"""Files as decoders, libraries and chat models write them, on a task of twelve sentences."""

import gzip
import io
import json
import pickle
import zipfile
from compression import zstd
from html import escape
from pathlib import Path

import pandas as pd
import pytest

from harness import HarnessError
from harness.files.pinned import Files
from harness.outputs.reading import read_outputs
from harness.plugins import registry
from harness.text.normalise import normalise

TINY = Path(__file__).with_name("tiny")
CLEAN = (TINY / "clean.txt").read_text().splitlines()
SOURCES, GOLD = zip(
    *(line.split("\t") for line in (TINY / "test.tsv").read_text().splitlines()[1:]), strict=True
)
ROWS = list(zip(range(12), SOURCES, GOLD, CLEAN, strict=True))
MIXED = ROWS[7:] + ROWS[6::-1]
FRAME = pd.DataFrame({"source": SOURCES, "output": GOLD, "mine": CLEAN})


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return registry.task(str(TINY / "tiny.toml")).load(Files(None, tmp_path_factory.mktemp("d")))


@pytest.fixture
def read(tiny, tmp_path):
    def read(name, content=None, **options):
        path = TINY / "outputs" / name
        if content is not None:
            path = tmp_path / name
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_outputs([path], tiny, tiny.examples["test"], **options)

    return read


def normal(texts):
    return [normalise(getattr(text, "text", text), cased=True) for text in texts]


def each(form, rows=ROWS):
    """A line for each row's number, source, gold and output."""
    values = (form(*row) for row in rows)
    return "".join(f"{v if isinstance(v, str) else json.dumps(v)}\n" for v in values)


def workbook(rows):
    def row(cells):
        texts = (f'<c t="inlineStr"><is><t>{escape(cell)}</t></is></c>' for cell in cells)
        return f"<row>{''.join(texts)}</row>"

    body = "".join(map(row, rows))
    schemas = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    relation = '<Relationships><Relationship Id="r" Type="{}/{}" Target="{}"/></Relationships>'
    parts = {
        "_rels/.rels": relation.format(schemas, "officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook xmlns:r="{schemas}"><sheets>'
        '<sheet name="S" sheetId="1" r:id="r"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": relation.format(schemas, "worksheet", "worksheets/s.xml"),
        "xl/worksheets/s.xml": f"<worksheet><sheetData>{body}</sheetData></worksheet>",
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("bpe.txt", "BPE marks"),
        ("escapes.txt", "HTML escapes (2)"),
        ("fairseq.log", "'hypothesis'"),
        ("gold-in-output.jsonl", "column 'output' holds the references"),
        ("half-emoji.jsonl", "halves of characters (1)"),
        ("header-0.csv", "below the heading '0'"),
        ("object.json", "'predictions'"),
        ("openai-batch.jsonl", "message.content'"),
        ("pairs.jsonl", "joined by the sources"),
        ("pieces.txt", "SentencePiece marks (12)"),
        ("pipeline.json", "'generated_text'"),
        ("preamble.txt", "a preamble (12)"),
        ("prompt-echo.jsonl", "are column 'generated_output'"),
        ("quoted.txt", "enclosing quotes (12)"),
        ("source-bars-output.txt", "are column 2"),
        ("special.txt", "special tokens (12)"),
        ("stray-return.txt", "one output a line"),
        ("think.jsonl", "reasoning (12)"),
        ("token-lists.jsonl", "are column 'output'"),
        ("unused-prompt.jsonl", "are column 'output'"),
    ],
)
def test_a_sample_reads_as_the_clean_file_and_says_how(name, said, read):
    outputs = read(name)
    assert normal(outputs.results) == normal(CLEAN)
    assert said in outputs.account
    assert outputs.account.endswith(f"source: {SOURCES[0]}\n  output: {CLEAN[0]}")
    json.dumps([result.text for result in outputs.results], ensure_ascii=False).encode()


def completion(text):
    message = {"role": "assistant", "content": text, "reasoning_content": "Swap a word."}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
    body = {"id": "chat-a1", "model": "chat-mini", "choices": [choice], "usage": {"tokens": 9}}
    return {"status_code": 200, "body": body}


def turns(source, output):
    said = [
        ("system", "You rewrite reviews ."),
        ("user", "Make it sweet: the tea was foul ."),
        ("assistant", "the tea was fine ."),
        ("user", f"Make it sweet: {source}"),
        ("assistant", output),
    ]
    return [{"role": role, "content": content} for role, content in said]


FORMS = {
    "batch in any order.jsonl": each(
        lambda i, s, g, o: {
            "id": f"batch_req_{i * 7919:x}",
            "custom_id": f"request-{i + 1}",
            "response": completion(o),
            "error": None,
        },
        MIXED,
    ),
    "typed blocks.jsonl": each(
        lambda i, s, g, o: {
            "content": [
                {"type": "thinking", "thinking": f"Consider {s}"},
                {"type": "text", "text": o},
            ]
        }
    ),
    "chat.jsonl": each(lambda i, s, g, o: {"messages": turns(s, o)}),
    "chat pipeline.json": json.dumps([[{"generated_text": turns(s, o)}] for _, s, _, o in ROWS]),
    "full text.json": json.dumps(
        [[{"generated_text": f"Sour: {s}\nSweet: {o}\nSour: the tea"}] for _, s, _, o in ROWS]
    ),
    "lm-eval.jsonl": each(
        lambda i, s, g, o: {
            "doc_id": i,
            "doc": {"text": s, "output": g},
            "target": g,
            "arguments": {"gen_args_0": {"arg_0": f"Rewrite: {s}", "arg_1": {"until": ["\n"]}}},
            "resps": [[f"Sure! Here is the sentence: {o}"]],
            "filtered_resps": [o],
            "doc_hash": f"{i * 104729:032x}",
            "bleu": [g, o],
        },
        MIXED,
    ),
    "prompt and label.jsonl": each(
        lambda i, s, g, o: {"prompt": f"user\nRewrite {s}\nassistant\n", "predict": o, "label": g}
    ),
    "input is a prompt.jsonl": each(
        lambda i, s, g, o: {"input": f"Rewrite: {s}", "output": g, "text": o}
    ),
    "classified.jsonl": each(lambda i, s, g, o: {"src": s, "text": o, "prediction": "POSITIVE"}),
    "classified without sources.csv": "text,prediction\n"
    + each(lambda i, s, g, o: f"{o},LABEL_{i % 2}"),
    "indented.jsonl": each(lambda i, s, g, o: json.dumps({"src": s, "hyp": o}, indent=2)),
    "by source.json": json.dumps({s: o for _, s, _, o in MIXED}),
    "by id.json": json.dumps({str(i): o for i, _, _, o in ROWS}, sort_keys=True),
    "nested.json": json.dumps(
        {"config": {"beam": 4}, "results": [{"src": s, "hyp": o} for _, s, _, o in ROWS]}
    ),
    "lists.json": json.dumps({"predictions": CLEAN, "references": [[g] for g in GOLD]}),
    "bare tokens.jsonl": each(lambda i, s, g, o: o.split()),
    **{
        f"pandas {orient}.json": FRAME.to_json(orient=orient)
        for orient in ("columns", "index", "records", "split", "table", "values")
    },
    "pandas.csv": FRAME.to_csv(),
    "pandas without a suffix": FRAME.to_csv(index=False),
    "pandas without a header.txt": FRAME.to_csv(index=False, header=False),
    "pandas series.csv": pd.Series(CLEAN).to_csv(),
    "pandas lists.csv": FRAME.assign(mine=[[o] for o in CLEAN]).to_csv(),
    "pandas.parquet": FRAME.to_parquet(),
    "excel.xlsx": workbook([["My run"], ["Input", "Mine"], *zip(SOURCES, CLEAN, strict=True)]),
    "excel.csv": "My run,,\nrewrite,,\n" + each(lambda i, s, g, o: f"{o},,"),
    "gzipped.jsonl.gz": gzip.compress(each(lambda i, s, g, o: {"output": o}).encode()),
    "markdown.md": "| Source | Output |\n|---|---|\n" + each(lambda i, s, g, o: f"| {s} | {o} |"),
    "labelled lines.log": each(lambda i, s, g, o: f"[raw ] {s}\n[rev ] {o}\n[ref ] {g}\n****"),
    "blocks.txt": each(lambda i, s, g, o: f"Source {i}: {s}\nOutput {i}: {o}\n"),
    "fairseq n-best.out": "| loading\n"
    + each(lambda i, s, g, o: f"S-{i}\t{s}\nH-{i}\t-0.1\t{o}\nH-{i}\t-2e-05\t{s}", MIXED),
    "printed.txt": each(lambda i, s, g, o: repr([{"generated_text": o}])),
    "printed lists.txt": each(lambda i, s, g, o: repr([o])),
    "numbered.txt": "Here are the twelve sentences:\n\n" + each(lambda i, s, g, o: f"{i + 1}. {o}"),
    "counted.txt": each(lambda i, s, g, o: f"{i} {o}"),
    "tagged.txt": each(lambda i, s, g, o: f"<2sweet> {o} ###"),
    "fenced.csv": f"```csv\n{FRAME.to_csv()}```\n",
    "fenced.txt": f"```\n{each(lambda i, s, g, o: o)}```\n",
    "scored.txt": each(lambda i, s, g, o: f"{o}\t-0.{i}"),
    "arrows.txt": each(lambda i, s, g, o: f"{s} -> {o}"),
    "foreign label.txt": each(lambda i, s, g, o: f"Umformuliert: {o}"),
    "some wrapped.txt": each(lambda i, s, g, o: f'Rewritten: "{o}"' if i % 4 else o),
    "escaped.txt": each(lambda i, s, g, o: rf"<think>\nHm.\n</think>\n\n{o}"),
    "wordpiece.txt": each(lambda i, s, g, o: f"[CLS] {o.replace('ly ', ' ##ly ')} [SEP] [PAD]"),
    "byte-level.txt": each(lambda i, s, g, o: o.replace(" ", " Ġ").replace("ly ", " ly ")),
    "mojibake.txt": each(lambda i, s, g, o: o.replace("'", "’").encode().decode("cp1252")),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_as_the_clean_file(name, read):
    assert normal(read(name, FORMS[name]).results) == normal(CLEAN)


REFUSED = {
    "reversed-beside-sources.tsv": (None, "shuffled"),
    "stray-byte.txt": (None, "Line 12 .* not UTF-8, but other text"),
    "gold alone.jsonl": (
        each(lambda i, s, g, o: {"input": s, "output": g, "model": "my model"}),
        "column 'output' holds the references",
    ),
    "gold beside sources.tsv": (each(lambda i, s, g, o: f"{s}\t{g}"), "holds the references"),
    "labels alone.jsonl": (
        each(lambda i, s, g, o: {"text": s, "prediction": "sweet"}),
        "'prediction' holds numbers or labels",
    ),
    "labels.txt": (each(lambda i, s, g, o: str(i % 2)), "numbers or labels"),
    "token ids.jsonl": (each(lambda i, s, g, o: [i, 52, 7]), "numbers or labels"),
    "prompts.txt": (each(lambda i, s, g, o: f"Make this sweet: {s}"), "prompts with no answer"),
    "requests.jsonl": (
        each(lambda i, s, g, o: {"custom_id": f"job-{i}", "messages": turns(s, o)[::3]}),
        "no column of outputs",
    ),
    "objects.txt": (
        each(lambda i, s, g, o: f"Completion(text={o!r}, index=0)"),
        "objects in place of sentences",
    ),
    "n-best.jsonl": (
        each(lambda i, s, g, o: {"output": [o, f"so {o}"]}),
        "'output' or 'output 2'",
    ),
    "uneven.json": (json.dumps({"src": SOURCES, "hyp": CLEAN[1:]}), "'hyp' .* 11 values"),
    "cut.jsonl": (each(lambda i, s, g, o: {"output": o})[:-9], "Line 12 .* not JSON"),
    "cut.txt.gz": (gzip.compress(b"text" * 99)[:-9], "compressed.*cut short"),
    "cut.txt.zst": (zstd.compress(b"text" * 99)[:-4], "compressed.*cut short"),
    "list.pkl": (pickle.dumps(CLEAN), "a Python pickle"),
    "page.txt": ("<!DOCTYPE html>\n<html>", "a web page"),
    "thinking.txt": (each(lambda i, s, g, o: f"<think>\nHm.\n</think>\n{o}"), "need JSON Lines"),
    "lost line.txt": (each(lambda i, s, g, o: o, ROWS[:4] + ROWS[5:]), "11 outputs .* line 5"),
    "russian.txt": (
        each(lambda i, s, g, o: f"Суп номер {i} был очень вкусным, и нам всё понравилось."),
        "in the language 'ru'",
    ),
    "code page.txt": ("Суп был очень вкусным\n".encode("cp1251") * 12, "Line 1 .* --encoding"),
    "empty.txt": ("", "0 outputs for 12"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_true_cause(name, read):
    content, cause = REFUSED[name]
    with pytest.raises(HarnessError, match=cause):
        read(name, content)


def test_commas_in_a_file_of_lines_part_no_cells(read):
    texts = [f"well, {text}" if index % 3 else text for index, text in enumerate(CLEAN)]
    assert [result.text for result in read("lines.csv", "\n".join(texts)).results] == texts


def test_a_runaway_output_fails_alone(read):
    outputs = read("runaway.txt")
    assert [result.text for result in outputs.results] == [*CLEAN[:3], "", *CLEAN[4:]]
    assert "5,000" in outputs.results[3].error and "1 runaway" in outputs.remark


def test_a_request_that_a_batch_lost_fails_alone(read):
    rows = [row for row in MIXED if row[0] != 3]
    outputs = read("b.jsonl", each(lambda i, s, g, o: {"custom_id": f"j{i}", "text": o}, rows))
    assert [result.text for result in outputs.results] == [*CLEAN[:3], "", *CLEAN[4:]]


def test_the_options_that_messages_offer_work(read):
    gold = read("gold-in-output.jsonl", column="output")
    assert [result.text for result in gold.results] == list(GOLD)
    assert "100% of the outputs are the task's references" in gold.remark
    assert read("quoted.txt", verbatim=True).results[0].text == f'"{CLEAN[0]}"'
    polish = each(lambda i, s, g, o: o.replace("pier", "Łódź pier")).encode("cp1250")
    assert "Łódź" in read("p.txt", polish, encoding="cp1250").results[0].text


def test_windows_1252_is_read_and_announced(read):
    outputs = read("w.txt", each(lambda i, s, g, o: o.replace("'", "’")).encode("cp1252"))
    assert normal(outputs.results) == normal(CLEAN) and "Windows-1252" in outputs.remark


@pytest.mark.parametrize(
    "system",
    [
        lambda source: source,
        lambda source: f"{source[:-2]}, but we loved it .",
        lambda source: f"{source} we loved it .",
        lambda source: f"sadly , {source}",
        lambda source: "<unk> <unk> was <unk>",
        lambda source: "good",
        lambda source: "",
    ],
)
def test_a_bad_system_is_read_as_it_wrote(system, read):
    forms = {
        "lines.txt": lambda i, s, g, o: system(s),
        "lines.csv": lambda i, s, g, o: f'"{system(s)}"',
        "table.jsonl": lambda i, s, g, o: {"src": s, "ref": g, "output": system(s), "m": "my run"},
    }
    for name, form in forms.items():
        outputs = read(name, each(form))
        assert [result.text for result in outputs.results] == list(map(system, SOURCES))
        assert not outputs.remark
