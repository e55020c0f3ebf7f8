"""Progress on standard error: bars with time left on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

_SECONDS_BETWEEN_LINES = 30


class Progress:
    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet
        self._live: Any = None

    def say(self, message: str) -> None:
        if not self.quiet:
            # While bars are shown, rich redirects standard error to the space above them.
            print(message, file=sys.stderr, flush=True)

    @contextmanager
    def bar(self, label: str) -> Iterator[Bar]:
        """A bar that appears at its first update, so that cached work shows nothing."""
        bar = Bar(self, label)
        try:
            yield bar
        finally:
            bar.close()

    def live(self) -> Any:
        """The terminal's display, or None where there is no terminal."""
        if self._live is None and not self.quiet and sys.stderr.isatty():
            from rich import console, progress

            self._live = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeRemainingColumn(),
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
        return self._live


class Bar:
    def __init__(self, progress: Progress, label: str) -> None:
        self.progress, self.label = progress, label
        self._task: int | None = None
        self._first: tuple[float, float] | None = None
        self._printed_at = 0.0
        self._closed = False

    @property
    def started(self) -> bool:
        return self._first is not None

    def update(self, done: float) -> None:
        """`done` runs from 0 to 1."""
        if self._closed:
            return
        now = time.monotonic()
        if self._first is None:
            self._first, self._printed_at = (now, done), now
        if live := self.progress.live():
            if self._task is None:
                self._task = live.add_task(self.label, total=1)
                live.start()
            live.update(self._task, completed=done)
        elif now - self._printed_at >= _SECONDS_BETWEEN_LINES and done > self._first[1]:
            pace = (now - self._first[0]) / (done - self._first[1])
            left = timedelta(seconds=round(pace * (1 - done)))
            self.progress.say(f"{self.label}: {done:.0%}, {left} left")
            self._printed_at = now

    def close(self) -> None:
        self._closed = True
        if self._task is not None:
            live = self.progress.live()
            live.remove_task(self._task)
            if not live.tasks:
                live.stop()
