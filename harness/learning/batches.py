"""Batches of similar length, so that little of the work is padding."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
import torch
from torch import Tensor

_BATCHES_PER_BUCKET = 32
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def training_batches(
    lengths: Sequence[int], size: int, seed: int, alternate: bool = False
) -> Iterator[list[int]]:
    """Indices without end. The order depends on the seed alone, so a resumed fit can replay it.

    With `alternate`, any few batches in a row span the lengths, as one random batch would.
    """
    sizes = np.asarray(lengths)
    bucket = size * _BATCHES_PER_BUCKET
    for epoch in count():
        random = np.random.default_rng([seed, epoch])
        order = random.permutation(len(sizes))
        order = order[np.lexsort((sizes[order], np.arange(len(order)) // bucket))]
        starts = np.arange(0, len(order), size)
        for start in _alternating(starts, random) if alternate else random.permutation(starts):
            yield order[start : start + size].tolist()


def _alternating(starts: np.ndarray, random: np.random.Generator) -> Iterator[int]:
    """Steps of the golden ratio go round a bucket's sorted batches as evenly as any can."""
    places = (random.random() + _GOLDEN_RATIO * np.arange(len(starts))) % 1
    for first in range(0, len(starts), _BATCHES_PER_BUCKET):
        bucket = slice(first, first + _BATCHES_PER_BUCKET)
        yield from starts[bucket][places[bucket].argsort().argsort()]


def inference_batches(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Every index once, shortest first, in batches of at most `tokens` with the padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def map_batches[Value](
    function: Callable[[list[Value]], Any],
    values: Sequence[Value],
    tokens: int = 2048,
    length: Callable[[Any], int] = len,
) -> list[Any]:
    """Apply a batched function to values of any length, and return results in their order."""
    results: list[Any] = [None] * len(values)
    for batch in inference_batches([length(value) + 1 for value in values], tokens):
        for index, result in zip(batch, function([values[i] for i in batch]), strict=True):
            results[index] = result
    return results


def pad(rows: Sequence[Sequence[int]], device: torch.device | str, value: int = 0) -> Tensor:
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    padded = np.full((len(rows), lengths.max()), value, np.int64)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = list(chain.from_iterable(rows))
    return torch.from_numpy(padded).to(device)
