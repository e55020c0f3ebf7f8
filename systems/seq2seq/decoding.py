"""Beam search over a whole batch at once, and what to write for an unknown word."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from harness.learning.batches import map_batches
from harness.learning.network import inference, restore, vocabulary_of
from harness.learning.vocabulary import END, PAD, SPECIALS, START, UNKNOWN
from harness.part import Artifact, Context
from harness.text.render import render
from harness.text.words import split_words
from systems.seq2seq.network import END_WORD, Memory, Network, Sentences, State

if TYPE_CHECKING:
    from systems.seq2seq import EncoderDecoder, Seq2seq

_LANES = 128
_SENTENCES_BLOCK, _HYPOTHESES_BLOCK = 16, 64
#: So few that their logits stay in the processor's cache.
_HYPOTHESES_AT_ONCE = 128


def length_limit(source_words: Tensor) -> Tensor:
    return source_words * 3 // 2 + 8


def _used_up(written: Tensor, sources: Tensor) -> Tensor:
    """For each word of a hypothesis, whether it holds that word as often as its source does."""
    words = written[..., None]
    return (words == written[:, None]).sum(2) >= (words == sources[:, None]).sum(2)


def _unfinished(finished: Tensor, block: int) -> Tensor:
    """Their indices in order, with enough others to fill whole blocks. Each new shape would cost
    the CPU a compiled kernel."""
    wanted = ceil(int((~finished).sum()) / block) * block
    return finished.argsort(stable=True)[:wanted].sort().values


def best_of_each_row(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk`, several times as fast on a CPU: the best lie in the lanes with the best maxima."""
    depth = scores.size(1) // _LANES
    if count > _LANES or not depth:
        return scores.topk(min(count, scores.size(1)))
    whole = depth * _LANES
    lanes = scores[:, :whole].unflatten(1, (depth, _LANES)).amax(1).topk(count).indices
    starts = torch.arange(0, whole, _LANES, device=scores.device)
    rest = torch.arange(whole, scores.size(1), device=scores.device).expand(len(scores), -1)
    columns = torch.cat([(lanes[..., None] + starts).flatten(1), rest], 1)
    best, places = scores.gather(1, columns).topk(count)
    return best, columns.gather(1, places)


