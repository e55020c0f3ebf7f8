"""Running one job on an actor, and again on another if that one is lost."""

import asyncio
import re
from collections.abc import Callable
from typing import Any

import cloudpickle
import ray
from cachetools import LRUCache

from harness.console.progress import Progress
from harness.engine.cluster import Cluster
from harness.engine.errors import DEFAULT_TIMEOUT, JobError, ShardError, result_of
from harness.engine.jobs import CheckReads, EncodeShard, Fit, Job, ScoreShard
from harness.engine.model_files import ModelSender, relocated
from harness.engine.placement import Placement, Worker
from harness.storage.store import Entry, Store

_ATTEMPTS = 3
#: Importing a model's libraries takes a while, however short --timeout is.
_SECONDS_TO_LOAD = 30
_ENCODED_SHARDS_KEPT = 8
#: After most such errors, every later CUDA call of the process fails too.
_CUDA_ERROR = re.compile(r"CUDA|CUBLAS|CUDNN|AcceleratorError", re.IGNORECASE)


class Pool:
    def __init__(
        self, cluster: Cluster, store: Store, progress: Progress, actors: int | None, timeout: float
    ) -> None:
        # This may wait for a node, or refuse the cluster.
        cluster.hardware()
        self._models = None if cluster.is_local else ModelSender(progress)
        self.placement = Placement(cluster, progress, actors, max(timeout, DEFAULT_TIMEOUT))
        self.store, self.progress, self.timeout = store, progress, timeout
        self.checkpoints = store.cache("checkpoints")
        #: A part enters the object store once, and Ray copies it to each node once.
        self._parts: dict[str, Any] = {}
        self._encodings: LRUCache[str, Any] = LRUCache(_ENCODED_SHARDS_KEPT)

    def close(self) -> None:
        self._parts.clear()
        self._encodings.clear()
        self.placement.close()

    async def run(self, job: Job, on_progress: Callable[[float], None]) -> Entry:
        losses = 0
        while True:
            worker = await self.placement.acquire(job)
            try:
                return await self._attempt(job, worker, on_progress)
            except ray.exceptions.RayTaskError as error:
                raise JobError(f"it could not be sent to an actor: {error.cause}") from error
            except ray.exceptions.RayError as error:
                self.placement.discard(worker)
                reason = str(error).strip().splitlines()[0]
                if (losses := losses + 1) == _ATTEMPTS:
                    raise ShardError(f"its actor died {losses} times: {reason}") from error
                self.progress.say(f"{job.setup.label}: lost an actor; trying again.")
            except asyncio.CancelledError:
                # It would go on with this job, and the next would wait behind it.
                self.placement.discard(worker)
                raise
            finally:
                self.placement.release(worker)

    async def _attempt(
        self, job: Job, worker: Worker, on_progress: Callable[[float], None]
    ) -> Entry:
        if self._models and not isinstance(job, CheckReads):
            job = relocated(job, await self._models.send(job.setup, worker.actor, worker.node))
        needed = () if isinstance(job, CheckReads) else job.setup.part_keys.values()
        parts = {key: self._reference(key) for key in needed}
        saved = self.checkpoints.get(job.key) if isinstance(job, Fit) else None
        if saved:
            self.progress.say(f"{job.setup.label}: resuming from a checkpoint.")
        events = worker.actor.run.remote(
            cloudpickle.dumps(job) if job.setup.is_users else job,
            parts,
            saved,
            job.encodings and self._encoded(job.encodings),
        )
        is_loading, to_load, to_work = True, max(self.timeout, _SECONDS_TO_LOAD), self._limit(job)
        try:
            async with asyncio.timeout(to_load) as deadline:
                async for reference in events:
                    name, value = await reference
                    if name == "checkpoint":
                        self.checkpoints.put(job.key, value)
                    elif name == "memory":
                        worker.memory, worker.first_memory = value, worker.first_memory or value
                    elif name == "timed":
                        _extend(deadline, (to_load if is_loading else to_work) if value else None)
                    elif name in ("started", "progress"):
                        is_loading = False
                        on_progress(value or 0.0)
                        _extend(deadline, to_work)
                    else:
                        break
        except TimeoutError as error:
            self.placement.discard(worker)
            if is_loading:
                raise JobError(f"it did not load in {to_load:g} s (see --timeout)") from error
            raise ShardError(f"no answer in {to_work:g} s (see --timeout)") from error
        if name != "done" and _CUDA_ERROR.search(value):
            self.placement.discard(worker)
        return result_of((name, value))

    def _limit(self, job: Job) -> float | None:
        """A fit may take any time, and a short --timeout is not meant for our own judges."""
        if isinstance(job, Fit):
            return None
        is_our_metric = isinstance(job, ScoreShard) and not job.setup.is_users
        return max(self.timeout, DEFAULT_TIMEOUT) if is_our_metric else self.timeout

    def _encoded(self, key: str) -> Any:
        if key not in self._encodings:
            self._encodings[key] = ray.put(self.store.cache(EncodeShard.shelf).get(key))
        return self._encodings[key]

    def _reference(self, key: str) -> Any:
        if key not in self._parts:
            entry = self.store.cache(Fit.shelf).get(key)
            if entry is None:
                raise JobError("a fitted part left the store during the run; run the command again")
            self._parts[key] = ray.put(entry)
        return self._parts[key]


def _extend(deadline: asyncio.Timeout, seconds: float | None) -> None:
    deadline.reschedule(seconds and asyncio.get_running_loop().time() + seconds)
