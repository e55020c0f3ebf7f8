"""Which of torch's kernels do the arithmetic. Each choice lasts only for its `with` block."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from harness.learning.packed_linear import has_packed_operators, onednn_linear

#: Below this many multiplications, calling oneDNN from Python costs more than it saves.
_SMALL_PRODUCT = 2**21


@contextmanager
def repeatable_cuda() -> Iterator[None]:
    """Float32 is float32 and not TF32, and sums are taken in a fixed order, so a seed repeats."""
    cudnn: Any = torch.backends.cudnn
    backends: list[Any] = [torch.backends.cuda.matmul, cudnn.conv, cudnn.rnn]
    precisions = [backend.fp32_precision for backend in backends]
    was_on = torch.are_deterministic_algorithms_enabled()
    only_warned = torch.is_deterministic_algorithms_warn_only_enabled()
    try:
        for backend in backends:
            backend.fp32_precision = "ieee"
        # A user's model may need an operator that has no such version.
        torch.use_deterministic_algorithms(True, warn_only=only_warned or not was_on)
        yield
    finally:
        torch.use_deterministic_algorithms(was_on, warn_only=only_warned)
        for backend, precision in zip(backends, precisions, strict=True):
            backend.fp32_precision = precision


@contextmanager
def onednn_products() -> Iterator[None]:
    """Large float32 products go to oneDNN, forward and backward. torch gives them to MKL, which
    reaches half the rate on AMD processors."""
    if not (torch.backends.mkl.is_available() and has_packed_operators()):
        yield
        return
    plain_mm, plain_addmm = (torch.library.get_kernel(f"aten::{n}", "CPU") for n in ("mm", "addmm"))

    def mm(keys: Any, left: Tensor, right: Tensor) -> Tensor:
        if not _is_large(left, right):
            return plain_mm.call_boxed(keys, left, right)
        # oneDNN copies a transposed left side, so the larger one goes on the right.
        if not left.is_contiguous() and left.numel() > right.numel():
            return onednn_linear(right.T, left).T.contiguous()
        return onednn_linear(left, right.T)

    def addmm(keys: Any, bias: Tensor, left: Tensor, right: Tensor, **scales: Any) -> Tensor:
        if scales or bias.shape != right.shape[1:] or not _is_large(left, right):
            return plain_addmm.call_boxed(keys, bias, left, right, **scales)
        return onednn_linear(left, right.T, bias)

    library = torch.library.Library("aten", "IMPL")
    try:
        with warnings.catch_warnings(action="ignore"):
            library.impl("mm", mm, "CPU", with_keyset=True, allow_override=True)
            library.impl("addmm", addmm, "CPU", with_keyset=True, allow_override=True)
        yield
    finally:
        library._destroy()


def _is_large(left: Tensor, right: Tensor) -> bool:
    return left.dtype == torch.float32 and left.numel() * right.size(1) >= _SMALL_PRODUCT
