"""Handing back memory that torch and glibc hold on to after it is freed."""

import ctypes
import gc
import sys
import time

import psutil

from harness.engine.hardware import BYTES_PER_ACTOR

#: Pages that are handed back must be faulted in again.
_SECONDS_BETWEEN_TRIMS = 5


class HeapWatch:
    """Tensors of many shapes leave holes in the heap: gigabytes over one long fit."""

    def __init__(self) -> None:
        self._trimmed_at = 0.0

    def trim_if_near_allowance(self) -> None:
        is_due = time.monotonic() - self._trimmed_at > _SECONDS_BETWEEN_TRIMS
        if is_due and psutil.Process().memory_info().rss > BYTES_PER_ACTOR * 2 // 3:
            _trim_heap()
            self._trimmed_at = time.monotonic()


def free_gpu_cache() -> None:
    """torch keeps the GPU memory that it has freed, and the actor beside this one may need it."""
    if (cuda := sys.modules.get("torch.cuda")) and cuda.is_initialized():
        cuda.empty_cache()


def free_memory() -> None:
    """Between components, since one's tensors seldom fit the blocks that another has freed."""
    gc.collect()
    free_gpu_cache()
    _trim_heap()


def _trim_heap() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
