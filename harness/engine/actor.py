"""The Ray actor. It runs jobs on the resources that it was given, and streams their events."""

import gc
import os
import pickle
import queue
import random
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
import psutil
import ray

from harness.core.part import Artifact
from harness.engine.jobs import CheckReads, Job, artifact_from
from harness.engine.live_objects import restore_module_data
from harness.engine.reads import ReadLog
from harness.engine.runner import Event, Runner, explained
from harness.engine.startup import DriverEnvironment
from harness.storage.store import Entry


class Actor:
    def __init__(self, cpus: int, uses_gpu: bool, driver: DriverEnvironment | None) -> None:
        """Without `uses_gpu`, the user has been told that the work runs on the CPU."""
        if driver:
            os.environ["HOME"] = driver.home
            os.chdir(driver.folder)
            sys.path += [entry for entry in driver.import_path if entry not in sys.path]
        # Ray leaves every GPU visible to an actor that has none, and its launcher sets one thread.
        gpus = os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(map(str, ray.get_gpu_ids()))
        os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(cpus)
        # Importing torch and transformers would set off a second's worth of collections.
        gc.set_threshold(10_000)
        self.runner, self.thread = Runner(cpus, uses_gpu and bool(gpus)), ThreadPoolExecutor(1)

    def node(self) -> str:
        return ray.get_runtime_context().get_node_id()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(*arguments)

    def run(
        self,
        job: Job | bytes,
        parts: dict[str, Any],
        checkpoint: Entry | None,
        encodings: Entry | None,
    ) -> Iterator[Event]:
        """A user's job comes pickled. `parts` holds object references, fetched only if used."""
        events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        run: Callable[..., Event] = self._run_users if isinstance(job, bytes) else self._run
        work = self.thread.submit(run, job, parts, checkpoint, encodings, events.put)
        work.add_done_callback(lambda _: events.put(None))
        while event := events.get():
            yield event
        yield "memory", psutil.Process().memory_info().rss
        yield work.result()

    @cached_property
    def _read_log(self) -> ReadLog:
        return ReadLog()

    def _run(
        self,
        job: Job,
        parts: dict[str, Any],
        checkpoint: Entry | None,
        encodings: Entry | None,
        emit: Callable[[Event], None],
    ) -> Event:
        if not self.runner.holds(job.setup):
            random.seed(job.setup.seed)
            np.random.seed(job.setup.seed)
        return self.runner.run(
            job, lambda key: artifact_from(ray.get(parts[key])), checkpoint, encodings, emit
        )

    def _run_users(self, pickled: bytes, *arguments: Any) -> Event:
        # The log comes first, since unpickling imports the user's modules.
        log = self._read_log
        try:
            job = pickle.loads(pickled)
            if isinstance(job, CheckReads):
                return "done", job.run(job.setup.context(lambda key: Artifact()), log)
            if not self.runner.holds(job.setup):
                restore_module_data(job.setup.module_data)
        except (Exception, SystemExit) as error:
            return "broken", f"it could not be loaded on an actor: {explained(error)}"
        name, value = self._run(job, *arguments)
        if name == "done":
            value.info["reads"], value.info["written"] = log.news()
        return name, value
