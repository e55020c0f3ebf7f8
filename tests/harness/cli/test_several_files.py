"""`score` with several rows in one command."""

import json

import pytest

import harness

SCORE = ["score", "--task", "demo", "--metrics", "bleu"]


@pytest.fixture
def files(demo, tmp_path):
    """Three files, each with more of the references among its copies."""
    examples, paths = demo.examples["test"], [tmp_path / f"run-{n}.txt" for n in range(3)]
    for number, path in enumerate(paths):
        lines = [e.references[0] if i % 4 < number else e.source for i, e in enumerate(examples)]
        path.write_text("\n".join(lines))
    return paths


def test_each_file_is_a_row_that_scores_as_it_would_alone(files, places):
    rows = json.loads(places(*SCORE, *files, "--json").stdout)
    assert [row["system"] for row in rows] == ["run-0", "run-1", "run-2"]
    alone = json.loads(places(*SCORE, "--name", "alone", files[1], "--json").stdout)
    assert [row["metrics"] == alone["metrics"] for row in rows] == [False, True, False]


def test_named_rows_take_their_files_in_turn(files, places):
    paths = []
    for file in files[:2]:
        lines = file.read_text().splitlines()
        for side, half in enumerate((lines[:100], lines[100:])):
            paths.append(file.with_suffix(f".{side}"))
            paths[-1].write_text("\n".join(half))
    said = places(*SCORE, "--name", "a", "--name", "b", *paths).stdout.splitlines()
    assert [line[:10] for line in said[-2:]] == ["a has bleu", "b has bleu"]
    for name, file in zip("ab", files, strict=False):
        results = harness.results("demo", name, **places.options)
        assert [result.text for result in results] == file.read_text().splitlines()


def test_a_mistake_in_any_keeps_none(files, places):
    def refused(names, paths, match):
        with pytest.raises(harness.HarnessError, match=match):
            harness.score("demo", names, paths, metrics="bleu", **places.options)

    refused(["a", "A "], files[:2], "both be called")
    refused(["a", "b"], files, "as many files")
    files[1].write_text("one line\n")
    refused(["a", "b"], files[:2], "run-1.txt")
    outcome = harness.score("demo", "c", files[2], metrics="bleu", **places.options)
    assert {row.system for row in outcome.boards["demo"].rows} == {"c", "human"}
