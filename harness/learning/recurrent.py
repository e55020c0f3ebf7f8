"""Layers for padded batches of sequences."""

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


class BidirectionalLstm(nn.Module):
    """Two separate LSTMs: packed sequences would leave the CPU's fused kernel unused."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(inputs, width, batch_first=True)
        self.leftward = nn.LSTM(inputs, width, batch_first=True)

    def forward(self, vectors: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """At each step, the states that have read up to it from the left and from the right."""
        from_left, _ = self.rightward(vectors)
        from_right, _ = self.leftward(reverse_each(vectors, lengths))
        return from_left, reverse_each(from_right, lengths)


class FusedCell(nn.Module):
    """A trained `LSTMCell` as an LSTM of one step, for which the CPU has a fused kernel."""

    def __init__(self, cell: nn.Module) -> None:
        super().__init__()
        weights = {f"{name}_l0": weight for name, weight in cell.state_dict().items()}
        self.lstm = nn.LSTM(weights["weight_ih_l0"].size(1), weights["weight_hh_l0"].size(1))
        self.lstm.load_state_dict(weights)

    def forward(self, inputs: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        _, (hidden, cell) = self.lstm(inputs[None], (state[0][None], state[1][None]))
        return hidden[0], cell[0]
