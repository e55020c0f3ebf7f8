"""Similarity to the closest reference, or to the source where there is none."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.core.bounds import Count
from harness.core.metric import Column, Floats, Item, Measure, Metric, counted
from harness.core.part import Context
from harness.core.presets import ByPreset
from harness.core.pretrained import MINILM, Pretrained
from tasks.judges.kinds import PairScorer

_MINILM = Pretrained(f"{MINILM}@1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
_DISTILBERT = Pretrained(
    "distilbert/distilbert-base-uncased@12040accade4e8a0f71eabdb258fecc2e7e948be"
)
_COSINES = (-100, 100)


@dataclass(frozen=True)
class Similarity(Metric):
    references = "preferred"
    encodes = True

    @abstractmethod
    def scorer(self, context: Context) -> PairScorer: ...

    def load(self, context: Context) -> Measure:
        score = self.scorer(context)

        def measure(items: Sequence[Item]) -> Floats:
            groups = [[(i.output, other) for other in i.references or [i.source]] for i in items]
            starts = np.cumsum([0, *map(len, groups[:-1])])
            return counted(np.maximum.reduceat(score([p for g in groups for p in g]), starts))

        return measure

    def empty_statistics(self, item: Item) -> Sequence[float]:
        return 0, 1


@dataclass(frozen=True)
class Sbert(Similarity):
    #: Any model that sentence-transformers loads.
    encoder: Pretrained = _MINILM

    @property
    def columns(self) -> tuple[Column, ...]:
        about = "sentence-vector cosine with the closest reference, or the source"
        return (Column("sbert", about, range=_COSINES),)

    def scorer(self, context: Context) -> PairScorer:
        from tasks.judges.embeddings import cosine_scorer

        return cosine_scorer(self.encoder, context)


@dataclass(frozen=True)
class BertScore(Similarity):
    encoder: Pretrained = _DISTILBERT
    layer: Count = 5

    @property
    def columns(self) -> tuple[Column, ...]:
        return (Column("bertscore", "BERTScore F1 with the closest reference, or the source"),)

    def scorer(self, context: Context) -> PairScorer:
        from tasks.judges.embeddings import matching_scorer

        return matching_scorer(self.encoder, self.layer, context)


SBERT = Sbert()
BERTSCORE: ByPreset[BertScore] = {
    "paper": BertScore(),
    "cpu": BertScore(),
    "smoke": BertScore(_MINILM, layer=1),
}
