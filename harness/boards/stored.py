"""What the store knows of each board: enough to rank, compare and report with nothing refitted."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace

import msgspec
import numpy as np

from harness.boards.protocol import Protocol
from harness.boards.schema import Board, Row
from harness.core.metric import Floats
from harness.core.system import Result
from harness.core.task import Example
from harness.digest import digest
from harness.errors import HarnessError, unknown_name
from harness.statistics.bootstrap import Layout
from harness.statistics.estimate import Estimate
from harness.storage.arrays import array_from_bytes, array_to_bytes
from harness.storage.store import Entry, Store

#: The fields of an estimate but its draws, in their stored order. Older rows have the first five.
_NUMBERS = [number.name for number in fields(Estimate) if number.name != "draws"]

Curves = dict[str, list[dict[str, float]]]


@dataclass
class ScoredRow:
    """A row with all that stands behind it."""

    row: Row
    #: A key per seed for what was scored. If they are unchanged, so is the row.
    keys: list[str]
    estimates: dict[str, Estimate]
    #: The first seed's results, and each column's score for each. A row that was read from a
    #: published board has the scores and no results.
    results: list[Result] = field(default_factory=list)
    sentence_scores: dict[str, Floats] = field(default_factory=dict)
    curves: Curves = field(default_factory=dict)
    #: Tells its system from others of that name. It may be a path, so no board shows it.
    origin: str = ""
    #: The estimates of each direction. Rows of the first release have none.
    directions: dict[str, dict[str, Estimate]] = field(default_factory=dict)
    #: The results of the seeds after the first.
    more_results: list[list[Result]] = field(default_factory=list)
    #: Under a standard: each metric's statistics, compressed, and a hash of what was scored.
    statistics: bytes = b""
    scored_text: str = ""


class StoredBoard:
    """The stored rows of one protocol."""

    def __init__(self, store: Store, protocol: Protocol) -> None:
        self.store, self.protocol = store, protocol
        self._boards, self._rows = store.cache("boards"), store.cache("rows", protocol.key)

    @classmethod
    def every(cls, store: Store) -> list[StoredBoard]:
        """The most recently published first."""
        entries = sorted(store.cache("boards").entries(False), key=lambda e: -e.info["time"])
        return [cls(store, msgspec.convert(e.info["board"]["protocol"], Protocol)) for e in entries]

    def describe(
        self,
        board: Board,
        examples: Sequence[Example],
        layout: Layout,
        key: str = "",
        is_installed: bool = True,
    ) -> None:
        """Keep the board without its rows, and its examples."""
        info = {
            "label": board.title,
            "board": msgspec.to_builtins(replace(board, rows=[])),
            "time": time.time(),
            "layout": msgspec.to_builtins(layout),
            "key": key,
            "installed": is_installed,
        }
        entry = Entry(info, {"examples": msgspec.json.encode(examples)})
        self._boards.put(self.protocol.key, entry)

    def layout(self) -> Layout:
        return msgspec.convert(self._entry().info["layout"], Layout)

    def is_described(self) -> bool:
        return self._boards.get(self.protocol.key) is not None

    def is_described_by(self, key: str) -> bool:
        entry = self._boards.get(self.protocol.key)
        return entry is not None and entry.info.get("key") == key

    def is_of_installed_task(self) -> bool | None:
        """False for a task file, which may borrow a task's name. Format 1 does not always say."""
        return self._entry().info.get("installed")

    def board(self) -> Board:
        return msgspec.convert(self._entry().info["board"], Board)

    def examples(self) -> list[Example]:
        return msgspec.json.decode(self._entry().files["examples"], type=list[Example])

    def _entry(self) -> Entry:
        if entry := self._boards.get(self.protocol.key):
            return entry
        raise HarnessError(f"The stored board of {self.protocol.task} is damaged. Run it again.")

    def put(self, scored: ScoredRow) -> None:
        info = {
            "label": f"{self.protocol.task}: {scored.row.system}",
            "row": msgspec.to_builtins(scored.row),
            "keys": scored.keys,
            "curves": scored.curves,
            "origin": scored.origin,
            "scored_text": scored.scored_text,
            "estimates": _numbers(scored.estimates),
            "directions": {
                name: _numbers(estimates) for name, estimates in scored.directions.items()
            },
        }
        files = {
            "draws.npy": _draws(scored.estimates),
            **{
                f"draws-{n}.npy": _draws(estimates)
                for n, estimates in enumerate(scored.directions.values())
            },
            "sentences.npy": array_to_bytes(
                np.array([scored.sentence_scores[n] for n in scored.estimates])
            ),
            "results.json": msgspec.json.encode(scored.results),
            "more-results.json": msgspec.json.encode(scored.more_results),
            "statistics.npz": scored.statistics,
        }
        self._rows.put(_key(scored.row.system), Entry(info, files))

    def keys_of(self, system: str) -> list[str]:
        entry = self._rows.get(_key(system))
        return entry.info["keys"] if entry else []

    def get(self, system: str) -> ScoredRow:
        if entry := self._rows.get(_key(system)):
            return _scored(entry)
        names = [entry.info["row"]["system"] for entry in self._rows.entries(files=False)]
        raise unknown_name(f"row of {self.protocol.task} in this store called", system, names)

    def remove(self, system: str) -> None:
        self._rows.remove(_key(system))

    def __contains__(self, system: str) -> bool:
        return self._rows.get(_key(system)) is not None

    def __iter__(self) -> Iterator[ScoredRow]:
        return map(_scored, self._rows.entries())


def _key(system: str) -> str:
    return digest(system.casefold())


def _numbers(estimates: dict[str, Estimate]) -> dict[str, list[float]]:
    return {name: [getattr(one, number) for number in _NUMBERS] for name, one in estimates.items()}


def _draws(estimates: dict[str, Estimate]) -> bytes:
    return array_to_bytes(np.array([estimate.draws for estimate in estimates.values()]))


def _estimates(numbers: dict[str, list[float]], draws: bytes) -> dict[str, Estimate]:
    rows = zip(numbers.items(), array_from_bytes(draws), strict=True)
    return {name: Estimate(value, its_draws, *rest) for (name, (value, *rest)), its_draws in rows}


def _scored(entry: Entry) -> ScoredRow:
    info, files = entry.info, entry.files
    directions = enumerate(info.get("directions", {}).items())
    return ScoredRow(
        msgspec.convert(info["row"], Row),
        info["keys"],
        _estimates(info["estimates"], files["draws.npy"]),
        msgspec.json.decode(files["results.json"], type=list[Result]),
        dict(zip(info["estimates"], array_from_bytes(files["sentences.npy"]), strict=True)),
        info["curves"],
        info.get("origin", ""),
        {name: _estimates(numbers, files[f"draws-{n}.npy"]) for n, (name, numbers) in directions},
        msgspec.json.decode(files.get("more-results.json", b"[]"), type=list[list[Result]]),
        files.get("statistics.npz", b""),
        info.get("scored_text", ""),
    )
