"""A linear layer for inference, on oneDNN's kernels where torch has them."""

import torch
from torch import Tensor
from torch.nn.functional import linear


def has_packed_operators() -> bool:
    names = "_reorder_linear_weight", "_linear_pointwise"
    return all(hasattr(torch.ops.mkldnn, name) for name in names)


def onednn_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class PackedLinear:
    """A fixed layer, laid out once for oneDNN as torch's compiler would. On AMD processors that
    is twice as fast as MKL. The two operators are private, so a torch without them gets `linear`.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None = None, usual_rows: int = 128) -> None:
        self.packed = weight.is_cpu and has_packed_operators()
        self.weight = (
            torch.ops.mkldnn._reorder_linear_weight(weight, usual_rows) if self.packed else weight
        )
        self.bias = bias

    def __call__(self, inputs: Tensor) -> Tensor:
        if self.packed:
            return onednn_linear(inputs, self.weight, self.bias)
        return linear(inputs, self.weight, self.bias)
