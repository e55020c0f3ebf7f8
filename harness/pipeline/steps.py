"""Fit, transfer, score. Each step takes its result from the store, or has the engine compute it."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import asdict, replace
from itertools import groupby, zip_longest
from typing import Any

import numpy as np

from harness.console.progress import Bar, Progress
from harness.core.metric import Floats, Item
from harness.core.part import Component
from harness.core.system import Result
from harness.core.task import Example
from harness.engine.driver import Engine
from harness.engine.errors import JobError, ShardError
from harness.engine.jobs import EncodeShard, Fit, Job, ScoreShard, Setup, TransferShard
from harness.engine.keys import Planner
from harness.engine.served import is_served
from harness.pipeline.concurrency import all_of, tracked
from harness.pipeline.revisions import Revisions
from harness.plugins import registry
from harness.storage.arrays import array_from_bytes
from harness.storage.store import Entry, Store

_SCORE_SHARD = 500
#: If this many sentences in a row fail alone, the system is at fault and not the sentences.
_HOPELESS = 4


class Steps:
    def __init__(self, store: Store, engine: Engine, progress: Progress, shard_size: int) -> None:
        self.store, self.engine, self.progress = store, engine, progress
        self.shard_size = shard_size
        self.revisions = Revisions(store, engine, progress)
        #: The keys of the setups for which this command has run a job.
        self.computed: set[str] = set()
        self._refreshed: set[str] = set()
        self._shared: dict[str, asyncio.Task[Entry]] = {}

    async def setup(
        self,
        planner: Planner,
        name: str,
        component: Component,
        seed: int = 0,
        refresh: bool = False,
    ) -> Setup:
        """The setup under which its results are current. Call it before `fit`."""
        for part in component.parts():
            # Our own parts read nothing that their keys do not cover.
            await self.setup(planner, name, part, seed, refresh and registry.is_users(part))
        setup = planner.setup(name, component, seed)
        if setup.is_users and component.parts():
            # Checking its answers needs its parts.
            await self.fit(planner, name, component, seed)
        await self.revisions.settle(setup, refresh)
        if refresh:
            self._refreshed.add(setup.declaration)
        return planner.setup(name, component, seed)

    async def fit(
        self, planner: Planner, name: str, component: Component, seed: int = 0
    ) -> dict[str, Entry]:
        """Fit every part below `component`, and return their records by key."""

        async def fit_with_parts(job: Fit) -> dict[str, Entry]:
            below = await self.fit(planner, name, job.setup.component, seed)
            return below | {job.key: await self._once(job, self._fit)}

        groups = await all_of(fit_with_parts(planner.fit(name, p, seed)) for p in component.parts())
        return {key: entry for group in groups for key, entry in group.items()}

    async def transfer(self, setup: Setup, examples: Sequence[Example]) -> list[Entry]:
        """The shards' entries, whose results follow one another in the examples' order."""
        jobs = [
            TransferShard(setup, [example.source for example in shard], target)
            for target, direction in groupby(examples, lambda example: example.target)
            for shard in _shards(list(direction), self.shard_size)
        ]
        with self.progress.bar(f"{setup.label} transfers") as bar:
            if is_served(setup):
                return await self._served(jobs, bar)
            return await tracked(bar, [self._transfer_shard(job) for job in jobs])

    async def score(self, setup: Setup, items: Sequence[Item], copies: Sequence[Item]) -> Floats:
        """`copies`, if any, are the same examples with their sources as outputs."""

        async def statistics(shard: Sequence[Item], copied: Sequence[Item] | None) -> Floats:
            job = ScoreShard(setup, shard)
            entry = self.store.cache(job.shelf).get(job.key)
            if entry is None:
                if copied:
                    encoding = EncodeShard(setup, copied)
                    await self._once(encoding, self._encode)
                    job = replace(job, encodings=encoding.key)
                entry = await self._result(job)
            return array_from_bytes(entry.files["statistics.npy"])

        if is_served(setup):
            with self.progress.bar(f"{setup.label} judges") as bar:
                (entry,) = await self._served([ScoreShard(setup, items)], bar)
            return array_from_bytes(entry.files["statistics.npy"])
        shards = zip_longest(_shards(items, _SCORE_SHARD), _shards(copies, _SCORE_SHARD))
        return np.concatenate(await all_of(statistics(*pair) for pair in shards))

    async def _served(self, jobs: Sequence[Job], bar: Bar) -> list[Entry]:
        """The store keeps a server's answers one by one, so these shards are not cached."""
        setup = jobs[0].setup
        self.computed.add(setup.key)
        return await self.engine.served.run(jobs, setup.declaration in self._refreshed, bar.update)

    async def _once(self, job: Job, work: Callable[[Job], Coroutine[Any, Any, Entry]]) -> Entry:
        if job.key not in self._shared:
            self._shared[job.key] = asyncio.create_task(work(job))
        # Shielded, since other rows may be waiting for the same job.
        return await asyncio.shield(self._shared[job.key])

    async def _result(
        self, job: Job, on_progress: Callable[[float], None] = lambda done: None
    ) -> Entry:
        shelf = self.store.cache(job.shelf)
        entry = shelf.get(job.key)
        if entry is None:
            entry = await self.engine.run(job, on_progress)
            self.computed.add(job.setup.key)
            self.revisions.note(job, entry)
            shelf.put(job.key, entry)
        return entry

    async def _encode(self, job: Job) -> Entry:
        return Entry((await self._result(job)).info)

    async def _fit(self, job: Job) -> Entry:
        with self.progress.bar(f"{job.setup.label} fits") as bar:
            entry = await self._result(job, bar.update)
            if bar.started:
                checks = entry.info["checks"].items()
                found = "".join(f", {name.replace('_', ' ')} {value:.1f}" for name, value in checks)
                self.progress.say(
                    f"{job.setup.label} fitted in {entry.info['seconds']:.0f} s{found}."
                )
        self.store.cache("checkpoints").remove(job.key)
        return Entry(entry.info)

    async def _transfer_shard(self, job: TransferShard) -> Entry:
        try:
            return await self._result(job)
        except ShardError as error:
            self.progress.say(f"{job.setup.label}: a shard failed ({error}); trying each sentence.")
        entries: list[Entry] = []
        failures = 0
        for text in job.texts:
            try:
                entries.append(await self._result(replace(job, texts=[text])))
                failures = 0
            except ShardError as error:
                if (failures := failures + 1) == _HOPELESS:
                    raise JobError(str(error)) from error
                entries.append(Entry({"results": [asdict(Result("", error=str(error)))]}))
        # Not stored as one shard: the next run gives the failed sentences another chance.
        return Entry(
            {
                "results": [entry.info["results"][0] for entry in entries],
                "seconds": sum(entry.info.get("seconds", 0) for entry in entries),
                "ran_on": max(entry.info.get("ran_on", "") for entry in entries),
            }
        )


def _shards[Value](values: Sequence[Value], size: int) -> list[Sequence[Value]]:
    return [values[start : start + size] for start in range(0, len(values), size)]
