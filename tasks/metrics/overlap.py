"""BLEU and chrF against the references or the source. Case is ignored."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from harness.core.metric import Column, Floats, Item, Measure, Metric, ReferenceUse, counted
from harness.core.part import Context, Needs
from harness.text.conventions import Conventions
from tasks.metrics.tokenisers import Tokeniser, bleu_tokeniser, segmenter_of

ORDER = 4
_CHRF_BETA = 2
#: What NLTK's smoothing method 1 adds to an order with no match.
_EPSILON = 0.1
#: Every row of a board meets the same references, so their n-grams are cached.
_CACHED_REFERENCES = 4096

#: Outputs, and each one's references, to a row of statistics per output.
Counting = Callable[[Iterable[str], Iterable[Sequence[str]]], Floats]


def _sacrebleu_statistics(scorer: Any, tokenise: Tokeniser) -> Counting:
    # sacrebleu has no public call for a sentence's statistics, so the tests check these two
    # private ones against its public scores.
    @lru_cache(_CACHED_REFERENCES)
    def ngrams(references: tuple[str, ...]) -> object:
        return scorer._extract_reference_info(list(map(tokenise, references)))

    @lru_cache(8 * _CACHED_REFERENCES)
    def row(output: str, references: Sequence[str]) -> list[int]:
        return scorer._compute_segment_statistics(tokenise(output), ngrams(references))

    return lambda outputs, references: np.array(
        list(map(row, outputs, map(tuple, references), strict=True)), np.float64
    )


def _bleu_statistics(context: Context) -> Counting:
    import sacrebleu

    tokenise = bleu_tokeniser(context.conventions.language)
    return _sacrebleu_statistics(sacrebleu.BLEU(tokenize="none", force=True), tokenise)


def _bleu_terms(sums: Floats) -> tuple[Floats, Floats, Floats]:
    """The brevity penalty, and the matches and totals of each order."""
    length, reference_length = sums[..., 0], sums[..., 1]
    brevity = np.exp(np.minimum(0, 1 - reference_length / np.maximum(length, 1e-9)))
    return brevity, sums[..., 2 : 2 + ORDER], sums[..., 2 + ORDER :]


@dataclass(frozen=True)
class CorpusBleu(Metric):
    """sacrebleu's corpus BLEU, with its default exponential smoothing."""

    needs = Needs(gpu=0)
    references: ClassVar[ReferenceUse] = "required"
    normalised = False
    measures_empty = True

    @property
    def columns(self) -> tuple[Column, ...]:
        return (Column("bleu", "corpus BLEU against all references", headline=True),)

    def compared_with(self, item: Item) -> Sequence[str]:
        return item.references

    def signature(self, conventions: Conventions, references: tuple[int, int]) -> str:
        """The options under which sacrebleu gives the same score, as its signature spells them.

        With `tok:none` it must be given the normalised text, and otherwise the text as written.
        `references` are the fewest and the most that a sentence has.
        """
        fewest, most = (1, 1) if self.references == "unused" else references
        count, tokeniser = most if fewest == most else "var", segmenter_of(conventions.language)
        return f"nrefs:{count}|case:lc|eff:no|tok:{tokeniser or 'none'}|smooth:exp"

    def load(self, context: Context) -> Measure:
        count = _bleu_statistics(context)
        return lambda items: count((i.output for i in items), map(self.compared_with, items))

    def score(self, sums: Floats) -> Floats:
        brevity, matches, totals = _bleu_terms(sums)
        smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, -1))
        precisions = (totals > 0) * smoothed / np.maximum(totals, 1)
        return (100 * brevity * matches.any(-1) * precisions.prod(-1) ** (1 / ORDER))[..., None]


@dataclass(frozen=True)
class SourceBleu(CorpusBleu):
    references = "unused"

    @property
    def columns(self) -> tuple[Column, ...]:
        return (Column("source_bleu", "corpus BLEU against the source"),)

    def compared_with(self, item: Item) -> Sequence[str]:
        return [item.source]


@dataclass(frozen=True)
class SelfBleu(Metric):
    """Mean sentence BLEU, as NLTK computes it with smoothing method 1."""

    needs = Needs(gpu=0)
    normalised = False

    @property
    def columns(self) -> tuple[Column, ...]:
        return (Column("self_bleu", "mean sentence BLEU against the source", measures="content"),)

    def compared_with(self, item: Item) -> str:
        return item.source

    def load(self, context: Context) -> Measure:
        count = _bleu_statistics(context)

        def measure(items: Sequence[Item]) -> Floats:
            references = [[self.compared_with(item)] for item in items]
            statistics = count((item.output for item in items), references)
            brevity, matches, totals = _bleu_terms(statistics)
            precisions = np.where(matches > 0, matches, _EPSILON) / np.maximum(totals, 1)
            return counted(brevity * (matches[:, 0] > 0) * precisions.prod(1) ** (1 / ORDER))

        return measure


@dataclass(frozen=True)
class ReferenceBleu(SelfBleu):
    references = "required"

    @property
    def columns(self) -> tuple[Column, ...]:
        return (Column("ref_bleu", "mean sentence BLEU against the first reference"),)

    def compared_with(self, item: Item) -> str:
        return item.references[0]


@dataclass(frozen=True)
class Chrf(Metric):
    """sacrebleu's corpus chrF: character n-grams up to 6, with recall weighing twice."""

    needs = Needs(gpu=0)
    references = "required"
    measures_empty = True

    @property
    def columns(self) -> tuple[Column, ...]:
        return (Column("chrf", "corpus chrF against all references"),)

    def load(self, context: Context) -> Measure:
        import sacrebleu

        count = _sacrebleu_statistics(sacrebleu.CHRF(), str.lower)
        return lambda items: count((i.output for i in items), (i.references for i in items))

    def score(self, sums: Floats) -> Floats:
        in_output, in_reference, matches = (sums[..., offset::3] for offset in range(3))
        usable = (in_output > 0) & (in_reference > 0)
        orders = np.maximum(usable.sum(-1), 1)
        precision = (matches / np.maximum(in_output, 1)).sum(-1) / orders
        recall = (matches / np.maximum(in_reference, 1)).sum(-1) / orders
        weight = _CHRF_BETA**2
        harmonic = (
            (1 + weight) * precision * recall / np.maximum(weight * precision + recall, 1e-300)
        )
        return 100 * harmonic[..., None]


BLEU, SOURCE_BLEU, CHRF = CorpusBleu(), SourceBleu(), Chrf()
SELF_BLEU, REF_BLEU = SelfBleu(), ReferenceBleu()
