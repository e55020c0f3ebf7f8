"""Greedy decoding, from a sentence's code or from a generated one.

It is always in float32: bfloat16 is no faster here, and would change one output in twelve.
"""

import json
from collections.abc import Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from harness.core.part import Artifact, Context
from harness.errors import HarnessError
from harness.learning.batches import map_batches, pad
from harness.learning.network import restore, vocabulary_of
from harness.learning.seeding import seeded
from harness.learning.vocabulary import END, START
from harness.text.render import render
from harness.text.words import split_words
from systems.arae.networks import NOISE_WIDTH, Networks

if TYPE_CHECKING:
    from systems.arae import Autoencoder

_EXTRA_WORDS = 10
_SAMPLE_WORDS = 40


class Decoder:
    @seeded
    def __init__(self, settings: Autoencoder, artifact: Artifact, context: Context) -> None:
        self.vocabulary = vocabulary_of(artifact)
        self.styles: list[str] = json.loads(artifact.files["styles.json"])
        networks = Networks(settings, len(self.vocabulary), len(self.styles))
        self.networks = restore(networks, artifact, context)
        self.context = context

    def transfer(self, texts: Sequence[str], target: str) -> list[str]:
        conventions = self.context.conventions

        def rewrite(rows: list[list[int]]) -> list[list[str]]:
            codes = self.networks.autoencoder.encode(pad(rows, self.context.device))
            return self._decode(codes, target, [len(row) + _EXTRA_WORDS for row in rows])

        rows = [[*self.vocabulary.encode(split_words(t, conventions.cased)), END] for t in texts]
        with torch.no_grad():
            outputs = map_batches(rewrite, rows)
        return [render(t, words, conventions) for t, words in zip(texts, outputs, strict=True)]

    def sample(self, count: int, style: str, seed: int) -> list[str]:
        noise = torch.randn(count, NOISE_WIDTH, generator=torch.Generator().manual_seed(seed))
        outputs = []
        with torch.no_grad():
            for batch in noise.to(self.context.device).split(256):
                codes = self.networks.generate(batch)
                outputs += self._decode(codes, style, [_SAMPLE_WORDS] * len(codes))
        return [render("", words, self.context.conventions) for words in outputs]

    def _decode(self, codes: Tensor, style: str, limits: list[int]) -> list[list[str]]:
        autoencoder = self.networks.autoencoder
        if style not in self.styles:
            raise HarnessError(f"ARAE cannot write {style} text: the task has none to train on.")
        decoder = self.styles.index(style)
        tokens = torch.full((len(codes), 1), START, device=codes.device)
        state = None
        for step in range(max(limits)):
            states, state = autoencoder.decode(codes, tokens[:, -1:], decoder, state)
            # The special tokens come first, END last among them. None may open a sentence.
            first_allowed = END if step else END + 1
            chosen = autoencoder.word_logits(states)[..., first_allowed:].argmax(2) + first_allowed
            tokens = torch.cat([tokens, chosen], 1)
            if (tokens == END).any(1).all():
                break
        return [
            [self.vocabulary.words[token] for token in takewhile(END.__ne__, row[:limit])]
            for row, limit in zip(tokens[:, 1:].tolist(), limits, strict=True)
        ]
