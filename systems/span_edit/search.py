"""Beam search over span edits. A sentence y, reached from x by some edits, scores

    style * min(guide's log odds for y, enough)  -  residue * (old style left in y's words)
    + the sum over edits of: n-gram gain + fill + likeness - edit - content lost - content invented

The search goes on while an edit raises the score, so a second clause is mended even after the
first has satisfied the guide. The filler then reads the best few whole, and picks among them.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from torch.nn.functional import cross_entropy

from harness.learning.batches import map_batches
from harness.learning.network import inference
from harness.learning.vocabulary import PAD
from harness.part import Context
from harness.system import Result
from harness.text.words import split_words
from systems.crf_edit.field import log_probability_gains
from systems.crf_edit.parts import Words
from systems.crf_edit.path import Path
from systems.span_edit.proposals import Proposer

if TYPE_CHECKING:
    from systems.span_edit import SpanEdit

#: A word that leans less than this toward the old style is no residue.
_NEUTRAL_LEANING = 1.0
#: A step that falls this far behind the best sentence so far is not followed.
_PATIENCE = 1.0
_MOST_CONTRAST = 6.0


class Candidate(NamedTuple):
    #: Its `score` holds the edits' own terms alone.
    path: Path
    score: float


class Search:
    def __init__(self, settings: SpanEdit, context: Context, style: int) -> None:
        self.settings, self.context, self.style = settings, context, style
        self.proposer = Proposer(settings, context, style)
        self.language_models = context.use(settings.language_model)
        self.costs = cache(self._costs)

    def rewrite(self, texts: Sequence[str]) -> list[Result]:
        settings, conventions = self.settings, self.context.conventions
        sources = [tuple(split_words(text, conventions.cased)) for text in texts]
        beams = {index: [Path((words,))] for index, words in enumerate(sources) if words}
        found: list[dict[Words, Candidate]] = [{} for _ in texts]
        for _ in range(settings.max_edits):
            parents = list(chain.from_iterable(beams.values()))
            children = iter(map_batches(self._expand, parents, 4096, lambda path: len(path.words)))
            for index, beam in list(beams.items()):
                fresh = sorted((c for _ in beam for c in next(children)), key=lambda c: -c.score)
                best = max((own.score for own in found[index].values()), default=-np.inf)
                new = [
                    c
                    for c in fresh
                    if c.path.words != sources[index]
                    and found[index].setdefault(c.path.words, c) is c
                ]
                beams[index] = [c.path for c in new[: settings.beam] if c.score > best - _PATIENCE]
                if not beams[index] or new[0].score <= best:
                    del beams[index]

        finalists = [
            sorted(own.values(), key=lambda c: -c.score)[: settings.finalists] for own in found
        ]
        readings = iter(map_batches(self._read, [c.path.words for own in finalists for c in own]))
        results = []
        for index, (text, own) in enumerate(zip(texts, finalists, strict=True)):
            scores = [candidate.score + next(readings) for candidate in own]
            path = own[int(np.argmax(scores))].path if own else Path((sources[index],))
            results.append(
                path.result(text, "edit limit" if index in beams else "no edit helps", conventions)
            )
        return results

    def _costs(self, word: str) -> tuple[float, float]:
        """How much of the old style the word holds, and how much content."""
        leaning = self.proposer.leaning(word)
        rarity = self.proposer.lexicon[word][1] if word in self.proposer.lexicon else 1.0
        return max(0.0, -leaning - _NEUTRAL_LEANING), rarity / (1 + leaning**2)

    def _expand(self, paths: list[Path]) -> list[list[Candidate]]:
        weights, costs = self.settings.weights, self.costs
        sentences = [path.words for path in paths]
        proposals = self.proposer.propose(sentences)
        odds = self.proposer.sign * self.proposer.guide.after(
            sentences, [own.splices for own in proposals]
        )
        expanded, start = [], 0
        for path, (splices, fills, likeness) in zip(paths, proposals, strict=True):
            own_odds, start = odds[start : start + len(splices)], start + len(splices)
            running = np.cumsum([(0, 0), *map(costs, path.words)], 0)
            begins, ends, sizes = np.array([(a, b, len(new)) for a, b, new in splices]).T
            removed = running[ends] - running[begins]
            added = np.array([costs(new[0]) if new else (0, 0) for *_, new in splices])
            ngram = np.array(
                log_probability_gains(self.language_models(self.style), path.words, splices)
            )
            edits = (
                path.score
                + weights.ngram * (ngram + weights.word_reward * (sizes - (ends - begins)))
                + weights.fill * fills
                + weights.related * likeness
                - weights.edit * np.maximum(1, ends - begins)
                - weights.lost * removed[:, 1]
                - weights.invented * added[:, 1]
            )
            residue = running[-1, 0] - removed[:, 0] + added[:, 0]
            scores = (
                edits
                + weights.style * np.minimum(own_odds, weights.enough)
                - weights.residue * residue
            )
            best = np.argsort(-scores, kind="stable")[: self.settings.finalists]
            expanded.append(
                [Candidate(path.then(splices[i], edits[i], 0.0), scores[i]) for i in best]
            )
        return expanded

    def _read(self, sentences: list[Words]) -> list[float]:
        """The filler's pseudo-log-likelihood per word, and its margin over the other style."""
        filler, weights = self.proposer.filler, self.settings.weights
        rows = [filler.vocabulary.framed(words) for words in sentences]

        def likelihood(style: int) -> np.ndarray:
            with inference(self.context):
                logits, words = filler.network(rows, [style] * len(rows))
                surprise = cross_entropy(logits, words, ignore_index=PAD, reduction="none")
            return -surprise.view(len(rows), -1).sum(1).cpu().numpy()

        own, other = likelihood(self.style), likelihood(1 - self.style)
        reading = own + 2 * np.array(list(map(len, sentences)))
        return (
            weights.reading * reading + weights.contrast * np.minimum(own - other, _MOST_CONTRAST)
        ).tolist()
