"""Beam search over a whole batch at once, and what to write for an unknown word.

It is always in float32. One word chosen otherwise changes all that follow, and bfloat16 would
move a board's scores by up to half a point.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn.functional import pad

from harness.core.part import Artifact, Context
from harness.learning.batches import map_batches
from harness.learning.network import restore, vocabulary_of
from harness.learning.packed_linear import PackedLinear
from harness.learning.seeding import seeded
from harness.learning.vocabulary import END, PAD, SPECIALS, START, UNKNOWN
from harness.text.render import render
from harness.text.words import split_words
from systems.seq2seq.network import END_WORD, Memory, Network, Sentences
from systems.seq2seq.stepping import (
    HYPOTHESES_BLOCK,
    Stepper,
    in_blocks,
    places_among,
)

if TYPE_CHECKING:
    from systems.seq2seq import EncoderDecoder, Seq2seq

_LANES = 128
_WORDS_AT_ONCE = 4096
_SENTENCES_BLOCK = 16
#: So few that their logits stay in the processor's cache.
_HYPOTHESES_AT_ONCE = 128


def length_limit(source_words: Tensor) -> Tensor:
    return source_words * 3 // 2 + 8


def _used_up(written: Tensor, sources: Tensor) -> Tensor:
    """Each hypothesis's last word if it now holds that as often as its source does, else PAD."""
    last = written[..., -1:]
    enough = (written == last).sum(2, True) >= (sources[:, None] == last).sum(2, True)
    return last.where(enough, PAD)


