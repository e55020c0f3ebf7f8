"""SARI and FKGL against literal versions, and against the figures known for ASSET."""

import random
from dataclasses import replace

import pytest
from nltk.tokenize.punkt import PunktSentenceTokenizer

from harness import Item
from harness.core.contracts import score_items
from harness.files.lines import read_lines
from harness.files.pinned import Files
from tasks.asset import ASSET
from tasks.metrics.readability import FKGL, syllables
from tasks.metrics.sari import SARI
from tests.tasks.metrics.literal_sari import literal_sari, tokenised

WORDS = ["The", "the", "soup", "soup.", "wasn't", "cold", "ice-cold,", "3.5", "!", '"', "(hot)"]


def scored(metric, items, context):
    return metric.score(score_items(metric, metric.load(context), items, cased=False).sum(0))


@pytest.mark.parametrize("seed", range(30))
def test_sari_equals_its_definition(seed, context):
    rng = random.Random(seed)

    def text(least=1):
        return " ".join(rng.choices(WORDS[: 4 + seed % 8], k=rng.randint(least, 12)))

    items = [
        Item(text(), text(0), "positive", tuple(text() for _ in range(rng.randint(1, 4))))
        for _ in range([1, 3, 20][seed % 3])
    ]
    assert scored(SARI, items, context) == pytest.approx(literal_sari(items))


@pytest.fixture(scope="module")
def asset(data):
    return ASSET.load(Files(data, None, ASSET.pins))


@pytest.mark.parametrize(
    ("system", "sari", "fkgl"),
    [("copy", 20.73, 10.02), ("access", 40.13, 7.29), ("dress-ls", 36.59, 7.66)],
)
def test_the_scores_on_asset(system, sari, fkgl, asset, data, context):
    examples = asset.examples["test"]
    outputs = [example.source for example in examples]
    if system != "copy":
        outputs = read_lines(data / f"published/asset/{system}/all")
    items = [
        Item(e.source, output, e.target, e.references)
        for e, output in zip(examples, outputs, strict=True)
    ]
    assert scored(SARI, items, context)[0] == pytest.approx(sari, abs=0.005)
    assert scored(FKGL, items, context)[0] == pytest.approx(fkgl, abs=0.005)


def test_fkgl_finds_the_sentences_that_punkt_finds(asset, context):
    texts = [text for example in asset.examples["test"] for text in example.references]
    counted = FKGL.load(context)([Item("", text, "simple") for text in texts])[:, 0]
    punkt = PunktSentenceTokenizer()
    assert counted.tolist() == [len(punkt.tokenize(tokenised(text))) for text in texts]


def test_fkgl_by_the_formula_leaves_out_empty_outputs(context):
    assert list(map(syllables, ["the", "table", "radio", "nation", "realism", "."])) == [
        *(1, 2, 3, 2, 3, 0)
    ]
    items = [Item("x", "Radio realism ended. Many nations followed it!", "b"), Item("x", "", "b")]
    # Two sentences, nine tokens, and 16 syllables by the rules, which give "followed" three.
    assert scored(FKGL, items, context) == pytest.approx([0.39 * 9 / 2 + 11.8 * 16 / 9 - 15.59])
    assert scored(FKGL, [Item("x", "Go.", "b")], context) == [0]


def test_fkgl_declines_other_languages(demo):
    german = replace(demo.corpus, conventions=replace(demo.corpus.conventions, language="de"))
    assert "English" in FKGL.obstacle(german) and not FKGL.obstacle(demo.corpus)