class Translator:
    def __init__(self, settings: EncoderDecoder, artifact: Artifact, context: Context) -> None:
        self.network = restore(Network(settings, vocabulary_of(artifact)), artifact, context)
        self.context = context

    @cached_property
    def _word_vectors(self) -> Tensor:
        return self.network.embed([self.network.vocabulary.words])[0]

    def translate(self, texts: Sequence[str], target: str, settings: Seq2seq) -> list[str]:
        conventions = self.context.conventions
        style = conventions.styles.index(target)

        def rewrite(batch: list[list[str]]) -> list[list[str]]:
            return self._resolve_unknown(batch, self.search(batch, style, settings), style)

        with inference(self.context):
            outputs = map_batches(rewrite, [split_words(t, conventions.cased) for t in texts], 2048)
        return [render(t, words, conventions) for t, words in zip(texts, outputs, strict=True)]

    def search(self, sources: Sentences, style: int, settings: Seq2seq) -> list[list[str]]:
        """Each source's best hypothesis by mean log probability, less its penalties.

        A finished hypothesis keeps its place in the beam, and grows by padding that costs nothing.
        """
        network, device = self.network, self.network.device
        memory, state = network.encode(sources, torch.full((len(sources),), style, device=device))
        lengths = torch.tensor([len(words) for words in sources], device=device)
        copies = network.tokens([[*words, END_WORD] for words in sources])
        owners = torch.arange(len(sources), device=device)
        tokens = torch.full((len(sources), 1, 1), END, device=device)
        scores = torch.zeros(len(sources), 1, device=device)
        finished = torch.zeros_like(scores, dtype=torch.bool)
        best: dict[int, list[int]] = {}

        while True:
            previous = self._word_vectors[tokens[..., -1]] + network.styles.weight[style]
            state, _ = network.step(previous, memory, state)
            at = _unfinished(finished.flatten(), _HYPOTHESES_BLOCK)
            growing = at // finished.size(1), at % finished.size(1)
            best_gains, best_words = self._next_words(
                state.attentional[growing],
                tokens[growing][:, 1:],
                copies[owners[growing[0]]],
                settings,
            )
            gains = scores.new_empty(*scores.shape, best_gains.size(1))
            words = torch.empty_like(gains, dtype=torch.int64)
            gains[growing], words[growing] = best_gains, best_words
            gains[finished], words[finished] = -torch.inf, PAD
            gains[..., 0][finished] = 0
            scores, chosen = (scores[..., None] + gains).flatten(1).topk(gains.size(2))
            rows = torch.arange(len(owners), device=device)[:, None]
            parents, words = chosen // gains.size(2), words.flatten(1)[rows, chosen]
            tokens = torch.cat([tokens[rows, parents], words[..., None]], 2)
            finished = (words == END) | (words == PAD)

            done = finished.all(1) | (tokens.size(2) > length_limit(lengths[owners]))
            means = scores[done] / (tokens[done][..., 1:] != PAD).sum(2)
            # A hypothesis cut off by the limit is a loop. It wins only if none has finished.
            winners = tokens[done, (means - 1e3 * ~finished[done]).argmax(1)]
            for owner, row in zip(owners[done].tolist(), winners.tolist(), strict=True):
                best.setdefault(owner, row)
            if done.all():
                break
            live = _unfinished(done, _SENTENCES_BLOCK)
            state = State(*(tensor[rows[live], parents[live]] for tensor in state))
            if len(live) < len(done):
                memory = Memory(*(tensor[live] for tensor in memory))
                owners, tokens, scores, finished = (
                    t[live] for t in (owners, tokens, scores, finished)
                )
        spelling = network.vocabulary.words
        return [[spelling[t] for t in best[i] if t not in (END, PAD)] for i in range(len(sources))]

    def _next_words(
        self, states: Tensor, written: Tensor, sources: Tensor, settings: Seq2seq
    ) -> tuple[Tensor, Tensor]:
        """For each hypothesis, the best next words' penalised log probabilities, and the words."""
        missing = ((sources != PAD).sum(1) - 1 - written.size(1)).relu()
        ending, repeating = (
            settings.brevity * missing,
            settings.repetition * _used_up(written, sources),
        )
        barred = written.new_tensor([PAD, START] if written.size(1) else [PAD, START, END])
        found = []
        for start in range(0, len(states), _HYPOTHESES_AT_ONCE):
            own = slice(start, start + _HYPOTHESES_AT_ONCE)
            gains = self.network.word_logits(states[own]).log_softmax(1, dtype=torch.float32)
            gains.index_fill_(1, barred, -torch.inf)[:, END] -= ending[own]
            gains.scatter_(1, written[own], gains.gather(1, written[own]) - repeating[own])
            found.append(best_of_each_row(gains, settings.beam))
        best, words = map(torch.cat, zip(*found, strict=True))
        return best, words

    def _resolve_unknown(
        self, sources: Sentences, outputs: list[list[str]], style: int
    ) -> list[list[str]]:
        """Spell each unknown word, or else copy the source word that was most attended to."""
        network = self.network
        rows = [i for i, words in enumerate(outputs) if SPECIALS[UNKNOWN] in words]
        if not rows:
            return outputs
        sources, targets = [sources[i] for i in rows], [outputs[i] for i in rows]
        styles = torch.full((len(rows),), style, device=network.device)
        states, attention = network(sources, targets, styles)
        at = (network.tokens(targets) == UNKNOWN).nonzero(as_tuple=True)
        places = list(zip(at[0].tolist(), at[1].tolist(), strict=True))
        if network.speller:
            words = network.speller.spell(states[at])
        else:
            words = [
                max(zip(weights, sources[row], strict=False), default=(0, "."))[1]
                for (row, _), weights in zip(places, attention[at].tolist(), strict=True)
            ]
        for (row, position), word in zip(places, words, strict=True):
            targets[row][position] = word
        return outputs
