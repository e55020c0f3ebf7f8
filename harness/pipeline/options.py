"""The options that the command line and the Python API share."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypedDict, cast, get_args

from harness.boards.signature import read_signature
from harness.console.names import names_in
from harness.core.part import Precision
from harness.core.presets import Preset
from harness.core.task import Split
from harness.engine.errors import DEFAULT_TIMEOUT
from harness.errors import HarnessError, unknown_name

Location = Path | str
#: Names, functions or `Metric`s, or a mapping to them from the names of their columns.
Metrics = str | Sequence[Any] | Mapping[str, Any]

MAX_SEEDS = 100


def _option(default: Any, about: str) -> Any:
    return field(default=default, metadata={"help": about})


@dataclass(frozen=True)
class Options:
    """The keyword options of every function in the API."""

    data: Location | None = _option(None, "A folder per task. What it lacks is downloaded.")
    store: Location | None = _option(None, "Fitted parts and results.")
    out: Location = _option("leaderboards", "Where boards go.")
    preset: Preset | None = _option(None, "By default paper with a GPU, else cpu.")
    precision: Precision | None = _option(None, "By default bfloat16 where it is native.")
    split: Split = _option("test", "The sentences to transfer.")
    limit: int | None = _option(None, "Use the first N sentences per direction.")
    train_size: int | None = _option(None, "Training sentences per style, for systems.")
    seeds: int = _option(1, "Fit each trained system this often.")
    metrics: Metrics | None = _option(None, "By default the task's.")
    rank_by: str | None = _option(None, "By default the first metric.")
    settings: Mapping[str, object] = field(
        default_factory=dict, metadata={"help": "Values by SYSTEM.KEY or METRIC.KEY."}
    )
    refresh: str | Sequence[str] = _option((), "Rows or metrics to compute again.")
    signature: str | None = _option(None, "Score as this signature says, or refuse.")
    released: bool = _option(True, "Add the field's released outputs.")
    address: str | None = _option(None, "Use this Ray cluster: HOST:PORT or auto.")
    actors: int | None = _option(None, "At most N actors. By default one per core.")
    shard_size: int = _option(100, "Sentences per job.")
    timeout: float = _option(DEFAULT_TIMEOUT, "Seconds until a job counts as hung.")
    quiet: bool = _option(False, "Show no progress.")

    def __post_init__(self) -> None:
        choices: dict[str, object] = {"preset": Preset, "precision": Precision, "split": Split}
        for name, literal in choices.items():
            if (value := getattr(self, name)) not in (None, *get_args(literal)):
                raise unknown_name(name, str(value), get_args(literal))
        for name in ("limit", "train_size", "seeds", "actors", "shard_size", "timeout"):
            value, kind = getattr(self, name), Real if name == "timeout" else Integral
            if value is not None and not (isinstance(value, kind) and value > 0):  # type: ignore[operator]
                raise HarnessError(f"--{name.replace('_', '-')} must be above 0, not {value!r}.")
        if self.seeds > MAX_SEEDS:
            raise HarnessError(f"--seeds is limited to {MAX_SEEDS}.")
        if not isinstance(self.settings, Mapping):
            raise HarnessError('settings must be a dictionary, such as {"arae.code": 64}.')
        if self.data_folder and not self.data_folder.is_dir():
            raise HarnessError(
                f"The data folder {self.data_folder} does not exist. Correct --data (or "
                "HARNESS_DATA), or leave it out to download the corpora."
            )
        if Path(self.out).is_file():
            raise HarnessError(f"--out must be a folder, and {self.out} is a file.")

    def replaying(self) -> Options:
        """With what the signature says in place of each option that was left at its default."""
        if not self.signature:
            return self
        said = read_signature(self.signature)
        is_whole = said["metrics"] == "standard"
        return replace(
            self,
            split=cast(Split, said["split"]) if self.split == "test" else self.split,
            limit=self.limit or (int(said["limit"]) if said["limit"].isdecimal() else None),
            # Only plain names, since a signature must never make us run a file or call a server.
            metrics=self.metrics
            or (None if is_whole else re.findall(r"(?<![^,])\w+(?![^,])", said["metrics"])),
            preset=self.preset or cast(Preset | None, said.get("preset")),
            precision=self.precision or cast(Precision | None, said.get("precision")),
        )

    @property
    def data_folder(self) -> Path | None:
        folder = self.data or os.environ.get("HARNESS_DATA")
        return Path(folder).expanduser() if folder else None

    @property
    def to_refresh(self) -> set[str]:
        lists = [self.refresh] if isinstance(self.refresh, str) else self.refresh
        return {name.casefold() for names in lists for name in names_in(names)}


class OptionKeywords(TypedDict, total=False):
    """`Options` as type checkers see it in `**options`. A test keeps the two alike."""

    data: Location | None
    store: Location | None
    out: Location
    preset: Preset | None
    precision: Precision | None
    split: Split
    limit: int | None
    train_size: int | None
    seeds: int
    metrics: Metrics | None
    rank_by: str | None
    settings: Mapping[str, object]
    refresh: str | Sequence[str]
    signature: str | None
    released: bool
    address: str | None
    actors: int | None
    shard_size: int
    timeout: float
    quiet: bool
