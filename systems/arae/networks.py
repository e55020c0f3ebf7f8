"""ARAE's networks. None uses batch norm, so every sample is scored alone."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from harness.learning.classification import logit_count
from harness.learning.recurrent import Lstm, reverse_each
from harness.learning.vocabulary import PAD

if TYPE_CHECKING:
    from systems.arae import Autoencoder

NOISE_WIDTH = 32
MLP_WIDTH = 128

LstmState = tuple[Tensor, Tensor]


def mlp(inputs: int, outputs: int, activation: nn.Module) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, MLP_WIDTH),
        activation,
        nn.Linear(MLP_WIDTH, MLP_WIDTH),
        activation,
        nn.Linear(MLP_WIDTH, outputs),
    )


def convolutions(channels: int, activation: nn.Module, keep_length: bool) -> nn.Sequential:
    """Three convolutions along a vector that is read as one channel."""
    edge, stride, middle_edge = (1, 1, 2) if keep_length else (0, 2, 1)
    return nn.Sequential(
        nn.Unflatten(1, (1, -1)),
        nn.Conv1d(1, channels, 3, padding=edge),
        activation,
        nn.Conv1d(channels, channels, 5, stride=stride, padding=middle_edge),
        activation,
        nn.Conv1d(channels, 1, 3, padding=edge),
        activation,
        nn.Flatten(),
    )


class ConvolutionalCritic(nn.Module):
    def __init__(self, code: int, channels: int, activation: nn.Module, joined: bool) -> None:
        super().__init__()
        self.joined = joined
        self.features = nn.Sequential(convolutions(channels, activation, joined), nn.Dropout(0.3))
        self.output = nn.Linear(2 * code if joined else (code - 5) // 2 - 1, 1)

    def forward(self, codes: Tensor) -> Tensor:
        features = self.features(codes)
        return self.output(torch.cat([features, codes], 1) if self.joined else features)


class RecurrentEncoder(nn.Module):
    def __init__(self, embedding: int, code: int) -> None:
        super().__init__()
        self.lstm = Lstm(embedding, code)

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        # Reading backwards leaves the first words freshest, which the decoder needs first.
        states, _ = self.lstm(reverse_each(vectors, lengths))
        return states[torch.arange(len(states)), lengths - 1]


class ConvolutionalEncoder(nn.Module):
    def __init__(self, embedding: int, code: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Conv1d(inputs, code, 3, padding=1) for inputs in (embedding, code, code)
        )

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        present = torch.arange(vectors.size(1), device=lengths.device) < lengths[:, None, None]
        states = vectors.transpose(1, 2)
        for layer in self.layers:
            states = layer(states * present).tanh()
        return states.masked_fill(~present, -1).amax(2)


class TextAutoencoder(nn.Module):
    """One encoder, a decoder per style, and one output layer."""

    def __init__(self, settings: Autoencoder, words: int, styles: int) -> None:
        super().__init__()
        embedding, code, hidden = settings.embedding, settings.code, settings.hidden
        self.embedding = nn.Embedding(words, embedding)
        encoder = RecurrentEncoder if settings.encoder == "lstm" else ConvolutionalEncoder
        self.encoder = encoder(embedding, code)
        self.decoders = nn.ModuleList(Lstm(embedding + code, hidden) for _ in range(styles))
        # From the same first weights, the decoders learn to read the code in the same way.
        for decoder in self.decoders[1:]:
            decoder.load_state_dict(self.decoders[0].state_dict())
        self.projection = nn.Linear(hidden, embedding)
        self.word_bias = nn.Parameter(torch.zeros(words))

    def encode(self, tokens: Tensor) -> Tensor:
        return normalize(self.encoder(self.embedding(tokens), (tokens != PAD).sum(1)).float())

    def decode(
        self, codes: Tensor, previous: Tensor, style: int, state: LstmState | None = None
    ) -> tuple[Tensor, LstmState]:
        repeated = at_unit_variance(codes)[:, None].expand(-1, previous.size(1), -1)
        return self.decoders[style](torch.cat([self.embedding(previous), repeated], 2), state)

    def word_logits(self, states: Tensor) -> Tensor:
        return nn.functional.linear(self.projection(states), self.embedding.weight, self.word_bias)


def at_unit_variance(codes: Tensor) -> Tensor:
    """A unit-length code has entries far smaller than a layer's initial weights expect."""
    return codes * codes.size(1) ** 0.5


class Networks(nn.Module):
    def __init__(self, settings: Autoencoder, words: int, styles: int) -> None:
        super().__init__()
        self.autoencoder = TextAutoencoder(settings, words, styles)
        self.classifier = mlp(settings.code, logit_count(styles), nn.ReLU())
        self.recent: Tensor = nn.Buffer(
            torch.zeros(styles, settings.classifier_memory, settings.code)
        )
        self.stored: Tensor = nn.Buffer(torch.tensor(0))
        self.generator = mlp(NOISE_WIDTH, settings.code, nn.ReLU())
        if settings.generator == "cnn":
            self.generator.append(convolutions(settings.channels, nn.ReLU(), True)[:-2])
            self.generator.append(nn.Flatten())
        activation = nn.GELU() if settings.activation == "gelu" else nn.LeakyReLU(0.2)
        self.critic: nn.Module = mlp(settings.code, 1, activation)
        if settings.critic.startswith("cnn"):
            joined = settings.critic == "cnn-fc"
            self.critic = ConvolutionalCritic(settings.code, settings.channels, activation, joined)

    def store_codes(self, codes: Tensor) -> None:
        """Keep a batch's codes, which come style by style, in the classifier's replay buffer."""
        fresh = codes.view(len(self.recent), -1, codes.size(1))
        self.recent = torch.cat([fresh, self.recent], 1)[:, : self.recent.size(1)]
        self.stored = (self.stored + fresh.size(1)).clamp(max=self.recent.size(1))

    def sample_codes(self, per_style: int) -> tuple[Tensor, Tensor]:
        """Some recent codes, and their styles."""
        chosen = self.recent[:, torch.randperm(int(self.stored))[:per_style]]
        styles = torch.arange(len(chosen), device=chosen.device).repeat_interleave(chosen.size(1))
        return chosen.flatten(0, 1), styles

    def generate(self, noise: Tensor) -> Tensor:
        return normalize(self.generator(noise).float())

    def style_logits(self, codes: Tensor) -> Tensor:
        return self.classifier(at_unit_variance(codes)).squeeze(1).float()

    def critic_scores(self, codes: Tensor) -> Tensor:
        return self.critic(at_unit_variance(codes)).squeeze(1).float()
