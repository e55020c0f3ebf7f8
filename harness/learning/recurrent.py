"""Layers for padded batches of sequences."""

from typing import Any

import torch
from torch import Tensor, nn


def reverse_each(sequences: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each row's first `length` steps, and leave its padding behind them."""
    steps = torch.arange(sequences.size(1), device=sequences.device)
    mirrored = lengths[:, None] - 1 - steps
    rows = torch.arange(len(sequences), device=sequences.device)[:, None]
    return sequences[rows, torch.where(mirrored >= 0, mirrored, steps)]


class SequenceDropout(nn.Dropout):
    """One mask for all steps of a sequence (Gal and Ghahramani 2016), and so few random numbers."""

    def forward(self, input: Tensor) -> Tensor:
        return input * super().forward(torch.ones_like(input[:, :1])) if self.training else input


class Lstm(nn.LSTM):
    """A batch-first LSTM that is safe under autocast on any device."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width, batch_first=True)

    def forward(self, input: Any, hx: Any = None) -> Any:
        if input.is_cuda:
            # Autocast runs cuDNN's LSTM in float16, where small gradients vanish unless scaled.
            with torch.autocast("cuda", enabled=False):
                return super().forward(input.float(), hx and tuple(part.float() for part in hx))
        # torch chooses a kernel by the input's type, before autocast changes that type. Given
        # float32 it chooses oneDNN, which has no bfloat16 LSTM for AVX2 processors.
        if torch.is_autocast_enabled("cpu"):
            input = input.to(torch.get_autocast_dtype("cpu"))
        return super().forward(input, hx)


class BidirectionalLstm(nn.Module):
    """Two separate LSTMs: packed sequences would leave the CPU's fused kernel unused."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.rightward = Lstm(inputs, width)
        self.leftward = Lstm(inputs, width)

    def forward(self, vectors: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """At each step, the states that have read up to it from the left and from the right."""
        from_left, _ = self.rightward(vectors)
        from_right, _ = self.leftward(reverse_each(vectors, lengths))
        return from_left, reverse_each(from_right, lengths)
