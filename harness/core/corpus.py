"""The text that fitting is handed: train and dev splits, never a test sentence."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice
from typing import Literal, Self

from harness.digest import digest
from harness.text.conventions import Conventions, Direction

Pair = tuple[str, str]
#: One meaning in each style of a task, with "" where a style lacks it. With two styles, a pair.
Aligned = tuple[str, ...]
#: One sequence of sentences per style.
Sides = tuple[Sequence[str], ...]


@dataclass(frozen=True)
class Corpus:
    """Sentences by style. A style that is only a source may have none.

    Only `pairs` and `dev_pairs` are aligned. `parallel` reads one direction out of them.
    """

    conventions: Conventions
    train: Sides
    dev: Sides
    pairs: Sequence[Aligned] = ()
    dev_pairs: Sequence[Aligned] = ()

    @property
    def styles(self) -> tuple[str, ...]:
        return self.conventions.styles

    @property
    def directions(self) -> tuple[Direction, ...]:
        return self.conventions.directions

    @property
    def styles_with_text(self) -> tuple[str, ...]:
        """The styles that have training text. Every target is among them."""
        return tuple(style for style, side in zip(self.styles, self.train, strict=True) if side)

    @cached_property
    def fingerprint(self) -> str:
        return digest(repr(self.conventions), self.train, self.dev, self.pairs, self.dev_pairs)

    def parallel(self, source: str, target: str) -> list[Pair]:
        """The training pairs of two styles, as (source text, target text)."""
        return self._between(self.pairs, source, target)

    def dev_parallel(self, source: str, target: str) -> list[Pair]:
        return self._between(self.dev_pairs, source, target)

    def unpaired(self) -> Self:
        return replace(self, pairs=(), dev_pairs=())

    def limited(self, size: int) -> Self:
        """A seeded sample of at most `size` training sentences per style."""
        if not self.pairs:
            return replace(self, train=tuple(shuffled(s, "sample")[:size] for s in self.train))
        pairs, room = [], [size] * len(self.styles)
        for row in shuffled(self.pairs, "sample"):
            if all(left for left, text in zip(room, row, strict=True) if text):
                pairs.append(row)
                room = [left - bool(text) for left, text in zip(room, row, strict=True)]
        sides = zip(shuffled_apart(pairs), self.train, strict=True)
        train = tuple(paired or shuffled(side, "sample")[:size] for paired, side in sides)
        return replace(self, train=train, pairs=pairs)

    def labelled(
        self, split: Literal["train", "dev"], per_style: int | None = None
    ) -> tuple[list[str], list[int]]:
        """Texts and their indices in `styles`, for the styles that have training text.

        The smaller styles repeat, so that the classes are balanced.
        """
        every_side = self.train if split == "train" else self.dev
        sides = {style: side for style, side in enumerate(every_side) if side and self.train[style]}
        count = max(map(len, sides.values()))
        count = min(count, per_style or count)
        texts = [
            text for side in sides.values() for text in islice(cycle(shuffled(side, split)), count)
        ]
        return texts, [style for style in sides for _ in range(count)]

    def _between(self, rows: Sequence[Aligned], source: str, target: str) -> list[Pair]:
        first, second = self.styles.index(source), self.styles.index(target)
        return [(row[first], row[second]) for row in rows if row[first] and row[second]]


def shuffled[Value](items: Sequence[Value], seed: str) -> list[Value]:
    return random.Random(seed).sample(items, len(items))


def shuffled_sides(sides: Sequence[Sequence[str]]) -> Sides:
    """Each side in an order of its own, so that no alignment is left."""
    seeds = ["first", "second", *map(str, range(2, len(sides)))]
    return tuple(shuffled(side, seed) for side, seed in zip(sides, seeds, strict=True))


def shuffled_apart(pairs: Sequence[Aligned]) -> Sides:
    """The sides of a parallel corpus, with no alignment left."""
    return shuffled_sides([list(filter(None, side)) for side in zip(*pairs, strict=True)])
