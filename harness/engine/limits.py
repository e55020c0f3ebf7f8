"""The cores and memory that this process may use. A container or a batch job has less than its
host, and the usual calls report the host's."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_CGROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> float:
    version_1 = _numbers("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    quotas = [quota / period for quota, period in (*version_1, *_numbers("", "cpu.max"))]
    return min([os.process_cpu_count() or 1, *quotas])


def usable_memory() -> int:
    limits = (*_numbers("memory", "memory.limit_in_bytes"), *_numbers("", "memory.max"))
    return min([psutil.virtual_memory().total, *(limit for (limit,) in limits)])


def _numbers(controller: str, *files: str) -> Iterator[list[int]]:
    """What the files hold, in each cgroup that sets a limit. No limit is written -1 or max."""
    for folder in _cgroups(controller):
        with suppress(OSError):
            words = [word for name in files for word in (folder / name).read_text().split()]
            if words and all(word.isdecimal() for word in words):
                yield list(map(int, words))


def _cgroups(controller: str) -> Iterator[Path]:
    """Ours and those above it, whose limits also bind. In version 2 the controller is ""."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                ours = Path(path.lstrip("/"))
                yield from (_CGROUPS / controller / group for group in (ours, *ours.parents))
