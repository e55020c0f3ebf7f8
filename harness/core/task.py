"""Tasks: named styles, the directions between them, their text, and how it is judged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations
from typing import Literal, Self

from harness.core.corpus import Aligned, Corpus, Sides, shuffled, shuffled_apart, shuffled_sides
from harness.core.presets import Preset
from harness.digest import digest
from harness.errors import HarnessError, unknown_name
from harness.files.pinned import Files, Pin
from harness.text.conventions import Conventions, Direction
from harness.text.language import foreign_language, standard_tag

Split = Literal["dev", "test"]
#: Lists of the test sources, each under a name for messages.
Orders = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Example:
    source: str
    #: The name of the style to transfer into.
    target: str
    references: tuple[str, ...] = ()
    #: A reader must give it only where several styles lead to the target.
    source_style: str = ""

    @property
    def direction(self) -> Direction:
        return self.source_style, self.target


@dataclass(frozen=True)
class Splits:
    """What a task's reader returns."""

    dev: Sequence[Example]
    test: Sequence[Example]
    #: By default, the sides of `pairs`.
    train: Sides = ()
    pairs: Sequence[Aligned] = ()
    #: What the board should say about how the text was read.
    notes: Sequence[str] = ()
    #: Dev sentences by style. By default, the sources in `dev`, or else their references.
    dev_text: Sides = ()


@dataclass(frozen=True)
class Task:
    name: str
    styles: tuple[str, ...]
    read: Callable[[Files], Splits]
    #: Names of metrics, in the board's order.
    metrics: tuple[str, ...]
    credit: str = ""
    licence: str = ""
    #: Whether case is part of the style. If not, systems and judges see lower case.
    cased: bool = False
    synthetic: bool = False
    pins: Mapping[str, Pin] = field(default_factory=dict)
    #: Keeps only the directions that lead to these styles.
    targets: tuple[str, ...] | None = None
    #: Overrides in the form that `--set` takes.
    settings: Mapping[str, object] = field(default_factory=dict)
    #: More of them, for systems in one preset alone.
    preset_settings: Mapping[Preset, Mapping[str, object]] = field(
        default_factory=dict, kw_only=True
    )
    #: In test order. By default, from each style to every other.
    directions: tuple[Direction, ...] = ()
    #: A BCP 47 tag.
    language: str = "en"
    #: Styles in words, for prompts and judges, where a name does not say enough.
    descriptions: Mapping[str, str] = field(default_factory=dict)
    #: To be said before any of the text is shown.
    content_warning: str = ""
    #: If not, its text must never go into a file that is meant for the public.
    public: bool = True
    #: The test examples of `read` alone, so that scoring needs no training files.
    read_test: Callable[[Files], Sequence[Example]] | None = None
    #: See `Dataset.other_orders`.
    read_orders: Callable[[Files], Orders] | None = None

    def __post_init__(self) -> None:
        distinct = {style.strip().casefold() for style in self.styles} - {""}
        if len(distinct) < max(2, len(self.styles)):
            raise HarnessError("A task needs two or more styles, each with a different name.")
        ends = [style for direction in self.directions for style in direction]
        for style in (*ends, *(self.targets or ()), *self.descriptions):
            if style not in self.styles:
                raise unknown_name("style", style, self.styles)
        directions = tuple(
            (source, target)
            for source, target in self.directions or permutations(self.styles, 2)
            if target in (self.targets or self.styles)
        )
        if not directions:
            raise HarnessError(
                "No direction leads to one of the targets. Give only one of the two."
            )
        for source, target in directions:
            if source == target or directions.count((source, target)) > 1:
                raise HarnessError(
                    f"Remove the direction from {source} to {target}. Each direction joins two "
                    "different styles, and is listed once."
                )
        object.__setattr__(self, "directions", directions)
        if self.language != "en":
            object.__setattr__(self, "language", standard_tag(self.language))

    @property
    def title(self) -> str:
        return f"{self.name} (synthetic)" if self.synthetic else self.name

    @property
    def conventions(self) -> Conventions:
        """As declared. A corpus's conventions add the spacing of its training text."""
        return self._conventions_of(())

    def in_preset(self, preset: Preset) -> Self:
        return replace(self, settings={**self.preset_settings.get(preset, {}), **self.settings})

    def style_named(self, name: str) -> str:
        for style in self.styles:
            if style.casefold() == name.casefold():
                return style
        raise unknown_name(f"style of {self.name} called", name, self.styles)

    def direction_name(self, direction: Direction) -> str:
        """As a board heads it. The source is named only if several lead to the target."""
        source, target = direction
        shared = sum(other == target for _, other in self.directions) > 1
        return f"{source} to {target}" if shared else f"to {target}"

    def load(self, files: Files) -> Dataset:
        splits = self.read(files)
        train = splits.train or ((),) * len(self.styles)
        if splits.pairs:
            train = shuffled_sides(train) if any(train) else shuffled_apart(splits.pairs)
        conventions = self._conventions_of(train)
        dev, test = (_with_source_styles(e, conventions) for e in (splits.dev, splits.test))
        dev_text = splits.dev_text or [_texts_in(style, dev) for style in self.styles]
        corpus = Corpus(
            conventions,
            train,
            tuple(shuffled(t, f"dev {s}") for s, t in zip(self.styles, dev_text, strict=True)),
            splits.pairs,
            _aligned(dev, self.styles) if splits.pairs else [],
        )
        examples = {"dev": self._in_test_order(dev), "test": self._in_test_order(test)}
        self._check_complete(corpus, examples["dev"])
        return self._dataset(corpus, examples, files, splits.notes)

    def load_test(self, files: Files) -> Dataset:
        """The test examples of `load`, with no dev examples and a corpus that has no text."""
        no_text = ((),) * len(self.styles)
        corpus = Corpus(self.conventions, no_text, no_text)
        if not self.read_test:
            whole = self.load(files)
            return replace(whole, corpus=corpus, examples={**whole.examples, "dev": []})
        test = self._in_test_order(_with_source_styles(self.read_test(files), corpus.conventions))
        return self._dataset(corpus, {"dev": [], "test": test}, files)

    def _conventions_of(self, train: Sides) -> Conventions:
        return Conventions.observe(
            self.styles,
            self.cased,
            train,
            directions=self.directions,
            language=self.language,
            descriptions=tuple(self.descriptions.get(style, style) for style in self.styles),
        )

    def _dataset(
        self,
        corpus: Corpus,
        examples: Mapping[str, Sequence[Example]],
        files: Files,
        notes: Sequence[str] = (),
    ) -> Dataset:
        self._check_directions("test", examples["test"], self.directions)
        if not (self.pins or self.synthetic):
            self._check_language(corpus, examples["test"])
        orders = self.read_orders(files) if self.read_orders else {}
        differing = tuple(dict.fromkeys(files.differing))
        return Dataset(self, corpus, examples, differing, tuple(notes), orders)

    def _in_test_order(self, examples: Sequence[Example]) -> list[Example]:
        return [e for direction in self.directions for e in examples if e.direction == direction]

    def _check_complete(self, corpus: Corpus, dev: Sequence[Example]) -> None:
        """Only a style that is never a target may lack training text, and then dev text too."""
        needed = {*corpus.conventions.targets, *corpus.styles_with_text}
        for split, sides in (("train", corpus.train), ("dev", corpus.dev)):
            for style, side in zip(self.styles, sides, strict=True):
                if style in needed and not side:
                    raise HarnessError(
                        f"The {split} split of {self.name} has no {style} sentence. "
                        "Check its files."
                    )
        self._check_directions("dev", dev, [d for d in self.directions if d[0] in needed])

    def _check_directions(
        self, split: Split, examples: Sequence[Example], wanted: Sequence[Direction]
    ) -> None:
        found = {example.direction for example in examples}
        for source, target in wanted:
            if (source, target) not in found:
                raise HarnessError(
                    f"The {split} split of {self.name} has no {source} sentence to turn {target}. "
                    "Check its files."
                )

    def _check_language(self, corpus: Corpus, test: Sequence[Example]) -> None:
        for style, train in zip(self.styles, corpus.train, strict=True):
            for split, texts in (("training", train), ("test", _texts_in(style, test))):
                if found := foreign_language(texts, self.language):
                    raise HarnessError(
                        f"The {style} {split} text of {self.name} looks like '{found}', but the "
                        f"task's language is '{self.language}', so its scores would mean nothing. "
                        f'Put language = "{found}" at the top of the task file, or '
                        'language = "mul" if the text mixes languages.'
                    )


