"""The filler of the `cpu` preset: p(word | words to its left, words to its right, style).

Neither LSTM has read the gap, so one pass over a sentence trains on, or fills, all of its gaps.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from harness.core.corpus import Corpus
from harness.core.part import Artifact, Context
from harness.learning.batches import pad
from harness.learning.network import inference, pack, restore, vocabulary_of
from harness.learning.seeding import seeded
from harness.learning.sentences import SplitCorpus
from harness.learning.training import train
from harness.learning.vectors import word_vectors
from harness.learning.vocabulary import END, PAD, SPECIALS
from systems.crf_edit.choosing import best_other_words
from systems.editing import Gap, Words
from systems.editing.gaps import GapEncoder
from systems.editing.infilling import Infilling

if TYPE_CHECKING:
    from systems.crf_edit.parts import RecurrentFiller

_DEV_SENTENCES_PER_STYLE = 500
_GAPS_AT_ONCE = 512


class Network(GapEncoder):
    def __init__(self, settings: RecurrentFiller, words: int, styles: int) -> None:
        super().__init__(words, styles, settings.width, settings.dropout)
        self.word_bias = nn.Parameter(torch.zeros(words))

    def word_logits(self, states: Tensor) -> Tensor:
        return nn.functional.linear(states, self.words.weight, self.word_bias)

    def forward(
        self, rows: Sequence[Sequence[int]], styles: Sequence[float]
    ) -> tuple[Tensor, Tensor]:
        """Logits for every word of the framed rows, and the words, or PAD for none."""
        device = self.word_bias.device
        tokens = pad(rows, device)
        left, right = self.sides(tokens, torch.tensor(styles, device=device))
        words = tokens[:, 1:-1].flatten()
        logits = self.word_logits(self.head(left[:, :-2] + right[:, 2:])).flatten(0, 1)
        return logits, words.masked_fill(words == END, PAD)


@seeded
def fit(settings: RecurrentFiller, corpus: Corpus, context: Context) -> Artifact:
    sentences = SplitCorpus(corpus)
    vocabulary = sentences.vocabulary(settings.words)
    network = Network(settings, len(vocabulary), len(corpus.styles))
    network.start_from(word_vectors(settings.vectors, vocabulary.words, settings.width))
    training = sentences.labelled("train", vocabulary.framed)
    dev = sentences.labelled("dev", vocabulary.framed, _DEV_SENTENCES_PER_STYLE)
    objective = Infilling(network.to(context.device), training, dev, settings.recipe)
    return pack(network, vocabulary, train(objective, settings.recipe, context))


class GapWords:
    @seeded
    def __init__(self, settings: RecurrentFiller, artifact: Artifact, context: Context) -> None:
        self.vocabulary, self.context = vocabulary_of(artifact), context
        network = Network(settings, len(self.vocabulary), len(context.conventions.styles))
        self.network = restore(network, artifact, context)

    def fill(
        self, sentences: Sequence[Words], gaps: Sequence[Sequence[Gap]], style: int
    ) -> list[str]:
        device, network, fills = self.context.device, self.network, []
        tokens = pad([self.vocabulary.framed(words) for words in sentences], device)
        places = np.array([(row, *gap) for row, spans in enumerate(gaps) for gap in spans])
        with inference(self.context):
            left, right = network.sides(tokens, torch.full((len(tokens),), style, device=device))
            for block in torch.from_numpy(places).to(device).split(_GAPS_AT_ONCE):
                rows, starts, ends = block.T
                states = network.head(left[rows, starts] + right[rows, ends + 1])
                replaced = torch.where(ends == starts + 1, tokens[rows, ends], PAD)
                fills += self._best(states, replaced).tolist()
        return [self.vocabulary.words[word] for word in fills]

    def _best(self, states: Tensor, replaced: Tensor) -> Tensor:
        logits = self.network.word_logits(states)
        if logits.dtype == torch.float32:
            return best_other_words(logits, replaced, 1)[:, 0]
        # bfloat16 often rounds the two best logits to one value, so float32 decides between them.
        pairs = best_other_words(logits, replaced, 2)
        exact = (states[:, None] * self.network.words(pairs)).sum(2) + self.network.word_bias[pairs]
        exact.masked_fill_(pairs < len(SPECIALS), -torch.inf)  # There was no second choice.
        return pairs.gather(1, exact.argmax(1, keepdim=True))[:, 0]
