"""The random field. A sentence x of n words has 3n + 1 successors y, and

    score(y | x) = style_weight * (P(target | y) - P(target | x))
                 + fluency_weight * (log10 p(y) - log10 p(x))

where P is the guide and p the target style's n-gram model.
"""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import expit

from harness.core.metric import Floats
from harness.core.part import Context
from harness.learning.batches import map_batches

if TYPE_CHECKING:
    from systems.crf_edit import CrfEdit
    from systems.editing import Splice, Words


class Successors(NamedTuple):
    """Index `3 * position + operation` is the state: insert, substitute, then delete."""

    splices: list[Splice]
    scores: Floats
    target_probabilities: Floats


def log_probability_gains(model: Any, words: Words, splices: Sequence[Splice]) -> list[float]:
    """The change in log10 probability, from only the n-grams that each splice touches."""
    reach, score = model.order - 1, model.score
    before: dict[tuple[int, int], tuple[str, str, bool, bool, float]] = {}
    gains = []
    for start, end, new in splices:
        if (start, end) not in before:
            left, right = (
                " ".join(words[max(0, start - reach) : start]),
                " ".join(words[end : end + reach]),
            )
            opens, closes = start < reach, end + reach > len(words)
            old = score(f"{left} {' '.join(words[start:end])} {right}", opens, closes)
            before[start, end] = left, right, opens, closes, old
        left, right, opens, closes, old = before[start, end]
        gains.append(score(f"{left} {' '.join(new)} {right}", opens, closes) - old)
    return gains


class Field:
    def __init__(self, settings: CrfEdit, context: Context, style: int) -> None:
        self.settings, self.style = settings, style
        self.filler = context.use(settings.filler)
        self.guide = context.use(settings.guide)
        self.language_model = context.use(settings.language_model)(style)

    def successors(self, sentences: Sequence[Words]) -> list[Successors]:
        return map_batches(self._expand, sentences, tokens=4096)

    def _expand(self, sentences: list[Words]) -> list[Successors]:
        gaps = [[(k // 2, (k + 1) // 2) for k in range(2 * len(words) + 1)] for words in sentences]
        fills = iter(self.filler.fill(sentences, gaps, self.style))
        splices: list[list[Splice]] = []
        for places in gaps:
            splices.append([])
            for (start, end), word in zip(places, islice(fills, len(places)), strict=True):
                splices[-1].append((start, end, (word,)))
                if end > start:
                    splices[-1].append((start, end, ()))

        before = expit(self.guide.log_odds(sentences, self.style))
        after = expit(self.guide.log_odds_after(sentences, splices, self.style))
        per_sentence = np.split(after, np.cumsum([len(edits) for edits in splices[:-1]], dtype=int))
        expanded = []
        for words, edits, was, now in zip(sentences, splices, before, per_sentence, strict=True):
            fluency = np.array(log_probability_gains(self.language_model, words, edits))
            scores = (
                self.settings.style_weight * (now - was) + self.settings.fluency_weight * fluency
            )
            expanded.append(Successors(edits, scores, now))
        return expanded
