"""What one command shares: its options, store, engine and progress display."""

from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from harness.console.progress import Progress
from harness.core.corpus import Corpus
from harness.core.part import Precision
from harness.core.presets import Preset
from harness.core.task import Dataset, Task
from harness.engine.driver import Engine
from harness.engine.errors import JobError
from harness.engine.hardware import Hardware
from harness.engine.keys import Planner
from harness.errors import HarnessError
from harness.files.pinned import Files, Pin
from harness.pipeline.concurrency import run_to_end
from harness.pipeline.options import Options
from harness.pipeline.steps import Steps
from harness.storage.store import Store


class Session:
    def __init__(self, options: Options, scores_here: bool = False) -> None:
        """With `scores_here`, our own metrics run in this process and need no Ray."""
        self.options = options = options.replaying()
        self.store = Store(options.store)
        self.progress = Progress(options.quiet)
        self.engine = Engine(
            self.store, self.progress, options.address, options.actors, options.timeout, scores_here
        )
        self.steps = Steps(self.store, self.engine, self.progress, options.shard_size)
        self._planners: dict[tuple[str, int], Planner] = {}

    @cached_property
    def hardware(self) -> Hardware:
        return self.engine.hardware()

    @property
    def preset(self) -> Preset:
        return self.options.preset or self.hardware.preset

    @property
    def precision(self) -> Precision:
        return self.options.precision or ("bfloat16" if self.hardware.bfloat16 else "float32")

    def files(self, pins: Mapping[str, Pin]) -> Files:
        return Files(self.options.data_folder, self.store.downloads, pins, self.progress)

    def load(self, task: Task) -> Dataset:
        return task.load(self.files(task.pins))

    def load_test(self, task: Task) -> Dataset:
        return task.load_test(self.files(task.pins))

    def planner(self, task: Task, corpus: Corpus) -> Planner:
        """One per corpus, since hashing a corpus takes a while."""
        if (key := (task.name, id(corpus))) not in self._planners:
            tokens = self.steps.revisions.tokens
            self._planners[key] = Planner(task.title, corpus, self.precision, tokens)
        return self._planners[key]

    def training_corpus(self, corpus: Corpus, size: int | None = None) -> Corpus:
        size = size or self.options.train_size
        return corpus.limited(size) if size and size < max(map(len, corpus.train)) else corpus

    def execute[Value](self, work: Callable[[], Coroutine[Any, Any, Value]]) -> Value:
        """Run `work`, and stop Ray however it ends."""

        async def guarded() -> Value:
            try:
                return await work()
            finally:
                self.engine.close()

        return run_to_end(guarded())


@contextmanager
def fatal(what_failed: str) -> Iterator[None]:
    """Off a board there is no other row to go on with, so a failed job ends the command."""
    try:
        yield
    except JobError as error:
        raise HarnessError(f"{what_failed}: {error}") from error
