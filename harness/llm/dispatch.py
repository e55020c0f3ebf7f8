"""Sending many requests to servers: within each one's limit, and never the same one twice.

All requests of a process leave from one thread with its own event loop. So a limit holds across
rows, seeds and judges, and nothing else that the process does holds them up.
"""

import asyncio
import json
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import aclosing
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from harness.digest import digest
from harness.errors import HarnessError
from harness.llm.chat import Reply, Request
from harness.storage.store import Entry, Shelf

if TYPE_CHECKING:
    from harness.llm.endpoint import Endpoint
    from harness.llm.models import ServedModel

#: The JSON of a request.
Body = dict[str, Any]

#: After this many failures in a row the server is at fault, and the rest is not sent.
_HOPELESS = 8
_BYTES_PER_TOKEN = 4
_LOOP_TURNS_TO_SEND = 8


class EndpointError(HarnessError):
    """No request to this server can succeed."""


@dataclass
class _Server:
    """The traffic to one address."""

    #: Held by the batch whose requests are being started. The next need not wait for its answers.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    #: By key, the requests whose answers are not stored yet, and those among them that have none.
    open: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    in_flight: set[str] = field(default_factory=set)
    has_changed: asyncio.Event = field(default_factory=asyncio.Event)
    last_answer_at: float = 0

    async def wait_for_room(self, key: str, limit: int) -> None:
        """Writing an answer holds up no request, unless the disk falls far behind."""
        while len(self.in_flight) >= limit or len(self.open) >= 2 * limit or key in self.open:
            self.has_changed.clear()
            await self.has_changed.wait()

    def track(self, key: str, task: asyncio.Task[None]) -> None:
        def forget(_: object) -> None:
            del self.open[key]
            self.in_flight.discard(key)
            self.has_changed.set()

        self.open[key] = task
        self.in_flight.add(key)
        task.add_done_callback(forget)

    def answered(self, key: str, sent_at: float) -> float:
        """Frees its place. Over all answers, the seconds returned sum to the time waited."""
        self.in_flight.discard(key)
        self.has_changed.set()
        start, self.last_answer_at = max(sent_at, self.last_answer_at), time.monotonic()
        return self.last_answer_at - start


@dataclass
class _Batch:
    model: ServedModel
    label: str
    refresh: bool
    on_progress: Callable[[float], None]
    bodies: dict[str, Body]
    replies: dict[str, Reply] = field(default_factory=dict)
    failures_in_a_row: list[str] = field(default_factory=list)

    def add(self, key: str, reply: Reply) -> None:
        self.replies[key] = reply
        self.on_progress(len(self.replies) / len(self.bodies))


_SERVERS: dict[str, _Server] = defaultdict(_Server)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="requests", daemon=True).start()
    return loop


