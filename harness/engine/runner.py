"""Runs jobs in this process, holding one loaded system, metric or part at a time."""

import os
import platform
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from harness.core.contracts import ContractError
from harness.core.part import Artifact, Context, Part
from harness.engine.hardware import processor_name
from harness.engine.jobs import Job, Setup, encodings_from
from harness.engine.memory import HeapWatch, free_gpu_cache, free_memory, memory_share
from harness.errors import HarnessError
from harness.storage.store import Entry

#: A name and a value. The last of a job is `done`, `failed` (perhaps on one sentence) or `broken`.
Event = tuple[str, Any]

_SECONDS_BETWEEN_REPORTS = 0.5


class Runner:
    def __init__(self, cores: int, has_gpu: bool) -> None:
        self.cores, self.has_gpu = cores, has_gpu
        self._held: tuple[str, Context, Any] | None = None
        self._heap = HeapWatch(memory_share(cores))

    def run(
        self,
        job: Job,
        artifact: Callable[[str], Artifact],
        checkpoint: Entry | None,
        encodings: Entry | None,
        emit: Callable[[Event], None],
    ) -> Event:
        """Emits `timed`, `started`, `progress` and `checkpoint`, and returns the last event."""
        reported_at = 0.0

        def report(done: float) -> None:
            nonlocal reported_at
            if time.monotonic() - reported_at > _SECONDS_BETWEEN_REPORTS:
                reported_at = time.monotonic()
                self._heap.trim_if_near_allowance()
                emit(("progress", done))

        try:
            context, loaded = self._hold(job.setup, artifact, emit)
        except (Exception, SystemExit) as error:
            return "broken", explained(error)
        context.progress = report
        context.timed = lambda is_timed: emit(("timed", is_timed))
        context.encodings.update(encodings_from(encodings) if encodings else {})
        emit(("started", None))
        try:
            with kernels_for(context.device == "cuda"):
                entry = job.run(
                    context, loaded, checkpoint, lambda kept: emit(("checkpoint", kept))
                )
            free_gpu_cache()
        except (Exception, SystemExit) as error:
            return "broken" if isinstance(error, ContractError) else "failed", explained(error)
        entry.info["ran_on"] = self._describe(context.device)
        return "done", entry

    def holds(self, setup: Setup) -> bool:
        return self._held is not None and self._held[0] == setup.key

    def _hold(
        self, setup: Setup, artifact: Callable[[str], Artifact], emit: Callable[[Event], None]
    ) -> tuple[Context, Any]:
        if self._held is None or not self.holds(setup):
            if self._held:
                self._held = None
                free_memory()
            component: Any = setup.component
            context = setup.context(artifact, self._device() if component.needs.gpu else "cpu")
            context.timed = lambda is_timed: emit(("timed", is_timed))
            with kernels_for(context.device == "cuda"):
                loaded = component if isinstance(component, Part) else component.load(context)
            self._held = setup.key, context, loaded
        return self._held[1:]

    def _device(self) -> str:
        if not self.has_gpu:
            return "cpu"
        import torch

        if not torch.cuda.is_available():
            raise HarnessError(
                f"torch cannot use the GPU of {platform.node()}. `harness doctor` says why."
            )
        return "cuda"

    def _describe(self, device: str) -> str:
        if device == "cuda":
            return sys.modules["torch"].cuda.get_device_name()
        return f"{processor_name()}, {self.cores} core{'s' * (self.cores > 1)} an actor"


def kernels_for(gpu: bool) -> AbstractContextManager[None]:
    if not gpu:
        return nullcontext()
    from harness.learning.kernels import repeatable_cuda

    return repeatable_cuda()


def explained(error: BaseException) -> str:
    """An error of a system or metric, as one line that says where it arose."""
    if isinstance(error, ContractError | HarnessError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"{type(error).__name__}: {error} ({os.path.basename(place.filename)}, line {place.lineno})"
    )