def _with_source_styles(examples: Sequence[Example], conventions: Conventions) -> list[Example]:
    usual = {style: conventions.source_of(style) for style in conventions.styles}

    def completed(example: Example) -> Example:
        if example.target not in usual:
            raise unknown_name("style", example.target, conventions.styles)
        if not (style := example.source_style or usual[example.target]):
            raise HarnessError(
                f"Several styles lead to {example.target}, so its examples need a source_style."
            )
        if style not in usual:
            raise unknown_name("style", style, conventions.styles)
        return replace(example, source_style=style)

    return list(map(completed, examples))


def sources_in(style: str, examples: Sequence[Example]) -> list[str]:
    """The sources that are in a style. One that goes to several targets counts once."""
    first_targets: dict[str, str] = {}
    return [
        e.source
        for e in examples
        if e.source_style == style and first_targets.setdefault(e.source, e.target) == e.target
    ]


def _texts_in(style: str, examples: Sequence[Example]) -> list[str]:
    references = (text for e in examples if e.target == style for text in e.references)
    return sources_in(style, examples) or list(references)


def _aligned(examples: Sequence[Example], styles: Sequence[str]) -> list[Aligned]:
    """Each source beside its first reference."""
    texts = (
        {e.source_style: e.source, e.target: e.references[0]} for e in examples if e.references
    )
    return list(dict.fromkeys(tuple(row.get(style, "") for style in styles) for row in texts))


@dataclass(frozen=True)
class Dataset:
    """A task with its text read. Examples are in test order: direction by direction."""

    task: Task
    corpus: Corpus
    examples: Mapping[str, Sequence[Example]]
    #: Files that are not the pinned ones, such as a sample of the training text.
    differing: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    #: Other orders in which the test sources are published, which outputs may follow.
    other_orders: Orders = field(default_factory=dict)

    @cached_property
    def fingerprint(self) -> str:
        return digest(
            self.corpus.fingerprint,
            fingerprint_of(self.examples["test"]),
            fingerprint_of(self.examples["dev"]),
        )

    def chosen(self, split: Split, limit: int | None) -> list[int]:
        """The positions of the first `limit` examples of each direction."""
        examples = self.examples[split]
        if not examples:
            raise HarnessError(
                f"{self.task.name} has no {split} sentence in a source style. Use --split test."
            )
        directions = (
            [index for index, example in enumerate(examples) if example.direction == direction]
            for direction in self.task.directions
        )
        return [index for positions in directions for index in positions[:limit]]


def fingerprint_of(examples: Sequence[Example]) -> str:
    """Stored studies name their examples by this hash, so what it covers must not change."""
    return digest([(example.source, example.target, example.references) for example in examples])