class Dispatcher:
    """The requests of one command. Each answer goes onto the shelf as it arrives."""

    def __init__(
        self, shelf: Shelf | None = None, say: Callable[[str], None] = lambda message: None
    ) -> None:
        self._shelf, self._say = shelf, say
        self._answered: set[str] = set()
        self._rejected_fields: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._given_up: dict[ServedModel, EndpointError] = {}

    def complete(
        self, model: ServedModel, requests: Sequence[Request], seed: int, label: str = ""
    ) -> list[Reply]:
        future = self.submit(model, requests, seed, label)
        try:
            return future.result()
        finally:
            future.cancel()

    def submit(
        self,
        model: ServedModel,
        requests: Sequence[Request],
        seed: int,
        label: str = "",
        refresh: bool = False,
        on_progress: Callable[[float], None] = lambda done: None,
    ) -> Future[list[Reply]]:
        """With `refresh`, answers from earlier commands are asked for again, and replaced."""
        bodies = [_body(model, request, seed) for request in requests]
        keys = [digest(model.address, body) for body in bodies]
        batch = _Batch(model, label, refresh, on_progress, dict(zip(keys, bodies, strict=True)))

        async def replies() -> list[Reply]:
            await self._run(batch)
            return [batch.replies[key] for key in keys]

        return asyncio.run_coroutine_threadsafe(replies(), _loop())

    async def _run(self, batch: _Batch) -> None:
        batch.replies = await asyncio.to_thread(self._stored, batch, list(batch.bodies))
        if not (unsent := [key for key in batch.bodies if key not in batch.replies]):
            return
        self._say(_notice(batch, unsent))
        try:
            await self._send_all(batch, unsent)
        except ExceptionGroup as group:
            error = group.exceptions[0]
            if isinstance(error, EndpointError):
                self._given_up[batch.model] = error
            raise error from None
        if len(batch.failures_in_a_row) == len(batch.bodies):
            raise _giving_up(batch)

    async def _send_all(self, batch: _Batch, keys: Sequence[str]) -> None:
        from harness.llm.endpoint import Endpoint

        model, server = batch.model, _SERVERS[batch.model.address]
        endpoint = Endpoint(model, self._rejected_fields[model.address, model.model], self._say)
        async with aclosing(endpoint), asyncio.TaskGroup() as group, server.turn:
            for key in keys:
                await server.wait_for_room(key, model.concurrency)
                if model in self._given_up:
                    raise self._given_up[model]
                if len(batch.failures_in_a_row) >= _HOPELESS:
                    raise _giving_up(batch)
                # Another row may have asked the same meanwhile.
                if reply := self._stored(batch, [key]).get(key):
                    batch.add(key, reply)
                else:
                    server.track(key, group.create_task(self._send(batch, endpoint, key)))
                    await _let_it_leave()

    async def _send(self, batch: _Batch, endpoint: Endpoint, key: str) -> None:
        sent_at, body = time.monotonic(), batch.bodies[key]
        reply = await endpoint.ask(body)
        reply = replace(reply, seconds=_SERVERS[batch.model.address].answered(key, sent_at))
        if reply.error:
            batch.failures_in_a_row.append(reply.error)
        else:
            batch.failures_in_a_row.clear()
            if self._shelf:
                entry = Entry({"label": batch.label, "request": body, "reply": asdict(reply)})
                # Shielded, so that an answer that was paid for is written if the run is stopped.
                await asyncio.shield(asyncio.to_thread(self._shelf.put, key, entry))
                self._answered.add(key)
        batch.add(key, reply)

    def _stored(self, batch: _Batch, keys: Sequence[str]) -> dict[str, Reply]:
        usable = (key for key in keys if not batch.refresh or key in self._answered)
        entries = ((key, self._shelf and self._shelf.get(key)) for key in usable)
        return {key: Reply(**entry.info["reply"]) for key, entry in entries if entry}


async def _let_it_leave() -> None:
    """Requests that are built together leave together, and their answers then queue up here."""
    for _ in range(_LOOP_TURNS_TO_SEND):
        await asyncio.sleep(0)


def _body(model: ServedModel, request: Request, seed: int) -> Body:
    """Stored answers are known by this, so a change here has users pay for them again."""
    body = {
        "model": model.model,
        "messages": request.messages,
        "max_tokens": request.max_tokens,
        "temperature": float(model.temperature),
        "top_p": 1.0,
        "frequency_penalty": 0.0,
        "repetition_penalty": 1.0,
        "chat_template_kwargs": {"enable_thinking": model.thinking},
        "seed": request.seed(seed) if model.temperature else None,
        **json.loads(model.extra_body),
    }
    return {name: value for name, value in body.items() if value is not None}


def _notice(batch: _Batch, keys: Sequence[str]) -> str:
    bodies = [batch.bodies[key] for key in keys]
    prompts = json.dumps([body["messages"] for body in bodies], ensure_ascii=False)
    tokens = len(prompts.encode(errors="replace")) // _BYTES_PER_TOKEN
    most = sum(body.get("max_tokens", 0) for body in bodies)
    cost = batch.model.usage(tokens, most).get("cost")
    return (
        f"{batch.label}: sending {len(keys):,} request{'s' * (len(keys) > 1)} to "
        f"{batch.model.address}, about {tokens:,} tokens"
        + (f" and at most {most:,} back" if most else "")
        + (f", for up to about {cost:.3g}" if cost else "")
        + (f". {len(batch.replies):,} more have stored answers." if batch.replies else ".")
    )


def _giving_up(batch: _Batch) -> EndpointError:
    failures = batch.failures_in_a_row
    return EndpointError(
        f"{len(failures)} request(s) in a row to {batch.model.address} failed ({failures[-1]}). "
        "Check the server, and run the command again: the answers so far are stored."
    )
