"""The kinds of work: fit a part, and transfer, encode or score a shard.

A job is a plain object with a key. Only the engine knows that it runs on an actor.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import safetensors.numpy

from harness.core.contracts import score_items, transfer_texts
from harness.core.corpus import Corpus
from harness.core.metric import Item, Measure, Metric
from harness.core.part import Artifact, Component, Context, Part, Precision
from harness.core.system import Transfer
from harness.digest import digest
from harness.engine.reads import ReadLog
from harness.storage.arrays import array_to_bytes
from harness.storage.code_version import code_version
from harness.storage.store import Entry
from harness.text.conventions import Conventions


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
    #: What its key would be with no revision.
    declaration: str = ""
    #: A user's code gets a process of its own, which records what it reads.
    is_users: bool = False
    #: What the calling program's modules hold. See `live_objects`.
    module_data: Mapping[tuple[str, str], tuple[str, bytes]] = field(
        default_factory=dict, repr=False
    )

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
    #: Key of the cached encodings. They speed the job up, and are not part of its key.
    encodings: str | None = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def key(self) -> str: ...

    @abstractmethod
    def work(self, context: Context, loaded: Any) -> Entry: ...

    def run(
        self,
        context: Context,
        loaded: Any,
        checkpoint: Entry | None = None,
        keep_checkpoint: Callable[[Entry], None] = lambda _: None,
    ) -> Entry:
        """Its clock goes on from the checkpoint's."""
        started = time.perf_counter() - (checkpoint.info.get("seconds", 0) if checkpoint else 0)

        def stamped(entry: Entry) -> Entry:
            entry.info |= {"label": self.setup.label, "seconds": time.perf_counter() - started}
            return entry

        context.checkpoint = checkpoint.files["state"] if checkpoint else None
        context.save_checkpoint = lambda state: keep_checkpoint(
            stamped(Entry({}, {"state": state}))
        )
        return stamped(self.work(context, loaded))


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


@dataclass(frozen=True)
class CheckReads(Job):
    """Finds something that a user's code once read and that has changed. It loads nothing."""

    shelf = "reads"
    priority = 0

    reads: Mapping[str, str] = field(repr=False)

    @property
    def key(self) -> str:
        return self.setup.declaration

    def work(self, context: Context, loaded: ReadLog) -> Entry:
        return Entry({"changed": loaded.first_change(self.reads)})


def encodings_from(entry: Entry) -> dict[str, Any]:
    return safetensors.numpy.load(entry.files["encodings"])
