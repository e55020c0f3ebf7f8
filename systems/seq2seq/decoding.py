"""Beam search over a whole batch at once, and what to write for an unknown word."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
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


def length_limit(source_words: Tensor) -> Tensor:
    return source_words * 3 // 2 + 8


def _used_up(tokens: Tensor, sources: Tensor, like: Tensor) -> Tensor:
    """1 for each word that a hypothesis already holds, and as often as its source does."""
    written = tokens[..., 1:, None]
    spent = (written == tokens[..., None, 1:]).sum(3) >= (written == sources[:, None, None]).sum(3)
    return torch.zeros_like(like).scatter_(2, tokens[..., 1:], spent.to(like.dtype))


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
            outputs = map_batches(rewrite, [split_words(t, conventions.cased) for t in texts], 1024)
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
        best: list[list[str]] = [[] for _ in sources]

        while len(owners):
            previous = self._word_vectors[tokens[..., -1]] + network.styles.weight[style]
            state, _ = network.step(previous, memory, state)
            gains = network.word_logits(state.attentional).float().log_softmax(2)
            gains[..., [PAD, START] if tokens.size(2) > 1 else [PAD, START, END]] = -torch.inf
            gains[..., END] -= (
                settings.brevity * (lengths[owners, None] + 1 - tokens.size(2)).relu()
            )
            if settings.repetition:
                gains -= settings.repetition * _used_up(tokens, copies[owners], gains)
            gains, words = gains.topk(min(settings.beam, gains.size(2)))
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
                best[owner] = [network.vocabulary.words[t] for t in row if t not in (END, PAD)]
            live = ~done
            state = State(*(tensor[rows[live], parents[live]] for tensor in state))
            if done.any():
                memory = Memory(*(tensor[live] for tensor in memory))
                owners, tokens, scores, finished = (
                    t[live] for t in (owners, tokens, scores, finished)
                )
        return best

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
