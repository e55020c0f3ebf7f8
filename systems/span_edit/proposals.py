"""Which edits to consider: a few fills for each of a few gaps, where the guide points."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch.nn.functional import normalize

from harness.learning.network import inference
from harness.learning.vocabulary import END, SPECIALS
from harness.metric import Floats
from harness.part import Context
from systems.crf_edit.parts import Gap, Splice, Words
from systems.crf_edit.recurrent_filler import GapWords

if TYPE_CHECKING:
    from systems.span_edit import SpanEdit

#: How far a word's own style and its likeness to the old word move it up the filler's list.
_STYLE_PULL, _LIKENESS_PULL = 1.2, 4.0
_STRONGEST_PULL = 2.5


class Proposals(NamedTuple):
    splices: list[Splice]
    #: The filler's log probability of the new word, and its likeness to the old. 0 for a deletion.
    fills: Floats
    likeness: Floats


class Proposer:
    def __init__(self, settings: SpanEdit, context: Context, style: int) -> None:
        self.settings, self.context, self.style = settings, context, style
        filler = context.use(settings.filler)
        assert isinstance(filler, GapWords)
        self.filler, self.guide = filler, context.use(settings.guide)
        self.sign = 1 if style else -1
        self.lexicon = context.use(settings.counts)
        leanings = [self.leaning(word) for word in filler.vocabulary.words]
        self.pull = _STYLE_PULL * torch.tensor(leanings, device=context.device).clamp(
            max=_STRONGEST_PULL
        )
        self.pull[: len(SPECIALS)] = -torch.inf
        vectors = filler.network.words.weight.detach()
        self.vectors = normalize(vectors - vectors.mean(0))
        self.vectors[: END + 1] = 0

    def leaning(self, word: str) -> float:
        """The word's log odds of the target style."""
        return self.sign * self.lexicon[word][0] if word in self.lexicon else 0.0

    def propose(self, sentences: Sequence[Words]) -> list[Proposals]:
        gaps = self._gaps(sentences)
        per_gap = iter(self._fills(sentences, gaps))
        proposals = []
        for words, places in zip(sentences, gaps, strict=True):
            rows: list[tuple[Splice, float, float]] = []
            for start, end in places:
                rows += [((start, end, (word,)), fill, like) for word, fill, like in next(per_gap)]
                if 0 < end - start < len(words):
                    rows.append(((start, end, ()), 0.0, 0.0))
            splices, fills, likeness = zip(*rows, strict=True)
            proposals.append(Proposals(list(splices), np.array(fills), np.array(likeness)))
        return proposals

    def _fills(
        self, sentences: Sequence[Words], gaps: list[list[Gap]]
    ) -> list[list[tuple[str, float, float]]]:
        """For each gap, the best words, with their log probability and likeness."""
        vocabulary = self.filler.vocabulary
        # A gap is compared by its word that leans most to the old style.
        old = (
            min(words[start:end], key=self.leaning, default="")
            for words, own in zip(sentences, gaps, strict=True)
            for start, end in own
        )
        replaced = torch.tensor(vocabulary.encode(old), device=self.context.device)
        chosen: list[list[tuple[str, float, float]]] = []
        with inference(self.context):
            for logits, _ in self.filler.logits(sentences, gaps, self.style):
                own = replaced[len(chosen) : len(chosen) + len(logits)]
                fills = logits.float().log_softmax(1)
                likeness = (self.vectors[own] @ self.vectors.T).float()
                merit = (fills + self.pull).add_(likeness, alpha=_LIKENESS_PULL)
                best = merit.scatter_(1, own[:, None], -torch.inf).topk(self.settings.fills).indices
                tables = best, fills.gather(1, best), likeness.gather(1, best)
                for words, *scores in zip(*(table.tolist() for table in tables), strict=True):
                    chosen.append(
                        list(zip(map(vocabulary.words.__getitem__, words), *scores, strict=True))
                    )
        return chosen

    def _gaps(self, sentences: Sequence[Words]) -> list[list[Gap]]:
        """Around the words whose removal would most move the guide toward the target."""
        removals = [[(i, i + 1, ()) for i in range(len(words))] for words in sentences]
        odds = iter((self.sign * self.guide.after(sentences, removals)).tolist())
        gaps = []
        for words in sentences:
            blame = [next(odds) - 0.5 * self.leaning(word) for word in words]
            blamed = sorted(range(len(words)), key=lambda i: -blame[i])[: self.settings.places]
            around = {(i + a, i + b) for i in blamed for a, b in ((0, 1), (0, 0), (-1, 1), (0, 2))}
            # Where the style is only implied, a word such as "not" may be needed far from any.
            anywhere = {(i, i) for i in range(min(len(words), 4))}
            gaps.append(sorted((a, b) for a, b in around | anywhere if a >= 0 and b <= len(words)))
        return gaps
