"""Running the pipeline's coroutines, side by side and from synchronous code."""

import asyncio
from collections.abc import Awaitable, Coroutine, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import Any

from harness.console.progress import Bar


async def all_of[Value](work: Iterable[Awaitable[Value]]) -> list[Value]:
    """Like `asyncio.gather`, but the first failure cancels the rest."""
    tasks = [asyncio.ensure_future(step) for step in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def tracked[Value](bar: Bar, work: Sequence[Awaitable[Value]]) -> list[Value]:
    tasks = [asyncio.ensure_future(step) for step in work]
    finished = count(1)
    for task in tasks:
        task.add_done_callback(lambda _: bar.update(next(finished) / len(tasks)))
    return await all_of(tasks)


def run_to_end[Value](work: Coroutine[Any, Any, Value]) -> Value:
    """`asyncio.run`, which also works in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _beside_running_loop(work)
    return asyncio.run(work)


def _beside_running_loop[Value](work: Coroutine[Any, Any, Value]) -> Value:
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
