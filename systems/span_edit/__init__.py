"""span-edit: a beam search over span replacements that pays for all that it loses or leaves."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass
from math import log

from harness.corpus import Corpus
from harness.part import Artifact, Context, Needs, Part
from harness.presets import ByPreset
from harness.recipe import Count, Recipe, Weight
from harness.system import System, Transfer
from systems.crf_edit import GREEDY
from systems.crf_edit.parts import Guide, LanguageModel, RecurrentFiller

#: By word: its log odds of the second style, and its rarity.
Lexicon = dict[str, tuple[float, float]]

_PRIOR_COUNT = 3


@dataclass(frozen=True)
class WordCounts(Part[Lexicon]):
    """How telling of a style each word is, and how rare."""

    seeded = False
    needs = Needs(gpu=0)

    def fit(self, corpus: Corpus, context: Context) -> Artifact:
        from harness.text.words import split_words

        cased = corpus.conventions.cased
        first, second = (
            Counter(word for text in side for word in set(split_words(text, cased)))
            for side in corpus.train
        )
        total = sum(map(len, corpus.train))
        shares = [len(side) / total for side in corpus.train]

        def rate(count: int, style: int) -> float:
            return count / shares[style] + 2 * _PRIOR_COUNT

        lexicon = {
            word: (log(rate(second[word], 1) / rate(first[word], 0)), 1 - log(count) / log(total))
            for word, count in sorted((first + second).items())
        }
        return Artifact({"lexicon.json": json.dumps(lexicon).encode()})

    def load(self, artifact: Artifact, context: Context) -> Lexicon:
        return json.loads(artifact.files["lexicon.json"])


@dataclass(frozen=True)
class Weights:
    """The terms of a sentence's score. Tuned on Yelp's dev split, they serve every task."""

    #: The guide's log odds of the target, up to `enough`.
    style: Weight = 1.0
    enough: Weight = 2.0
    #: Words of the old style that are still there.
    residue: Weight = 0.8
    #: The n-gram model's gain, with `word_reward` for each word, so that deleting is no gain.
    ngram: Weight = 0.4
    word_reward: Weight = 1.5
    #: The filler's log probability of each new word.
    fill: Weight = 0.2
    edit: Weight = 1.4
    #: Rare words that carry no style, when lost and when brought in.
    lost: Weight = 6.0
    invented: Weight = 4.0
    #: The likeness of a new word and the one it replaces.
    related: Weight = 1.1
    #: For the last choice: the filler's reading of the whole sentence, and how much it prefers
    #: the target style for it.
    reading: Weight = 0.2
    contrast: Weight = 0.3


@dataclass(frozen=True)
class SpanEdit(System):
    """Replaces spans of up to two words where the guide points, by beam search."""

    filler: RecurrentFiller = RecurrentFiller()
    guide: Guide = GREEDY["cpu"].guide
    language_model: LanguageModel = LanguageModel()
    counts: WordCounts = WordCounts()
    weights: Weights = Weights()
    #: Words to edit around, fills per gap, and sentences kept, at each step.
    places: Count = 3
    fills: Count = 4
    beam: Count = 3
    max_edits: Count = 6
    #: How many of the best sentences the filler reads whole.
    finalists: Count = 8

    def load(self, context: Context) -> Transfer:
        from systems.span_edit.search import Search

        searches = {
            style: Search(self, context, index)
            for index, style in enumerate(context.conventions.styles)
        }
        return lambda texts, target: searches[target].rewrite(texts)

    def remark(self) -> str:
        return "Optimises an n-gram model like perplexity's. Its weights were tuned on dev joint."


_LARGE_FILLER = RecurrentFiller(768, 20_000, 0.2, recipe=Recipe(epochs=10, batch_size=128))
_SMOKE = GREEDY["smoke"]
SPAN_EDIT: ByPreset[SpanEdit] = {
    "paper": SpanEdit(_LARGE_FILLER),
    "cpu": SpanEdit(),
    "smoke": SpanEdit(
        RecurrentFiller(16, 300, recipe=_SMOKE.filler.recipe),
        _SMOKE.guide,
        _SMOKE.language_model,
        max_edits=2,
    ),
}