def best_continuations(
    scores: Tensor, gains: Tensor, rows: Tensor, count: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Each sentence's best of `scores[..., None] + gains[rows]`, with their hypotheses and words.

    It is several times as fast as one `topk` on a CPU. Word w lies in lane w mod `_LANES`, and
    the best lie in the lanes with the best maxima.
    """
    lanes = gains.unflatten(1, (-1, _LANES))
    maxima = (scores[..., None] + lanes.amax(1)[rows]).flatten(1)
    chosen = maxima.topk(min(count, maxima.size(1))).indices
    parents, chosen = chosen // _LANES, chosen % _LANES
    candidates = scores.gather(1, parents)[..., None] + lanes[rows.gather(1, parents), :, chosen]
    best, places = candidates.flatten(1).topk(min(count, candidates[0].numel()))
    among, depths = places // lanes.size(1), places % lanes.size(1)
    return best, parents.gather(1, among), depths * _LANES + chosen.gather(1, among)


class Translator:
    @seeded
    def __init__(self, settings: EncoderDecoder, artifact: Artifact, context: Context) -> None:
        network = Network(settings, vocabulary_of(artifact), len(context.conventions.styles))
        self.network = restore(network, artifact, context)
        self._stepper = Stepper(self.network)
        self.context = context
        # The output layer is filled up to whole lanes with words that are never chosen.
        weight, bias = (tensor.detach() for tensor in self.network.output_layer())
        spare = -len(bias) % _LANES
        self._columns = len(bias) + spare
        self._logits = PackedLinear(
            pad(weight, (0, 0, 0, spare)), pad(bias, (0, spare), value=-torch.inf)
        )

    def translate(self, texts: Sequence[str], target: str, settings: Seq2seq) -> list[str]:
        conventions = self.context.conventions
        style = conventions.styles.index(target)
        sources = [split_words(text, conventions.cased) for text in texts]
        found = list(zip(sources, self.search(sources, style, settings), strict=True))
        outputs = map_batches(
            lambda batch: self._resolve_unknown(batch, style),
            found,
            _WORDS_AT_ONCE,
            lambda pair: len(pair[0]),
        )
        return [render(t, words, conventions) for t, words in zip(texts, outputs, strict=True)]

    def search(self, sources: Sentences, style: int, settings: Seq2seq) -> list[list[str]]:
        """Each source's best hypothesis by mean log probability, less its penalties."""
        return map_batches(
            lambda batch: self._search(batch, style, settings), sources, _WORDS_AT_ONCE
        )

    @torch.no_grad()
    def _search(self, sources: Sentences, style: int, settings: Seq2seq) -> list[list[str]]:
        """A finished hypothesis keeps its place in the beam, and grows by free padding."""
        network, device = self.network, self.network.device
        memory, state = network.encode(sources, torch.full((len(sources),), style, device=device))
        lengths = torch.tensor([len(words) for words in sources], device=device)
        copies = network.tokens([[*words, END_WORD] for words in sources])
        sentences = torch.arange(len(sources), device=device)
        tokens = torch.full((len(sources), 1, 1), END, device=device)
        used_up = tokens[..., :0]
        scores = torch.zeros(len(sources), 1, device=device)
        finished = torch.zeros_like(scores, dtype=torch.bool)
        parents = sentences[:, None]
        best: dict[int, list[int]] = {}

        while True:
            state = self._stepper.step(tokens[..., -1], parents, ~finished, style, memory, state)
            at = in_blocks(~finished.flatten(), HYPOTHESES_BLOCK)
            growing = at // finished.size(1), at % finished.size(1)
            gains = self._gains(
                state.attentional[growing],
                used_up[growing],
                lengths[sentences[growing[0]]],
                settings,
            )
            places = places_among(at, finished.numel()).view_as(finished)
            places.masked_fill_(finished, len(at))
            scores, parents, words = best_continuations(scores, gains, places, settings.beam)
            words.masked_fill_(scores.isneginf(), PAD)  # The beam is wider than the choice.
            rows = torch.arange(len(sentences), device=device)[:, None]
            tokens = torch.cat([tokens[rows, parents], words[..., None]], 2)
            newly = _used_up(tokens[..., 1:], copies[sentences])
            used_up = torch.cat([used_up[rows, parents], newly], 2)
            parents = rows * finished.size(1) + parents
            finished = (words == END) | (words == PAD)

            done = finished.all(1) | (tokens.size(2) > length_limit(lengths[sentences]))
            means = scores[done] / (tokens[done][..., 1:] != PAD).sum(2)
            # A hypothesis cut off by the limit is a loop. It wins only if none has finished.
            winners = tokens[done, (means - 1e3 * ~finished[done]).argmax(1)]
            for sentence, row in zip(sentences[done].tolist(), winners.tolist(), strict=True):
                best.setdefault(sentence, row)
            if done.all():
                break
            live = in_blocks(~done, _SENTENCES_BLOCK)
            if len(live) < len(done):
                memory = Memory(*(tensor[live] for tensor in memory))
                sentences, tokens, used_up, scores, finished, parents = (
                    t[live] for t in (sentences, tokens, used_up, scores, finished, parents)
                )
        spelling = network.vocabulary.words
        return [[spelling[t] for t in best[i] if t not in (END, PAD)] for i in range(len(sources))]

    def _gains(self, states: Tensor, used_up: Tensor, lengths: Tensor, settings: Seq2seq) -> Tensor:
        """Each hypothesis's penalised log probability of each word, in whole lanes. A last row
        stands for the finished hypotheses."""
        gains = states.new_empty(len(states) + 1, self._columns)
        gains[-1].fill_(-torch.inf)[PAD] = 0
        growing = gains[:-1]
        for batch, out in zip(
            states.split(_HYPOTHESES_AT_ONCE), growing.split(_HYPOTHESES_AT_ONCE), strict=True
        ):
            torch.log_softmax(self._logits(batch), 1, out=out)
        written = used_up.size(1)
        barred = used_up.new_tensor([PAD, START] if written else [PAD, START, END])
        missing = (lengths - written).relu()
        growing.index_fill_(1, barred, -torch.inf)[:, END] -= settings.brevity * missing
        growing.scatter_(1, used_up, growing.gather(1, used_up) - settings.repetition)
        return gains

    @torch.no_grad()
    def _resolve_unknown(
        self, pairs: list[tuple[list[str], list[str]]], style: int
    ) -> list[list[str]]:
        """Spell each unknown word, or else copy the source word that was most attended to."""
        network = self.network
        sources, outputs = map(list, zip(*pairs, strict=True))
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
