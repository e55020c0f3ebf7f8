"""The keys of a task file."""

from typing import Any, Literal

import msgspec

from harness.errors import HarnessError, unknown_name
from tasks.readers import METRICS

SplitName = Literal["train", "dev", "test"]
#: One path for all of the text, or a path per split.
Paths = str | dict[SplitName, str]


class Data(msgspec.Struct):
    #: A table with a column, or several, per style.
    pairs: Paths | None = None
    #: A table with a column of texts and a column of styles.
    table: Paths | None = None
    #: A text file per style.
    files: dict[str, Paths] | None = None
    #: A Hugging Face data set or a folder of one, in the form of `pairs` or of `table`.
    hub: str | None = None
    config: str | None = None
    revision: str | None = None
    columns: dict[str, str | list[str]] = {}
    #: What the style column calls each style, if not by its name.
    labels: dict[str, str | int] = {}


class Declaration(msgspec.Struct):
    name: str
    styles: tuple[str, str]
    data: Data
    targets: tuple[str, ...] | None = None
    cased: bool = False
    metrics: tuple[str, ...] = METRICS
    credit: str = ""
    licence: str = ""
    settings: dict[str, Any] = {}

    def __post_init__(self) -> None:
        data = self.data
        if (
            not self.name.strip()
            or len({style.strip().casefold() for style in self.styles} - {""}) != 2
        ):
            raise HarnessError("it needs a name and two different styles.")
        if sum(map(bool, (data.pairs, data.table, data.files, data.hub))) != 1:
            raise HarnessError("[data] needs exactly one of pairs, table, files and hub.")
        if data.files and len(data.files) != 2:
            raise HarnessError("[data.files] needs a file for each of the two styles.")
        for style in (*(self.targets or ()), *(data.files or ()), *data.labels):
            if style not in self.styles:
                raise unknown_name("style", style, self.styles)
        for key in data.columns:
            if key not in (roles := self.styles if self.is_parallel else ("text", "style")):
                raise unknown_name("key of [data.columns] called", key, roles)

    @property
    def is_parallel(self) -> bool:
        labelled = {"text", "style"} & set(self.data.columns) or self.data.labels
        return bool(self.data.pairs or (self.data.hub and not labelled))

    def columns(self, role: str) -> list[str]:
        names = self.data.columns.get(role) or role
        return [names] if isinstance(names, str) else names
