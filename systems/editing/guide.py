"""The guide. Its features are summed, so an edit is scored from the few features it changes."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from harness.core.corpus import Corpus
from harness.core.metric import Floats
from harness.core.part import Artifact, Context
from harness.learning.batches import pad
from harness.learning.classification import Classification, log_odds_of, logit_count
from harness.learning.network import pack, vocabulary_of, weights_of, with_weights
from harness.learning.seeding import seeded
from harness.learning.sentences import SplitCorpus
from harness.learning.training import train
from harness.learning.vectors import word_vectors
from harness.learning.vocabulary import PAD

if TYPE_CHECKING:
    from systems.editing import Guide, Splice, Words

_BIGRAM_MULTIPLIER = 1_000_003


class Network(nn.Module):
    def __init__(self, settings: Guide, words: int, features: int, styles: int) -> None:
        super().__init__()
        self.words, self.bigrams = words, settings.bigrams
        self.outputs = logit_count(styles)
        # With no hidden layer to combine them, each logit needs features of its own.
        self.copies = 1 if settings.layers else self.outputs
        self.table = nn.Parameter(torch.zeros(words + settings.bigrams, features * self.copies))
        widths = [features] + [settings.width] * settings.layers
        hidden = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.Tanh())]
        self.mlp = nn.Sequential(*hidden, nn.Linear(widths[-1], self.outputs)) if hidden else None

    def pool(self, tokens: Tensor) -> Tensor:
        """The summed features of zero-padded rows."""
        present = tokens != PAD
        if self.bigrams:
            pairs = (tokens[:, :-1] * _BIGRAM_MULTIPLIER + tokens[:, 1:]) % self.bigrams
            tokens = torch.cat([tokens, self.words + pairs], 1)
            present = torch.cat([present, present[:, 1:]], 1)
        weights = present.to(self.table.dtype)
        return nn.functional.embedding_bag(
            tokens, self.table, mode="sum", per_sample_weights=weights
        )

    def head(self, sums: Tensor, lengths: Tensor) -> Tensor:
        if self.mlp:
            return self.mlp(sums / lengths[:, None]).squeeze(1)
        return sums.unflatten(1, (self.outputs, -1)).sum(2).squeeze(1)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.head(self.pool(tokens), (tokens != PAD).sum(1))


@seeded
def fit(settings: Guide, corpus: Corpus, context: Context) -> Artifact:
    sentences = SplitCorpus(corpus)
    vocabulary = sentences.vocabulary(settings.words, min_count=2)
    vectors = torch.zeros(len(vocabulary), 1)
    if settings.vectors:
        vectors = word_vectors(settings.vectors, vocabulary.words)
    network = Network(settings, len(vocabulary), vectors.size(1), len(corpus.styles))
    network.table.data[: len(vocabulary)] = vectors.repeat(1, network.copies)
    training, dev = (sentences.labelled(split, vocabulary.framed) for split in ("train", "dev"))
    objective = Classification(network, training, dev, settings.recipe, context.device)
    return pack(network, vocabulary, train(objective, settings.recipe, context))


class StyleClassifier:
    """Log-odds of a style. It always runs in float32, since the search compares small changes."""

    @seeded
    def __init__(self, settings: Guide, artifact: Artifact, context: Context) -> None:
        self.vocabulary, self.device = vocabulary_of(artifact), context.device
        weights, styles = weights_of(artifact), len(context.conventions.styles)
        features = weights["table"].size(1) // (1 if settings.layers else logit_count(styles))
        network = Network(settings, len(self.vocabulary), features, styles)
        self.network = with_weights(network, weights, context)

    @torch.no_grad()
    def log_odds(self, sentences: Sequence[Words], style: int) -> Floats:
        rows = [self.vocabulary.framed(words) for words in sentences]
        return log_odds_of(self.network(pad(rows, self.device)).double(), style).cpu().numpy()

    @torch.no_grad()
    def log_odds_after(
        self, sentences: Sequence[Words], splices: Sequence[Sequence[Splice]], style: int
    ) -> Floats:
        """The log-odds after each splice of each sentence in turn."""
        encode, pool = self.vocabulary.encode, self.network.pool
        rows = [self.vocabulary.framed(words) for words in sentences]
        # With a neighbour on each side, a window holds every bigram that the splice touches.
        old, new = [], []
        for row, edits in zip(rows, splices, strict=True):
            old += [row[start : end + 2] for start, end, _ in edits]
            new += [[row[start], *encode(words), row[end + 1]] for start, end, words in edits]
        whole, removed, added = (pad(part, self.device) for part in (rows, old, new))
        parents = torch.from_numpy(np.repeat(range(len(rows)), list(map(len, splices))))
        sums = pool(whole)[parents] - pool(removed) + pool(added)
        length, lost, gained = ((part != PAD).sum(1) for part in (whole, removed, added))
        logits = self.network.head(sums, length[parents] - lost + gained)
        return log_odds_of(logits.double(), style).cpu().numpy()
