"""One command's store, engine and settings."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, TypeVar

from harness import registry
from harness.corpus import Corpus
from harness.engine import Engine, JobError
from harness.errors import HarnessError, unknown_name
from harness.files.pinned import Files, Pin
from harness.hardware import Hardware
from harness.options import Options
from harness.part import Component, Precision
from harness.plan import Planner
from harness.presets import Preset
from harness.progress import Progress
from harness.settings import flatten, override, pinned
from harness.store import Store
from harness.task import Dataset, Task
from harness.workflow import Workflow

Value = TypeVar("Value")
Configured = TypeVar("Configured", bound=Component)


class Session:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.store = Store(options.store)
        self.progress = Progress(options.quiet)
        self.engine = Engine(
            self.store, self.progress, options.address, options.actors, options.timeout
        )
        self.workflow = Workflow(self.store, self.engine, self.progress, options.shard_size)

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

    def planner(self, task: Task, corpus: Corpus) -> Planner:
        return Planner(task.title, corpus, self.precision)

    def training_corpus(self, corpus: Corpus) -> Corpus:
        size = self.options.train_size
        return corpus.limited(size) if size and size < max(map(len, corpus.train)) else corpus

    def configure(
        self, task: Task, name: str, declared: Configured
    ) -> tuple[Configured, dict[str, Any]]:
        """Apply the task's settings and then the user's. Also returns what the user's changed."""
        usual = _with_settings(declared, name, task.settings)
        chosen = _with_settings(usual, name, self.options.settings)
        before = flatten(usual)
        changed = {
            path: value for path, value in flatten(chosen).items() if value != before.get(path)
        }
        return pinned(chosen), changed

    def check_settings(self, running: Iterable[str], task: Task) -> None:
        """A setting whose owner is misspelt would change nothing, in silence."""
        running = list(running)
        _check_owners(self.options.settings, running, "system or metric in this run called")
        # A task file may hold settings for systems that this run leaves out.
        installed = [*running, *registry.names("system"), *registry.names("metric")]
        _check_owners(
            [key for key in task.settings if ":" not in key], installed, "system or metric"
        )

    def execute(self, work: Callable[[], Coroutine[Any, Any, Value]]) -> Value:
        """Run `work`, and stop Ray however it ends."""

        async def guarded() -> Value:
            try:
                return await work()
            finally:
                self.engine.close()

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            return _beside_running_loop(guarded())
        return asyncio.run(guarded())


@contextmanager
def fatal(what_failed: str) -> Iterator[None]:
    """Off a board there is no other row to go on with, so a failed job ends the command."""
    try:
        yield
    except JobError as error:
        raise HarnessError(f"{what_failed}: {error}") from error


def _beside_running_loop(work: Coroutine[Any, Any, Value]) -> Value:
    """A notebook's thread already runs an event loop, so ours gets a thread of its own."""
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()

    def run() -> Value:
        with runner:
            return runner.run(work)

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run).result()
        except KeyboardInterrupt:
            with suppress(RuntimeError):
                for task in asyncio.all_tasks(loop):
                    loop.call_soon_threadsafe(task.cancel)
            raise


def _belongs_to(key: str, owner: str) -> bool:
    return key.lower().startswith(f"{owner.lower()}.")


def _with_settings(component: Configured, name: str, settings: Mapping[str, object]) -> Configured:
    for key, value in settings.items():
        if _belongs_to(key, name):
            component = override(component, name, key[len(name) + 1 :], value)
    return component


def _check_owners(keys: Iterable[str], owners: Sequence[str], kind: str) -> None:
    for key in keys:
        if not any(_belongs_to(key, owner) for owner in owners):
            raise HarnessError(
                f"The setting {key}: {unknown_name(kind, key.split('.')[0], owners)}"
            )
