"""A board, as it stands in `OUT/<task>.json`. It holds numbers and method, never corpus text."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from math import inf, isfinite
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import msgspec

from harness.boards.protocol import Protocol
from harness.core.metric import Column
from harness.core.system import Kind
from harness.errors import unknown_name
from harness.statistics.estimate import Estimate

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1


class Score(msgspec.Struct, frozen=True, omit_defaults=True):
    """A value and its 95% interval. JSON leaves out a bound that the data does not give."""

    value: float
    low: float = -inf
    high: float = inf

    @classmethod
    def of(cls, estimate: Estimate) -> Score:
        figures = zip(cls.__struct_fields__, estimate.interval(), strict=True)
        return cls(**{name: round(figure, 3) for name, figure in figures if isfinite(figure)})


@dataclass
class Row:
    system: str
    kind: Kind
    #: The 95% interval of its rank. None if its sentences' scores are in another store.
    rank: tuple[int, int] | None = None
    metrics: dict[str, Score] = field(default_factory=dict)
    directions: dict[str, dict[str, Score]] = field(default_factory=dict)
    #: The columns in which it cannot be told from the best row.
    best_in: list[str] = field(default_factory=list)
    seeds: int = 1
    supervision: str = "unknown"
    #: Those of its fit, for a row that was trained here.
    preset: str = ""
    train_sentences: int | None = None
    #: Sentences with no output, and those with an empty one, over all seeds.
    failed: int = 0
    empty: int = 0
    #: The sums of its results' counts over all seeds: refusals, tokens, cost and the like.
    counts: dict[str, float] = field(default_factory=dict)
    #: Whether its system failed when last run, so that the figures are an earlier version's.
    outdated: bool = False
    #: Summed over its parts, on one actor each. Rows that share a part each count it.
    fit_seconds: float | None = None
    #: On one actor.
    sentences_per_second: float | None = None
    ran_on: str = ""
    credit: str = ""
    remark: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    #: The key of each metric outside the board's standard that it was scored with.
    judges: dict[str, str] = field(default_factory=dict)

    def with_only(self, columns: Collection[str]) -> Row:
        def kept(scores: dict[str, Score]) -> dict[str, Score]:
            return {name: score for name, score in scores.items() if name in columns}

        directions = {name: kept(scores) for name, scores in self.directions.items()}
        return replace(self, metrics=kept(self.metrics), directions=directions)

    def flat(self) -> dict[str, Any]:
        """As a line of a table, with each score as `NAME`, `NAME_low` and `NAME_high`."""
        best, worst = self.rank or (None, None)
        cells: dict[str, Any] = {"system": self.system, "kind": self.kind}
        cells |= {"rank_low": best, "rank_high": worst}
        for name, score in self.metrics.items():
            cells |= {name: score.value, f"{name}_low": score.low, f"{name}_high": score.high}
        return cells | {"seeds": self.seeds, "supervision": self.supervision}


@dataclass
class Judge:
    metric: str
    settings: dict[str, Any]
    #: Its own figures on held-out real sentences.
    checks: dict[str, float]
    #: Which judge it is, and how far it has been validated for this task.
    remark: str = ""
    columns: list[str] = field(default_factory=list)
    #: Set if it was fitted on one user's text. Only rows scored under this key show its columns.
    key: str = ""


@dataclass
class Method:
    """How a board was made."""

    styles: tuple[str, ...]
    credit: str
    licence: str
    synthetic: bool
    cased: bool
    precision: str
    #: What `harness check` reports: sizes, lengths, duplicates and overlap.
    data: dict[str, dict[str, int | float]]
    #: Files that are not the task's pinned ones. If there are any, the data is a sample.
    sample_files: list[str]
    judges: list[Judge]
    resamples: int
    versions: dict[str, str]
    hardware: str
    #: The fewest and the most references that a sentence has.
    references: tuple[int, int] | None = None
    language: str = "en"
    #: To be said before any of the task's text is shown.
    content_warning: str = ""
    #: Styles in words, where a name does not say enough.
    descriptions: dict[str, str] = field(default_factory=dict)


@dataclass
class StudyComparison:
    """A paired test of two systems' ratings on one aspect."""

    aspect: str
    better: str
    worse: str
    items: int
    difference: Score
    #: After Holm's correction over the aspect's pairs.
    p: float
    #: How many more items would settle a tie, if the difference holds. None if it is settled or 0.
    more_items: int | None = None


@dataclass
class StudyResult:
    """What a human study found."""

    name: str
    design: str
    aspects: list[str]
    raters: int
    answers: int
    #: By system, then by aspect.
    scores: dict[str, dict[str, Score]]
    #: Krippendorff's alpha, by aspect.
    agreement: dict[str, float]
    #: Spearman's correlation, by automatic metric and then by aspect.
    correlations: dict[str, dict[str, float]]
    #: The count of rated items, by system and then by aspect.
    items: dict[str, dict[str, int]] = field(default_factory=dict)
    #: The share of answers that were "no preference", in percent, by aspect.
    no_preference: dict[str, float] = field(default_factory=dict)
    #: The aspects on which all answers were the same, so that alpha is undefined.
    unanimous: list[str] = field(default_factory=list)
    #: The share of sentences left out because all systems wrote the same, in percent.
    identical: float = 0.0
    comparisons: list[StudyComparison] = field(default_factory=list)


@dataclass
class Board:
    task: str
    preset: str
    sentences: int
    protocol: Protocol
    columns: list[Column]
    ranked_by: str
    method: Method
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: Best first.
    rows: list[Row] = field(default_factory=list)
    studies: list[StudyResult] = field(default_factory=list)
    #: The name of the standard that it is scored under, such as `yelp/1`, if any.
    standard: str = ""
    #: One line that says how the numbers were made.
    signature: str = ""
    format: int = FORMAT_VERSION

    @property
    def title(self) -> str:
        return f"{self.task} (synthetic)" if self.method.synthetic else self.task

    @property
    def headline(self) -> list[Column]:
        """The columns of the narrow table, the ranking one first."""
        chosen = [c for c in self.columns if c.headline or c.name == self.ranked_by]
        chosen = chosen if len(self.columns) > 5 else self.columns
        return sorted(chosen, key=lambda column: column.name != self.ranked_by)

    def columns_of(self, row: Row) -> list[str]:
        """The columns in which the row's figures can be compared with those of the others."""
        foreign = [j for j in self.method.judges if j.key and row.judges.get(j.metric) != j.key]
        left_out = {name for judge in foreign for name in judge.columns}
        return [column.name for column in self.columns if column.name not in left_out]

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    def row(self, system: str) -> Row:
        for row in self.rows:
            if row.system.casefold() == system.casefold():
                return row
        raise unknown_name(
            f"row on {self.task}'s board called", system, (r.system for r in self.rows)
        )

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(row.flat() for row in self.rows).set_index("system")

    def _repr_html_(self) -> str:
        # Looked up by name, since the formats lie in a layer above.
        return resolve_name("harness.publish.html:board_html")(self)

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self), indent=1).decode() + "\n"
