"""A bidirectional LSTM encoder, and an LSTM decoder with multiplicative attention and input
feeding (Luong et al. 2015)."""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor, nn

from harness.learning.batches import pad
from harness.learning.recurrent import BidirectionalLstm, SequenceDropout
from harness.learning.vocabulary import END, PAD, SPECIALS, Vocabulary
from systems.seq2seq.characters import CharacterEmbedding, Speller

if TYPE_CHECKING:
    from systems.seq2seq import EncoderDecoder

Sentences = Sequence[Sequence[str]]
END_WORD = SPECIALS[END]


class Memory(NamedTuple):
    """What the decoder attends to: `(sentences, source words, ...)`."""

    keys: Tensor
    values: Tensor
    padding: Tensor

    def attention(self, hidden: Tensor) -> Tensor:
        scores = hidden @ self.keys.transpose(1, 2)
        return scores.masked_fill(self.padding, -torch.inf).softmax(2)


class State(NamedTuple):
    """The decoder between steps: `(sentences, hypotheses, width)`."""

    hidden: Tensor
    cell: Tensor
    attentional: Tensor


class Network(nn.Module):
    def __init__(self, settings: EncoderDecoder, vocabulary: Vocabulary, styles: int) -> None:
        super().__init__()
        width = settings.width
        self.vocabulary = vocabulary
        #: The output layer, and at word level the input embedding too.
        self.words = nn.Embedding(len(vocabulary), width)
        self.word_bias = nn.Parameter(torch.zeros(len(vocabulary)))
        self.styles = nn.Embedding(styles, width)
        self.encoder = BidirectionalLstm(width, width)
        self.bridge = nn.Linear(2 * width, width)
        self.keys = nn.Linear(2 * width, width, bias=False)
        self.values = nn.Linear(2 * width, width, bias=False)
        self.decoder = nn.LSTMCell(2 * width, width)
        self.combine = nn.Linear(width, width)
        self.dropout = SequenceDropout(settings.dropout)
        alphabet = Vocabulary.of(vocabulary.words[len(SPECIALS) :], 500)
        self.characters = CharacterEmbedding(alphabet, width) if settings.characters else None
        self.speller = Speller(alphabet, width) if settings.characters else None

    @property
    def device(self) -> torch.device:
        return self.word_bias.device

    def tokens(self, sentences: Sentences) -> Tensor:
        return pad([self.vocabulary.encode(words) for words in sentences], self.device)

    def embed(self, sentences: Sentences) -> Tensor:
        if self.characters is None:
            return self.words(self.tokens(sentences))
        distinct = Vocabulary(list(dict.fromkeys(chain.from_iterable(sentences))))
        positions = pad([distinct.encode(words) for words in sentences], self.device)
        return nn.functional.embedding(positions, 0.5 * self.characters(distinct.words))

    def encode(self, sources: Sentences, styles: Tensor) -> tuple[Memory, State]:
        """Read `sources`, each to be rewritten in its style of `styles`."""
        sources = [[*words, END_WORD] for words in sources]
        vectors, padding = self.embed(sources), self.tokens(sources) == PAD
        lengths = (~padding).sum(1)
        from_left, from_right = self.encoder(vectors + self.styles(styles)[:, None], lengths)
        states = self.dropout(torch.cat([from_left, from_right], 2))
        ends = torch.cat([from_left[torch.arange(len(lengths)), lengths - 1], from_right[:, 0]], 1)
        cell = self.bridge(ends)[:, None]
        # Values carry the word's own vector, so that copying it is easy to learn from few pairs.
        values = self.values(states)
        values = values + vectors.to(values.dtype)
        memory = Memory(self.keys(states), values, padding[:, None])
        return memory, State(cell.tanh(), cell, torch.zeros_like(cell))

    def step(self, previous: Tensor, memory: Memory, state: State) -> tuple[State, Tensor]:
        """The next state and the attention, given the previous word's and the style's vectors."""
        shape = state.hidden.shape
        inputs = torch.cat([previous.to(state.attentional.dtype), state.attentional], 2)
        recurrent = state.hidden.flatten(0, 1), state.cell.flatten(0, 1)
        hidden, cell = (t.view(shape) for t in self.decoder(inputs.flatten(0, 1), recurrent))
        attention = memory.attention(hidden)
        attentional = (self.combine(hidden) + attention @ memory.values).tanh()
        return State(hidden, cell, attentional), attention

    def forward(
        self, sources: Sentences, targets: Sentences, styles: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Attentional states and attention before each target word, and before the end."""
        memory, state = self.encode(sources, styles)
        previous = self.embed([[END_WORD, *words] for words in targets])
        states, attentions = [], []
        for vectors in (previous + self.styles(styles)[:, None]).split(1, dim=1):
            state, attention = self.step(vectors, memory, state)
            states.append(state.attentional)
            attentions.append(attention)
        return self.dropout(torch.cat(states, 1)), torch.cat(attentions, 1)

    def output_layer(self) -> tuple[Tensor, Tensor]:
        return 0.4 * self.words.weight, self.word_bias

    def word_logits(self, states: Tensor) -> Tensor:
        return nn.functional.linear(states, *self.output_layer())
