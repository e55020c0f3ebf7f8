"""The engine as the pipeline sees it. Ray starts with the first job that needs it."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from harness.console.progress import Progress
from harness.engine.errors import JobError
from harness.engine.hardware import Hardware, local_hardware
from harness.engine.jobs import Job, ScoreShard
from harness.engine.served import Served
from harness.storage.store import Entry, Store

if TYPE_CHECKING:
    from harness.engine.cluster import Cluster
    from harness.engine.in_process import InProcess
    from harness.engine.pool import Pool


class Engine:
    def __init__(
        self,
        store: Store,
        progress: Progress,
        address: str | None,
        actors: int | None,
        timeout: float,
        scores_here: bool = False,
    ) -> None:
        """With `scores_here`, our own metrics run in this process, unless actors were asked for."""
        self.store, self.progress = store, progress
        self.address, self.actors, self.timeout = address, actors, timeout
        self.scores_here = scores_here and not (address or actors)
        self.served = Served(store, progress)
        self._closed = False

    @cached_property
    def _cluster(self) -> Cluster:
        from harness.engine.startup import start

        # Should it fail, the jobs that wait behind this one must not try again.
        self._closed = True
        cluster = start(self.address, self.actors, self.progress, self.timeout)
        self._closed = False
        return cluster

    @cached_property
    def _pool(self) -> Pool:
        cluster = self._cluster  # First, since Ray reads its settings as it is imported.
        from harness.engine.pool import Pool

        return Pool(cluster, self.store, self.progress, self.actors, self.timeout)

    @cached_property
    def _in_process(self) -> InProcess:
        from harness.engine.in_process import InProcess

        return InProcess(self.store)

    def hardware(self) -> Hardware:
        return self._cluster.hardware() if self.address else local_hardware()

    async def run(
        self, job: Job, on_progress: Callable[[float], None] = lambda done: None
    ) -> Entry:
        if self._closed:
            raise JobError("the run has ended")
        if self.scores_here and isinstance(job, ScoreShard) and not job.setup.is_users:
            return await self._in_process.run(job)
        return await self._pool.run(job, on_progress)

    def close(self) -> None:
        """Also refuses work that was still queued, which would otherwise start Ray again."""
        self._closed = True
        try:
            if "_pool" in vars(self):
                self._pool.close()
        finally:
            if "_cluster" in vars(self):
                self._cluster.close()
