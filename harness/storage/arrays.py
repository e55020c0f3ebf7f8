"""Arrays as bytes, with no pickle."""

import io
from collections.abc import Mapping

import numpy as np

from harness.core.metric import Floats


def array_to_bytes(array: Floats) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def array_from_bytes(data: bytes) -> Floats:
    return np.load(io.BytesIO(data), allow_pickle=False)


def compressed(arrays: Mapping[str, Floats]) -> bytes:
    """As an `.npz` file in float32, which holds any count of words exactly."""
    buffer, single = (
        io.BytesIO(),
        {name: array.astype(np.float32) for name, array in arrays.items()},
    )
    np.savez_compressed(buffer, allow_pickle=False, **single)
    return buffer.getvalue()


def decompressed(data: bytes) -> dict[str, Floats]:
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return {name: array.astype(np.float64) for name, array in arrays.items()}
