"""The filler of the `cpu` preset: p(word | words to its left, words to its right, style).

Neither LSTM has read the gap, so one pass over a sentence trains on, or fills, all of its gaps.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from harness.corpus import Corpus
from harness.learning.batches import pad
from harness.learning.network import inference, pack, restore, vocabulary_of
from harness.learning.recurrent import BidirectionalLstm, SequenceDropout
from harness.learning.sentences import SplitCorpus
from harness.learning.training import train
from harness.learning.vectors import word_vectors
from harness.learning.vocabulary import END, PAD
from harness.part import Artifact, Context
from systems.crf_edit.restoring import Restoring, best_other_words

if TYPE_CHECKING:
    from systems.crf_edit.parts import Gap, RecurrentFiller, Words

_DEV_SENTENCES_PER_STYLE = 500
_GAPS_AT_ONCE = 512


class Network(nn.Module):
    def __init__(self, settings: RecurrentFiller, words: int) -> None:
        super().__init__()
        width = settings.width
        self.words = nn.Embedding(words, width)
        self.word_bias = nn.Parameter(torch.zeros(words))
        self.styles = nn.Embedding(2, width)
        self.lstm = BidirectionalLstm(width, width)
        self.dropout = SequenceDropout(settings.dropout)
        self.left, self.right = nn.Linear(width, 2 * width), nn.Linear(width, 2 * width)
        self.head = nn.Sequential(nn.GELU(), nn.Linear(2 * width, width))

    def sides(self, tokens: Tensor, styles: Tensor) -> tuple[Tensor, Tensor]:
        """What each token tells a gap to its right, and a gap to its left."""
        vectors = self.dropout(self.words(tokens) + self.styles(styles)[:, None])
        from_left, from_right = self.lstm(vectors, (tokens != PAD).sum(1))
        return self.left(from_left), self.right(from_right)

    def word_logits(self, gaps: Tensor) -> Tensor:
        return nn.functional.linear(self.head(gaps), self.words.weight, self.word_bias)

    def forward(
        self, rows: Sequence[Sequence[int]], styles: Sequence[float]
    ) -> tuple[Tensor, Tensor]:
        """Logits for every word of the framed rows, and the words, or PAD for none."""
        device = self.word_bias.device
        tokens = pad(rows, device)
        left, right = self.sides(tokens, torch.tensor(styles, device=device))
        words = tokens[:, 1:-1].flatten()
        logits = self.word_logits(left[:, :-2] + right[:, 2:]).flatten(0, 1)
        return logits, words.masked_fill(words == END, PAD)


def fit(settings: RecurrentFiller, corpus: Corpus, context: Context) -> Artifact:
    torch.manual_seed(context.seed)
    sentences = SplitCorpus(corpus)
    vocabulary = sentences.vocabulary(settings.words)
    network = Network(settings, len(vocabulary))
    vectors = word_vectors(settings.vectors, vocabulary.words, settings.width)
    network.words.weight.data = 0.3 * vectors + 0.05 * torch.randn_like(vectors)
    network.styles.weight.data *= 0.2
    training = sentences.labelled("train", vocabulary.framed)
    dev = sentences.labelled("dev", vocabulary.framed, _DEV_SENTENCES_PER_STYLE)
    objective = Restoring(network.to(context.device), training, dev, settings.recipe)
    return pack(network, vocabulary, train(objective, settings.recipe, context))


class GapWords:
    def __init__(self, settings: RecurrentFiller, artifact: Artifact, context: Context) -> None:
        self.vocabulary, self.context = vocabulary_of(artifact), context
        self.network = restore(Network(settings, len(self.vocabulary)), artifact, context)

    def logits(
        self, sentences: Sequence[Words], gaps: Sequence[Sequence[Gap]], style: int
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """In blocks: logits for one word in each gap, and the one word that is there, or PAD."""
        device = self.context.device
        tokens = pad([self.vocabulary.framed(words) for words in sentences], device)
        left, right = self.network.sides(tokens, torch.full((len(tokens),), style, device=device))
        places = np.array([(row, *gap) for row, own in enumerate(gaps) for gap in own])
        for block in torch.from_numpy(places).to(device).split(_GAPS_AT_ONCE):
            rows, starts, ends = block.T
            replaced = torch.where(ends == starts + 1, tokens[rows, ends], PAD)
            yield self.network.word_logits(left[rows, starts] + right[rows, ends + 1]), replaced

    def fill(
        self, sentences: Sequence[Words], gaps: Sequence[Sequence[Gap]], style: int
    ) -> list[str]:
        with inference(self.context):
            blocks = self.logits(sentences, gaps, style)
            return [word for block in blocks for word in best_other_words(*block, self.vocabulary)]
