"""Telling outputs that are out of order from outputs that are merely bad.

A rewrite shares its rare words with its source. An output is misplaced if it is far more like
another source than its own. A bad system misplaces outputs by chance and toward the same few
sources. A reordered file misplaces each toward a source of its own.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from math import log

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from harness.core.task import Dataset, Example
from harness.outputs.markup import plain_skeleton
from harness.text.tfidf import TfIdf, content_words

#: Outputs are sampled above this count, which keeps the check linear in the size of the file.
_MOST_CHECKED = 4000
_TRAINING_SAMPLE = 5000
_ALIKE, _UNLIKE = 0.5, 0.25
#: Fewer coincidences than this are chance.
_ENOUGH = 8


class Alignment:
    """How well outputs in test order fit their examples."""

    def __init__(
        self, outputs: Sequence[str], examples: Sequence[Example], dataset: Dataset
    ) -> None:
        self._outputs, self._examples, self._dataset = outputs, examples, dataset
        self._sources = TfIdf([example.source for example in examples])
        self._vectors = self._sources.vectors(outputs)
        self._cosines = self._cosines_in(np.arange(len(examples)))
        numbers = {direction: n for n, direction in enumerate(dataset.task.directions)}
        self._directions = np.array([numbers[example.direction] for example in examples])
        self._blocks = [np.flatnonzero(self._directions == n) for n in np.unique(self._directions)]

    def published_order(self) -> tuple[str, list[int]] | None:
        """Another order of the sources that the outputs follow, and each output's example in it."""
        for name, listed in self._dataset.other_orders.items():
            ranks = {plain_skeleton(source): rank for rank, source in enumerate(listed)}
            keys = np.array([ranks.get(plain_skeleton(e.source), -1) for e in self._examples])
            order = np.concatenate([b[np.argsort(keys[b], kind="stable")] for b in self._blocks])
            if self._fits_better(order):
                return name, order.tolist()
        return None

    def swap(self) -> str:
        """A sentence that says which two directions have changed places, or ""."""
        for a, b in combinations(range(len(self._blocks)), 2):
            blocks = list(self._blocks)
            first, second = blocks[a], blocks[b]
            blocks[a], blocks[b] = second, first
            order = np.concatenate(blocks)
            # Where both directions have the same sources, or paraphrases, the style must tell.
            is_no_worse = not _is_surely_positive(self._cosines - self._cosines_in(order))
            if self._fits_better(order) or (is_no_worse and self._styles_swapped(first, second)):
                task = self._dataset.task
                one, other = (
                    task.direction_name(self._examples[int(block[0])].direction)
                    for block in (first, second)
                )
                return f"two directions are swapped. Put the outputs {one} before those {other}."
        return ""

    def disorder(self, lines: Sequence[int]) -> str:
        """A sentence that says how the outputs are out of order, or "". `lines` numbers them."""
        checked = np.arange(0, len(self._outputs), 1 + len(self._outputs) // _MOST_CHECKED)
        nearest, cosines = self._sources.nearest([self._outputs[i] for i in checked.tolist()])
        is_misplaced = (cosines > _ALIKE) & (self._cosines[checked] < _UNLIKE)
        misplaced, homes = checked[is_misplaced], nearest[is_misplaced]

        offsets = homes - misplaced
        for offset, count in Counter(offsets[abs(offsets) < len(lines) / 10].tolist()).most_common(
            1
        ):
            run = misplaced[offsets == offset]
            if count >= _ENOUGH and np.median(np.diff(run)) <= 10 * checked[1]:
                return (
                    f"lines {lines[run[0]]:,} to {lines[run[-1]]:,} are {abs(offset)} out of step. "
                    "Look for lost or added lines."
                )
        for block in self._blocks:
            reached = set(homes[np.isin(misplaced, block)])
            in_place = self._cosines[np.intersect1d(block, checked)] > _ALIKE
            if len(reached) > max(3, 0.3 * len(in_place), int(in_place.sum())):
                return (
                    "the outputs look shuffled: many rewrite some other line's source. Put them in "
                    "test order, or each beside its own source."
                )
        if exchanged := self._exchanged(misplaced, homes):
            listed = ", ".join(f"{lines[position]:,}" for position in exchanged[:8])
            return (
                f"{len(exchanged):,} outputs look shuffled among themselves, such as those on "
                f"lines {listed}. Put them in test order."
            )
        if np.mean(self._cosines > _UNLIKE) < 0.1 and self._is_foreign():
            return (
                f"the outputs share next to nothing with {self._dataset.task.name}'s sources, and "
                "keep using words that are rare in its text. Are they another task's?"
            )
        return ""

    def _cosines_in(self, order: NDArray) -> NDArray:
        return self._sources.pool[order].multiply(self._vectors).sum(1)

    def _fits_better(self, order: NDArray) -> bool:
        def clearly_closer(cosines: NDArray, others: NDArray) -> int:
            """An output that is repeated counts once."""
            closer = np.flatnonzero((cosines > _ALIKE) & (others < _UNLIKE))
            return len({self._outputs[position] for position in closer.tolist()})

        other = self._cosines_in(order)
        gained, lost = clearly_closer(other, self._cosines), clearly_closer(self._cosines, other)
        return gained > max(2, 3 * lost, 0.02 * len(order))

    def _exchanged(self, misplaced: NDArray, homes: NDArray) -> list[int]:
        """Misplaced outputs whose homes hold a misplaced output too, if that is not chance."""
        within = self._directions[misplaced] == self._directions[homes]
        homes, first = np.unique(homes[within], return_index=True)
        misplaced = misplaced[within][first]
        is_vacant = self._cosines[homes] < _UNLIKE
        count, chance = int(is_vacant.sum()), np.mean(self._cosines < _UNLIKE)
        if count < max(3, 0.75 * len(homes)) or bdtrc(count - 1, len(homes), chance) > 1e-6:
            return []
        return sorted(misplaced[is_vacant].tolist())

    def _styles_swapped(self, first: NDArray, second: NDArray) -> bool:
        """Whether each direction's outputs have the words of the other's target style."""
        # A system that repeats a few phrases gives no independent evidence.
        distinct = min(len({self._outputs[i] for i in block}) for block in (first, second))
        if len(first) != len(second) or distinct < max(_ENOUGH, len(first) / 4):
            return False
        targets = (self._examples[block[0]].target for block in (first, second))
        a, b = (_word_counts(self._texts_in(target)) for target in targets)
        prior = log((1 + b.total()) / (1 + a.total()))

        def log_odds(position: int) -> float:
            words = content_words(self._outputs[position])
            return sum(log((1 + a[w]) / (1 + b[w])) + prior for w in words if a[w] + b[w])

        gaps = np.array([log_odds(j) - log_odds(i) for i, j in zip(first, second, strict=True)])
        return _is_surely_positive(gaps)

    def _is_foreign(self) -> bool:
        split = self._dataset.examples["test"]
        usual = _word_counts(text for e in split for text in (e.source, *e.references))
        seen = _word_counts(set(self._outputs))
        scale = 20 * seen.total() / max(1, usual.total())
        odd = [count for word, count in seen.items() if count >= 3 + scale * usual[word]]
        return len(odd) >= _ENOUGH and sum(odd) > 0.02 * seen.total()

    def _texts_in(self, style: str) -> list[str]:
        """The references in a style or, if there are none, some of its training text."""
        split = self._dataset.examples["test"]
        references = [text for e in split if e.target == style for text in e.references]
        train = dict(zip(self._dataset.task.styles, self._dataset.corpus.train, strict=False))
        return references or list(train.get(style, ())[:_TRAINING_SAMPLE])


def _is_surely_positive(values: NDArray) -> bool:
    """Whether the mean is four standard errors above zero."""
    return bool(values.mean() > 4 * values.std() / len(values) ** 0.5)


def _word_counts(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in content_words(text))
