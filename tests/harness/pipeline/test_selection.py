"""Labels, variants and users' functions, and the names that they may not take."""

from dataclasses import dataclass

import numpy as np
import pytest

import harness
from harness import HarnessError, Pretrained
from harness.core.settings import override, pinned
from harness.engine.keys import Planner
from harness.pipeline.overrides import configure
from harness.plugins import registry
from harness.plugins.functions import system_from

SCRIPT = """
import harness

def rewrite(texts, target, ending="!", times=1):
    return [text + ending * times for text in texts]

def copy(texts, target):
    return texts

def bleu(items):
    return [1] * len(items)

style = bleu

@harness.metric(better="lower", least=0, most=500, raw_text=True)
def length(items):
    return [len(item.output) for item in items]
"""
EXPERIMENT = """
tasks = ["demo"]
limit = 20
metrics = ["m.py:length", "bleu"]

[systems]
loud = { system = "m.py:rewrite", ending = "?, !", times = 3 }
plain = "m.py:rewrite"
"""


@pytest.fixture
def script(tmp_path):
    for folder in ("v1", "v2"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "m.py").write_text(SCRIPT)
    return tmp_path / "v1/m.py"


def test_an_experiment_file_with_variants_and_a_declared_metric(script, places):
    (script.parent / "experiment.toml").write_text(EXPERIMENT)
    places("run", "--config", script.parent / "experiment.toml")
    board = places.board("demo")
    plain, loud = (places.rows("demo")[name] for name in ("plain", "loud"))
    assert (board["ranked_by"], board["sentences"]) == ("length", 40)
    assert loud["metrics"]["length"]["value"] == pytest.approx(
        plain["metrics"]["length"]["value"] + 11
    )
    assert plain["rank"][1] < loud["rank"][0] and loud["settings"] == {"ending": "?, !", "times": 3}


def test_functions_from_python_and_a_boards_own_spelling(script, places):
    def silent(texts, target):
        return [""] * len(texts)

    def numpy_text(texts, target):
        return np.array([f"{text} \ud83d" for text in texts])

    def brevity(items):
        return [-len(item.output) for item in items]

    @harness.metric(least=-1, most=1)
    def cosine(items):
        return [-0.5] * len(items)

    options = {"metrics": [brevity, cosine], "limit": 2, **places.options}
    outcome = harness.run([silent, numpy_text, f"{script}:rewrite[times=2]"], "demo", **options)
    board = outcome.boards["demo"]
    assert not outcome.problems and board.rows[-1].system == "silent"
    assert {name: score.value for name, score in board.row("silent").metrics.items()} == {
        "cosine": -1
    }
    assert harness.results("demo", "rewrite[times=2]", **places.options)[0].text.endswith(".!!")
    with pytest.raises(HarnessError, match="another row's name"):
        harness.run(f"{script.parent.parent}/v2/m.py:rewrite[times=2]", "demo", **options)


@pytest.mark.parametrize(
    ("systems", "options", "message"),
    [
        ("{script}:copy", {}, "'copy' is another row's name"),
        ("human={script}:rewrite", {}, "'human' is another row's name"),
        ("{script}:rewrite,{other}:rewrite", {}, "both be called 'rewrite'"),
        ("copy", {"metrics": "bleu,{script}:bleu"}, "belongs to the metric bleu"),
        ("copy", {"metrics": "{script}:style"}, "belongs to the metric joint"),
        ("retrieve[size=1,size=2]", {}, "a setting twice"),
        ("retrieve[size=1,pool.size=2]", {}, "are one setting"),
    ],
)
def test_a_clash_is_refused(systems, options, message, script, places):
    paths = {"script": script, "other": script.parent.parent / "v2/m.py"}
    options = {key: value.format(**paths) for key, value in {"metrics": "bleu", **options}.items()}
    with pytest.raises(HarnessError, match=message):
        harness.run(systems.format(**paths), "demo", **options, **places.options)


def test_one_setting_cannot_be_given_two_values(places):
    twice = ["--set", "retrieve.size=1", "--set", "retrieve.size=2"]
    assert (
        "set twice"
        in places("run", "--systems", "retrieve", "--tasks", "demo", *twice, status=2).stderr
    )


def test_a_functions_annotations_need_not_be_importable(context):
    def rewrite(texts: Unknown, target, mark: str = "."):  # noqa: F821
        return [text + mark for text in texts]

    system = override(system_from(rewrite), "rewrite", "mark", "1")
    assert system.load(context)(["a"], "positive") == ["a1"]


def test_nested_classes_and_models_are_in_the_key(demo, tmp_path):
    @dataclass(frozen=True)
    class Wrap(harness.System):
        inner: object

        def load(self, context):
            pass

    @dataclass(frozen=True)
    class Upper:
        pass

    @dataclass(frozen=True)
    class Lower:
        pass

    def key(inner):
        return Planner("demo", demo.corpus, "float32").setup("wrap", pinned(Wrap(inner))).key

    assert key(Upper()) == key(Upper()) != key(Lower())
    keys = set()
    for content in ("a 1", "a 2"):
        (tmp_path / "vectors.txt").write_text(content)
        keys.add(key((Pretrained(tmp_path / "vectors.txt"),)))
    assert len(keys) == 2


@pytest.mark.parametrize(("preset", "is_resized"), [("cpu", True), ("paper", False)])
def test_a_tasks_sizes_hold_in_their_own_preset_and_yield_to_the_users(preset, is_resized):
    task = registry.task("demo").in_preset(preset)
    for name in ("arae", "arae-cnn", "seq2seq", "crf-viterbi", "span-edit"):
        declared = registry.system(name, preset)[1]
        system, shown = configure(declared, name, task, {}, pin=False)
        assert (system != declared, shown) == (is_resized, {})
    declared, users = registry.system("arae", preset)[1], {"arae.code": 20}
    assert configure(declared, "arae", task, users, pin=False)[1] == {"model.code": 20}
