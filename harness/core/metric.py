"""Metrics, in two steps: sentences to additive statistics, then summed statistics to scores.

Intervals, paired tests, directions and shards only ever add statistics up, so they work for
every metric without scoring a sentence twice.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from harness.core.part import Component, Context
from harness.text.conventions import Conventions

Floats = NDArray[np.float64]
ReferenceUse = Literal["required", "preferred", "unused"]


@dataclass(frozen=True)
class Item:
    """One output to judge. It is empty only for a metric that `measures_empty`."""

    source: str
    output: str
    target: str
    references: tuple[str, ...] = ()


@dataclass(frozen=True)
class Column:
    """One score that a metric puts on the board."""

    name: str
    description: str
    better: Literal["higher", "lower", "neither"] = "higher"
    #: Whether the board's first table shows it.
    headline: bool = False
    #: The first column of each kind is an axis of the plot of style against content.
    measures: Literal["style", "content", "other"] = "other"
    #: The least and the most that it can be. None leaves that end open.
    range: tuple[float | None, float | None] = (0, 100)
    #: On a board under a standard: whether that standard defines this column.
    standard: bool = False

    @property
    def worst(self) -> float:
        """The score of an empty output. It is 0 where no range is declared and higher is better."""
        least, most = self.range
        if self.better == "lower":
            return inf if most is None else most
        return least if least is not None else 0 if most is None else -inf


#: Items to an array with one row of statistics per item.
Measure = Callable[[Sequence[Item]], Floats]


@dataclass(frozen=True)
class Metric(Component, ABC):
    #: "required" leaves it off a board whose task has no references.
    references: ClassVar[ReferenceUse] = "unused"

    #: If so, the board shows how it scores real sentences as examples of their own style.
    recognises_style: ClassVar[bool] = False

    #: If not, it gets each text as it was written.
    normalised: ClassVar[bool] = True

    #: If so, it measures empty outputs itself, and `empty_statistics` is not used.
    measures_empty: ClassVar[bool] = False

    #: Whether it fills `context.encodings`. Those of sources and references are then stored.
    encodes: ClassVar[bool] = False

    @property
    @abstractmethod
    def columns(self) -> tuple[Column, ...]: ...

    @abstractmethod
    def load(self, context: Context) -> Measure: ...

    def remark(self, conventions: Conventions, checks: Mapping[str, float]) -> str:
        """What a board should say of this judge. `checks` are its parts', by `PART CHECK`."""
        return ""

    def labelled(self, label: str) -> Metric:
        """The metric as `LABEL=METRIC` asks for it. Some name their columns after the label."""
        return self

    def for_task(self, language: str, is_built_in: bool) -> Metric:
        """The metric that scores such a task. It is chosen once the settings are applied."""
        return self

    def signature(self, conventions: Conventions, references: tuple[int, int]) -> str:
        """How another library would reproduce it, for the board's signature."""
        return ""

    def counts(self, sums: Floats) -> dict[str, float]:
        """What a row counts of its summed statistics, such as a judge's unparsed answers."""
        return {}

    def empty_statistics(self, item: Item) -> Sequence[float]:
        """The statistics of an empty output. By default each column's worst, and a count of 1."""
        return [*(column.worst / 100 for column in self.columns), 1.0]

    def score(self, sums: Floats) -> Floats:
        """Statistics `(..., k)` to scores `(..., columns)`. By default, means in percent."""
        return 100 * sums[..., :-1] / sums[..., -1:]


def counted(*values: Sequence[float] | NDArray) -> Floats:
    """The statistics that the default `score` takes: one 0-to-1 vector a column, and a count."""
    return np.column_stack([*values, np.ones(len(values[0]))]).astype(np.float64)
