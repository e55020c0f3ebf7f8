"""Each metric against the library that the field uses for it."""

import random

import kenlm
import numpy as np
import pyarrow
import pytest
import sacrebleu
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

from harness import Item
from harness.core.contracts import score_items
from harness.core.pretrained import MINILM, Pretrained
from harness.core.settings import pinned
from harness.plugins import registry
from tasks.metrics.similarity import BertScore

WORDS = ["the", "soup", "was", "cold", "hot", "and", "we", "left", "happy", "."]


def random_items(seed, count=40, shortest=0):
    rng = random.Random(seed)

    def text(least=1):
        return " ".join(rng.choices(WORDS, k=rng.randint(least, 9)))

    return [
        Item(text(), text(shortest), rng.choice(["negative", "positive"]), (text(), text(), text()))
        for _ in range(count)
    ]


def scored(metric, items, context):
    if isinstance(metric, str):
        metric = registry.metric(metric, "smoke")[1]
    statistics = score_items(metric, metric.load(context), items, cased=False)
    return metric.score(statistics.sum(0))[0]


@pytest.mark.parametrize("seed", range(12))
def test_corpus_scores_equal_sacrebleus(seed, context):
    items = random_items(seed, count=[1, 3, 40][seed % 3])
    outputs, sources = [i.output for i in items], [i.source for i in items]
    references = list(zip(*(i.references for i in items), strict=True))
    expected = {
        "bleu": sacrebleu.corpus_bleu(outputs, references, force=True),
        "source_bleu": sacrebleu.corpus_bleu(outputs, [sources], force=True),
        "chrf": sacrebleu.corpus_chrf(outputs, references),
    }
    for name, oracle in expected.items():
        assert scored(name, items, context) == pytest.approx(oracle.score, abs=1e-6), name


@pytest.mark.parametrize("seed", range(4))
def test_sentence_bleu_equals_nltks(seed, context):
    items = random_items(seed)

    def mean(against):
        smoothing = SmoothingFunction().method1
        return 100 * np.mean(
            [
                sentence_bleu([against(i).split()], i.output.split(), smoothing_function=smoothing)
                for i in items
            ]
        )

    assert scored("self_bleu", items, context) == pytest.approx(mean(lambda i: i.source))
    assert scored("ref_bleu", items, context) == pytest.approx(mean(lambda i: i.references[0]))


def test_perplexity_equals_kenlms_and_leaves_out_empty_outputs(context, tmp_path):
    metric = registry.metric("perplexity", "cpu")[1]
    stored = pyarrow.py_buffer(context.artifact(metric.judge).files["1.arpa.zst"])
    (tmp_path / "positive.arpa").write_bytes(pyarrow.input_stream(stored, "zstd").read())
    expected = kenlm.Model(str(tmp_path / "positive.arpa")).perplexity("the soup was fresh zebra .")
    items = [Item("x", "The soup was fresh zebra.", "positive"), Item("x", " ", "positive")]
    assert scored(metric, items, context) == pytest.approx(expected, rel=1e-5)


def test_sbert_equals_sentence_transformers(context):
    from sentence_transformers import SentenceTransformer

    model, items = SentenceTransformer(str(MINILM)), random_items(0, 12, shortest=1)
    best = [
        model.similarity(model.encode([i.output]), model.encode(list(i.references))).max()
        for i in items
    ]
    assert scored("sbert", items, context) == pytest.approx(100 * np.mean(best), abs=1e-3)


@pytest.mark.parametrize(
    ("model", "layer"), [("distilbert/distilbert-base-uncased", 5), ("FacebookAI/roberta-base", 2)]
)
def test_bertscore_equals_bert_scores(model, layer, context, monkeypatch):
    import bert_score
    import bert_score.utils

    # bert-score asks for the leading space through an argument that transformers now ignores.
    monkeypatch.setattr(
        bert_score.utils, "sent_encode", lambda tokenizer, text: tokenizer.encode(f" {text}")
    )
    items = random_items(1, 12, shortest=1)
    outputs, references = [i.output for i in items], [list(i.references) for i in items]
    *_, expected = bert_score.score(outputs, references, model_type=model, num_layers=layer)
    metric = pinned(BertScore(Pretrained(model), layer))
    assert scored(metric, items, context) == pytest.approx(100 * expected.mean().item(), abs=1e-3)


def test_similarity_is_to_the_source_where_there_is_no_reference(context):
    item = Item("the soup was cold .", "the soup was cold .", "positive")
    assert scored("sbert", [item], context) == pytest.approx(100, abs=1e-3)


def test_edit_shares_count_each_operation(context):
    metric = registry.metric("edits", "cpu")[1]
    items = [Item("a b c d", "a x c d e", "positive"), Item("a b c d", "b c", "positive")]
    assert metric.score(metric.load(context)(items).sum(0)).tolist() == [25, 50, 25]
