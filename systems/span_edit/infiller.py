"""p(fill | words to the left, words to the right, style), where a fill has no, one or two words.

It cannot see how wide a gap was. So the difference of two fills' logits estimates the log ratio of
the two whole sentences' probabilities, for an insertion or a deletion as for a substitution.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from harness.core.corpus import Corpus
from harness.core.part import Artifact, Context
from harness.learning.batches import pad
from harness.learning.network import pack, weights_of, with_weights
from harness.learning.seeding import seeded
from harness.learning.training import train
from harness.learning.vectors import word_vectors
from harness.learning.vocabulary import END, PAD, START, UNKNOWN
from systems.editing.gaps import GapEncoder
from systems.editing.infilling import Infilling
from systems.span_edit.lexicon import Fill, Lexicon

if TYPE_CHECKING:
    from systems.span_edit.parts import Infiller

#: The empty fill takes the index of a token that no gap holds.
NOTHING = START
#: Every so many empty gaps are trained on. There are as many as words, and they teach little.
_EMPTY_STRIDE = 5
#: Gaps are padded to a multiple of this, since each new shape costs the CPU a compiled kernel.
_GAP_BLOCK = 128
_DEV_SENTENCES_PER_STYLE = 500


class InfillerNetwork(nn.Module):
    """Its fills are the vocabulary's first `written` words, and then the phrases."""

    def __init__(self, settings: Infiller, words: int, phrases: Tensor) -> None:
        super().__init__()
        self.encoder = GapEncoder(words, styles=2, width=settings.width, dropout=0.1)
        self.written = min(words, settings.words)
        self.phrases: Tensor = nn.Buffer(phrases)
        self.phrase_vectors = nn.Parameter(torch.zeros(len(phrases), settings.width))
        self.bias = nn.Parameter(torch.zeros(self.written + len(phrases)))

    def fills(self) -> list[Fill]:
        return [*zip(range(self.written)), *map(tuple, self.phrases.tolist())]

    def table(self) -> Tensor:
        """Each fill's output vector."""
        words = self.encoder.words
        return torch.cat(
            [words.weight[: self.written], words(self.phrases).mean(1) + self.phrase_vectors]
        )

    def as_fills(self, tokens: Tensor) -> Tensor:
        return torch.where(tokens < self.written, tokens, UNKNOWN)

    def forward(
        self, rows: Sequence[Sequence[int]], styles: Sequence[float]
    ) -> tuple[Tensor, Tensor]:
        """Logits for gaps of the framed rows, and their fills, or PAD for none."""
        tokens = pad(rows, self.bias.device)
        left, right = self.encoder.sides(tokens, tokens.new_tensor(styles))
        places = torch.arange(tokens.numel(), device=tokens.device).view_as(tokens)
        empty = (tokens != PAD) & ((places + tokens.sum()) % _EMPTY_STRIDE == 0)
        by_width = [
            NOTHING * empty[:, 1:],
            self.as_fills(tokens.masked_fill(tokens == END, PAD))[:, 1:-1],
            self._phrases_in(tokens[:, 1:-1]),
        ]
        gaps = torch.cat(
            [
                (left[:, : -1 - width] + right[:, 1 + width :])[fills != PAD]
                for width, fills in enumerate(by_width)
            ]
        )
        wanted = torch.cat([fills[fills != PAD] for fills in by_width])
        spare = -len(wanted) % _GAP_BLOCK
        states = self.encoder.head(functional.pad(gaps, (0, 0, 0, spare)))
        return functional.linear(states, self.table(), self.bias), functional.pad(
            wanted, (0, spare)
        )

    def _phrases_in(self, tokens: Tensor) -> Tensor:
        """The fill that each token makes with the next, or PAD."""
        size = self.encoder.words.num_embeddings
        pairs = tokens[:, :-1] * size + tokens[:, 1:]
        known = self.phrases[:, 0] * size + self.phrases[:, 1]
        return torch.isin(pairs, known) * (self.written + torch.searchsorted(known, pairs))


@seeded
def fit(settings: Infiller, corpus: Corpus, context: Context) -> Artifact:
    lexicon = Lexicon(corpus)
    phrases = torch.tensor(sorted(lexicon.phrases(settings.phrases)), dtype=torch.int64).view(-1, 2)
    network = InfillerNetwork(settings, len(lexicon.vocabulary), phrases)
    vectors = word_vectors(settings.vectors, lexicon.vocabulary.words, settings.width)
    network.encoder.start_from(vectors)
    dev = lexicon.labelled("dev", _DEV_SENTENCES_PER_STYLE)
    objective = Infilling(network.to(context.device), lexicon.train, dev, settings.recipe)
    return pack(network, None, train(objective, settings.recipe, context))


@seeded
def load(settings: Infiller, artifact: Artifact, context: Context) -> InfillerNetwork:
    weights = weights_of(artifact)
    network = InfillerNetwork(settings, len(weights["encoder.words.weight"]), weights["phrases"])
    return with_weights(network, weights, context).requires_grad_(False)
