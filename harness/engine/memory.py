"""Handing back memory that torch and glibc hold on to after it is freed."""

import ctypes
import gc
import sys
import time

import psutil

from harness.engine.hardware import BYTES_PER_ACTOR
from harness.engine.limits import usable_cores, usable_memory

_SECONDS_BETWEEN_TRIMS = 5


class HeapWatch:
    """Tensors of many shapes leave holes in the heap, a gigabyte or more over one long fit.

    Handing them back can cost a tenth of the fit's time, so it waits until memory is short.
    """

    def __init__(self, allowance: float) -> None:
        self._allowance, self._trimmed_at = allowance, 0.0

    def trim_if_near_allowance(self) -> None:
        is_due = time.monotonic() - self._trimmed_at > _SECONDS_BETWEEN_TRIMS
        if is_due and psutil.Process().memory_info().rss > self._allowance * 2 / 3:
            _trim_heap()
            self._trimmed_at = time.monotonic()


def memory_share(cores: int) -> float:
    """The bytes of this machine that fall to so many of its cores."""
    return max(BYTES_PER_ACTOR, usable_memory() * cores / usable_cores())


def free_gpu_cache() -> None:
    """torch keeps the GPU memory that it has freed, and the actor beside this one may need it."""
    if (cuda := sys.modules.get("torch.cuda")) and cuda.is_initialized():
        cuda.empty_cache()


def free_memory() -> None:
    """Between components, since one's tensors seldom fit the blocks that another has freed."""
    gc.collect()
    # What is left is mostly the libraries, and sweeping them again would take longer than a load.
    gc.freeze()
    free_gpu_cache()
    _trim_heap()


def _trim_heap() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
