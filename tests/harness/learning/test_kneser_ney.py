import random

import kenlm
import pytest

from harness.learning.kneser_ney import count_ngrams, discounts, estimate
from harness.learning.ngram import compress, load_arpa

#: What `lmplz -o 5` gives: n-grams by order, 5-gram discounts, tokens and perplexity on dev.
LMPLZ = {
    ("yelp/sentiment.train.1", "yelp/sentiment.dev.1"): (
        [8505, 141453, 368154, 529165, 582914],
        (0.909438, 1.18947, 1.34227),
        18799,
        31.8324,
    ),
    ("shakespeare/train.original.nltktok", "shakespeare/valid.original.nltktok"): (
        [14039, 90392, 162850, 182781, 176138],
        (0.97759, 1.404, 1.64492),
        14494,
        127.2924,
    ),
}


@pytest.mark.parametrize("names", LMPLZ)
def test_it_matches_lmplz(names, data):
    sizes, top_discounts, tokens, perplexity = LMPLZ[names]
    train, dev = (
        [line.split() for line in (data / name).read_text().splitlines()] for name in names
    )
    _, orders = count_ngrams(train, 5)
    assert [len(order.counts) for order in orders] == sizes
    assert discounts(orders[-1].counts) == pytest.approx(top_discounts, abs=1e-5)
    model = load_arpa(compress(estimate(train)))
    assert sum(len(words) + 1 for words in dev) == tokens
    total = sum(model.score(" ".join(words)) for words in dev)
    assert 10 ** (-total / tokens) == pytest.approx(perplexity, abs=1e-3)


@pytest.mark.parametrize("seed", range(15))
def test_every_context_sums_to_one(seed):
    rng = random.Random(seed)
    sentences = [rng.choices("abcdé", k=rng.randint(0, 6)) for _ in range(rng.choice([1, 5, 200]))]
    model = load_arpa(compress(estimate(sentences, order=rng.randint(2, 5))))
    words = {word for sentence in sentences for word in sentence} | {"</s>", "<unk>"}
    state = kenlm.State()
    model.BeginSentenceWrite(state)
    for word in rng.choices("abcdéz", k=8):
        assert sum(10 ** model.BaseScore(state, w, kenlm.State()) for w in words) == pytest.approx(
            1, abs=1e-4
        )
        model.BaseScore(state, word, state := kenlm.State())
