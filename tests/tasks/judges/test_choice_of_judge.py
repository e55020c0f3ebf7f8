"""Which judge `joint` takes for which task, and what the board says of it."""

import random
from dataclasses import replace

import pytest
import transformers

from harness import Context, Conventions, Corpus, HarnessError, Item, Pretrained, Recipe
from harness.core.contracts import score_items
from harness.core.pretrained import MINILM
from harness.pipeline.overrides import configure
from harness.plugins import registry
from tasks.judges.encoder_judges import StyleJudge
from tasks.judges.hub_encoder import Encoder
from tasks.judges.learned import LearnedJudge
from tasks.judges.style_scores import CheckedStyle, UsersClassifier
from tasks.metrics.accuracy import ACCURACY
from tasks.metrics.joint import JOINT, FittedJoint, LearnedJoint

SENTIMENT = Pretrained("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
QUICK = StyleJudge(layers=1, recipe=Recipe(30, batch_size=16, learning_rate=1e-3, evaluations=1))


def marked_by_a_word(*styles):
    """Styles that only a classifier can learn: each ends its sentences with its own word."""
    rng, words = random.Random(0), ["the", "boat", "left", "at", "noon", "with", "us", "today"]
    sides = [
        [f"{' '.join(rng.choices(words, k=4))} {ending}" for _ in range(200)]
        for _, ending in zip(styles, ("indeed", "perhaps", "again"), strict=False)
    ]
    return Corpus(Conventions(styles), tuple(s[20:] for s in sides), tuple(s[:20] for s in sides))


def judged(metric, corpus, items):
    """Each item's first two columns, and the board's remark."""
    context = Context.fitting(corpus)
    scores = metric.score(score_items(metric, metric.load(context), items, False))
    checks = {
        f"{type(part).__name__} {name}": value
        for part in metric.parts()
        for name, value in context.artifact(part).checks.items()
    }
    return scores, metric.remark(corpus.conventions, checks)


@pytest.mark.parametrize("name", registry.names("task"))
def test_a_built_in_task_fits_nothing_and_has_one_judge_for_both_presets(name):
    task = registry.task(name)
    cpu, paper = (configure(JOINT[preset], "joint", task, {})[0] for preset in ("cpu", "paper"))
    assert cpu == paper == LearnedJoint() and not cpu.parts()
    assert "neither trained" not in cpu.remark(task.conventions, {})


def test_another_language_or_a_named_model_takes_the_fitted_judges():
    assert JOINT["cpu"].for_task("de", False) == FittedJoint(language=None)
    named = replace(JOINT["cpu"], similarity=Pretrained("other/model"))
    assert named.for_task("en", False).similarity == "other/model"
    assert isinstance(JOINT["cpu"].for_task("en-GB", False).style, CheckedStyle)


def test_an_own_task_keeps_the_learned_judge_if_it_tells_the_described_styles_apart(demo):
    conventions = Conventions(("a", "b"), descriptions=("an unhappy review", "a happy review"))
    items = [Item("the tea was foul .", "the tea was lovely .", style) for style in "ab"]
    metric = LearnedJoint(style=CheckedStyle(sentences=8))
    scores, remark = judged(metric, replace(demo.corpus, conventions=conventions), items)
    assert scores[0, 1] < 30 and scores[1, 1] > 70
    assert "gives all three parts" in remark and "neither trained nor validated" in remark


def test_an_own_task_gets_a_classifier_if_it_does_not():
    corpus = marked_by_a_word("north", "south", "east")
    check = CheckedStyle(LearnedJudge(layers=1), replace(QUICK, dev_sentences=10), sentences=4)
    items = [Item("x", "the boat left perhaps", style) for style in corpus.styles]
    scores, _ = judged(LearnedJoint(check.judge, check), corpus, items)
    assert scores[1, 1] > 55 and scores[[0, 2], 1].max() < 45
    checks = {"CheckedStyle told_apart": 51, "CheckedStyle dev_accuracy": 99}
    assert "classifier fitted" in LearnedJoint(style=check).remark(corpus.conventions, checks)


def test_a_users_classifier_is_used_as_it_stands_with_its_labels_found_on_dev(demo):
    swapped = Corpus(Conventions(("glad", "sad")), demo.corpus.train[::-1], demo.corpus.dev[::-1])
    context, text = Context.fitting(swapped), "it was an ordinary day."
    score = context.use(UsersClassifier(SENTIMENT, sentences=8))
    oracle = transformers.pipeline("text-classification", str(SENTIMENT), top_k=None)([text])[0]
    expected = {found["label"]: found["score"] for found in oracle}
    found = score([Item("x", text, "glad"), Item("x", text, "sad")])
    assert found == pytest.approx([expected["POSITIVE"], expected["NEGATIVE"]], abs=1e-4)


def test_an_untrained_encoder_is_refused_as_a_classifier(context):
    with pytest.raises(HarnessError, match="not a trained classifier"):
        context.use(UsersClassifier(MINILM))


def test_accuracy_tells_three_styles_apart():
    corpus = marked_by_a_word("north", "south", "east")
    items = [Item("x", "the boat left again", style) for style in corpus.styles]
    assert judged(ACCURACY["smoke"], corpus, items)[0][:, 0].tolist() == [0, 0, 100]


def test_accuracy_says_when_a_style_has_no_text():
    full = marked_by_a_word("north", "south", "east")
    corpus = replace(full, train=([], *full.train[1:]), dev=([], *full.dev[1:]))
    scores, remark = judged(ACCURACY["smoke"], corpus, [Item("x", "us at noon again", "east")])
    assert scores[0, 0] == 100 and "no training text" in remark
    assert ACCURACY["smoke"].obstacle(replace(corpus, train=([], [], full.train[2])))


@pytest.mark.parametrize("family", [transformers.BertConfig, transformers.RobertaConfig])
def test_long_text_is_cut_to_a_models_positions(family, tmp_path):
    from harness.learning.batches import pad

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = family(max_position_embeddings=16, num_hidden_layers=1, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(MINILM).save_pretrained(tmp_path)
    encoder = Encoder(Pretrained(str(tmp_path)))
    assert encoder(pad(encoder.rows(["word " * 50]), "cpu")).shape[1] in (14, 16)


def test_sentence_vectors_are_pooled_as_their_model_declares(context, tmp_path):
    from sentence_transformers import SentenceTransformer

    from tasks.judges.embeddings import cosine_scorer

    model, pair = SentenceTransformer(str(MINILM)), ("the soup was cold", "a warm day " * 200)
    by_mean = model.similarity(*model.encode(list(pair))).item()
    assert cosine_scorer(MINILM, context)([pair]) == pytest.approx([by_mean], abs=1e-5)
    model[1] = type(model[1])(384, pooling_mode="cls")
    model.save(str(tmp_path))
    expected = model.similarity(*model.encode(list(pair))).item()
    assert abs(expected - by_mean) > 0.05
    found = cosine_scorer(Pretrained(str(tmp_path)), context)([pair])
    assert found == pytest.approx([expected], abs=1e-4)
