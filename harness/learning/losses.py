"""The loss and accuracy of a network that predicts words."""

from dataclasses import dataclass
from math import exp
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from harness.learning.vocabulary import PAD


class _CrossEntropy(torch.autograd.Function):
    """The gradient is the softmax less 1 at each word, so it is made in the softmax's own memory.
    torch's takes three more passes over the logits, and autocast would widen them to float32."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, words: Tensor) -> Tensor:
        probabilities = logits.softmax(1, logits.dtype)
        ctx.save_for_backward(probabilities, words)
        of_words = probabilities.gather(1, words).float().clamp(min=torch.finfo().tiny)
        return -(of_words.log() * (words != PAD)).sum()

    @staticmethod
    def backward(ctx: Any, weight: Tensor) -> tuple[Tensor, None]:
        gradient, words = ctx.saved_tensors
        # In bfloat16, scatter would copy the whole tensor to float32 and back.
        gradient[torch.arange(len(words), device=words.device), words[:, 0]] -= 1
        return gradient.mul_((weight * (words != PAD)).to(gradient.dtype)), None


def total_nll(logits: Tensor, words: Tensor) -> Tensor:
    """Summed cross entropy, for one backward pass. Padding is left out."""
    return _CrossEntropy.apply(logits, words[:, None])


@dataclass
class TokenScores:
    """Running totals over batches of predicted tokens. Padding is left out."""

    nll: float = 0.0
    correct: int = 0
    count: int = 0

    def add(self, logits: Tensor, tokens: Tensor) -> None:
        self.nll += cross_entropy(logits, tokens, ignore_index=PAD, reduction="sum").item()
        self.correct += int((logits.argmax(1) == tokens)[tokens != PAD].sum())
        self.count += int((tokens != PAD).sum())

    @property
    def mean_nll(self) -> float:
        return self.nll / self.count

    @property
    def accuracy(self) -> float:
        return 100 * self.correct / self.count

    @property
    def perplexity(self) -> float:
        # The cap keeps a diverged network's figure finite.
        return exp(min(self.mean_nll, 50))
