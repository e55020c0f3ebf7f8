"""The kinds of work: fit a part, and transfer, encode or score a shard.

A job is a plain object with a key. Only the engine knows that it runs on an actor.
"""

from __future__ import annotations

import io
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np
import safetensors.numpy

from harness.code_version import code_version
from harness.corpus import Conventions, Corpus
from harness.digest import digest
from harness.metric import Floats, Item, Measure, Metric
from harness.part import Artifact, Component, Context, Part, Precision
from harness.store import Entry
from harness.system import Result, Transfer

Value = TypeVar("Value")


class ContractError(Exception):
    """A system or metric returned something that its contract does not allow."""


@dataclass(frozen=True)
class Setup:
    """A component on one task with one seed: what an actor loads once and uses for many jobs."""

    label: str
    key: str
    component: Component
    conventions: Conventions
    seed: int
    precision: Precision
    #: The store key of each part below it.
    part_keys: dict[Part, str] = field(repr=False)

    def context(self, artifact: Callable[[str], Artifact], device: str = "cpu") -> Context:
        return Context(
            self.conventions,
            lambda part: artifact(self.part_keys[part]),
            self.seed,
            device,
            self.precision,
        )


@dataclass(frozen=True)
class Job(ABC):
    #: The store's shelf for its result.
    shelf: ClassVar[str]
    #: Lower goes first, so that long fits do not start last.
    priority: ClassVar[int]

    setup: Setup
    #: The key of an `EncodeShard` whose result spares it work, and does not change its own.
    encodings: str | None = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def key(self) -> str: ...

    @abstractmethod
    def work(self, context: Context, loaded: Any) -> Entry: ...

    def run(self, context: Context, loaded: Any) -> Entry:
        started = time.perf_counter()
        entry = self.work(context, loaded)
        entry.info |= {"label": self.setup.label, "seconds": time.perf_counter() - started}
        return entry


@dataclass(frozen=True)
class Fit(Job):
    shelf = "parts"
    priority = 0

    corpus: Corpus

    @property
    def key(self) -> str:
        return self.setup.key

    def work(self, context: Context, loaded: Part) -> Entry:
        artifact = loaded.fit(self.corpus, context)
        return Entry({"checks": artifact.checks, "curves": artifact.curves}, artifact.files)


def artifact_from(entry: Entry) -> Artifact:
    return Artifact(entry.files, entry.info["checks"], entry.info["curves"])


@dataclass(frozen=True)
class TransferShard(Job):
    shelf = "outputs"
    priority = 1

    texts: Sequence[str]
    target: str

    @cached_property
    def key(self) -> str:
        return digest(self.setup.key, code_version(transfer_texts), self.texts, self.target)

    def work(self, context: Context, loaded: Transfer) -> Entry:
        results = transfer_texts(loaded, self.texts, self.target)
        return Entry({"results": list(map(asdict, results))})


@dataclass(frozen=True)
class ScoreShard(Job):
    shelf = "statistics"
    priority = 2

    #: As the system wrote them. They are normalised on the actor.
    items: Sequence[Item]

    @cached_property
    def key(self) -> str:
        items = [(item.source, item.output, item.target, item.references) for item in self.items]
        return digest(self.setup.key, code_version(score_items), items)

    def work(self, context: Context, loaded: Measure) -> Entry:
        assert isinstance(self.setup.component, Metric)
        statistics = score_items(
            self.setup.component, loaded, self.items, context.conventions.cased
        )
        return Entry(files={"statistics.npy": array_to_bytes(statistics)})


@dataclass(frozen=True)
class EncodeShard(ScoreShard):
    """Scores copies of the sources, for the encodings that every row of a board needs again."""

    shelf = "encodings"

    def work(self, context: Context, loaded: Measure) -> Entry:
        context.encodings.clear()
        super().work(context, loaded)
        return Entry(files={"encodings": safetensors.numpy.save(dict(context.encodings))})


def encodings_from(entry: Entry) -> dict[str, Any]:
    return safetensors.numpy.load(entry.files["encodings"])


def transfer_texts(transfer: Transfer, texts: Sequence[str], target: str) -> list[Result]:
    """One checked result per text. Blank text passes through untouched."""

    def checked(batch: Sequence[str]) -> list[Result]:
        returned = transfer(list(batch), target)
        if isinstance(returned, str | bytes | dict) or not isinstance(returned, Iterable):
            raise ContractError(f"it returned a {type(returned).__name__}, not a list of texts")
        results = list(returned)
        if len(results) != len(batch):
            raise ContractError(f"it returned {len(results)} results for {len(batch)} texts")
        for result in results:
            if not isinstance(result, str | Result):
                raise ContractError(f"it returned a {type(result).__name__} in place of a text")
        return [Result(result) if isinstance(result, str) else result for result in results]

    results = iter(_halving(checked, [text for text in texts if text.strip()]))
    return [next(results) if text.strip() else Result(text) for text in texts]


def score_items(metric: Metric, measure: Measure, items: Sequence[Item], cased: bool) -> Floats:
    from harness.text.normalise import normalise_cached

    def normal(item: Item) -> Item:
        texts = (item.source, item.output, *item.references)
        source, output, *references = (normalise_cached(text, cased) for text in texts)
        return Item(source, output, item.target, tuple(references))

    def checked(batch: Sequence[Item]) -> list[Floats]:
        rows = np.asarray(measure(batch), np.float64)
        if rows.ndim != 2 or len(rows) != len(batch) or not np.isfinite(rows).all():
            raise ContractError(
                f"it did not return one row of finite numbers for each of {len(batch)} outputs"
            )
        return list(rows)

    items = list(map(normal, items))
    rows = iter(_halving(checked, [item for item in items if item.output]))
    return np.array(
        [next(rows) if item.output else metric.empty_statistics(item) for item in items], np.float64
    )


def _halving(function: Callable[[Sequence[Any]], list[Value]], batch: Sequence[Any]) -> list[Value]:
    """Out of memory, try each half."""
    try:
        return function(batch) if batch else []
    except (MemoryError, RuntimeError) as error:
        out_of_memory = isinstance(error, MemoryError) or "memory" in str(error)
        if len(batch) == 1 or not out_of_memory:
            raise
    # Outside the handler, so that the traceback no longer holds the failed batch's tensors.
    middle = len(batch) // 2
    return _halving(function, batch[:middle]) + _halving(function, batch[middle:])


def array_to_bytes(array: Floats) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def array_from_bytes(data: bytes) -> Floats:
    return np.load(io.BytesIO(data), allow_pickle=False)
