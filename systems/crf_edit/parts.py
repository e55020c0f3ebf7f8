"""CRF-edit's fillers and its language model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.core.bounds import Count, Share
from harness.core.part import Needs, Part, deferred
from harness.core.pretrained import BERT, MINILM, Pretrained
from harness.core.recipe import Recipe
from harness.learning.ngram import NgramModels
from harness.text.words import split_words
from systems.editing import Gap, Words


class Filler(Protocol):
    def fill(
        self, sentences: Sequence[Words], gaps: Sequence[Sequence[Gap]], style: int
    ) -> list[str]:
        """For each gap of each sentence in turn, the best whole word other than the one there."""


@dataclass(frozen=True)
class MaskedFiller(Part[Filler]):
    """A pretrained encoder per style, fine-tuned to restore one masked word."""

    needs = Needs(gpu=1)

    encoder: Pretrained = BERT
    #: A batch holds both styles, so each encoder sees the paper's 64 sentences.
    recipe: Recipe = Recipe(epochs=5, batch_size=128, learning_rate=1e-4, evaluations=10)
    dev_sentences: Count = 1000

    fit = deferred("systems.crf_edit.masked_filler:fit")
    load = deferred("systems.crf_edit.masked_filler:MaskedWords")


@dataclass(frozen=True)
class RecurrentFiller(Part[Filler]):
    """Restores a word from an LSTM's state on either side of it, so one pass fills every gap."""

    width: Count = 256
    words: Count = 6000
    dropout: Share = 0.1
    vectors: Pretrained = MINILM
    recipe: Recipe = Recipe(steps=3000, epochs=6, batch_size=128, learning_rate=3e-3)

    fit = deferred("systems.crf_edit.recurrent_filler:fit")
    load = deferred("systems.crf_edit.recurrent_filler:GapWords")


@dataclass(frozen=True)
class LanguageModel(NgramModels):
    def tokenise(self, text: str, cased: bool) -> Sequence[str]:
        return split_words(text, cased)
