"""Controls: ways to score without transferring anything. A sound score puts them all low."""

import json
import random
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from math import log
from typing import ClassVar

from harness.core.bounds import Count
from harness.core.corpus import Corpus, shuffled
from harness.core.part import Artifact, Context, Needs, Part
from harness.core.system import Kind, System, Transfer
from harness.text.words import is_unspaced, split_at_spaces


@dataclass(frozen=True)
class Control(System):
    kind: ClassVar[Kind] = "control"
    needs = Needs(gpu=0)


@dataclass(frozen=True)
class Copy(Control):
    """Returns the source."""

    def load(self, context: Context) -> Transfer:
        return lambda texts, target: texts


@dataclass(frozen=True)
class Sentences(Part[dict[str, list[str]]]):
    """Some training sentences of each style that has any."""

    seeded = False
    needs = Needs(gpu=0)

    @abstractmethod
    def choose(self, texts: Sequence[str], others: Sequence[str]) -> list[str]: ...

    def fit(self, corpus: Corpus, context: Context) -> Artifact:
        by_style = {}
        for index, (style, texts) in enumerate(zip(corpus.styles, corpus.train, strict=True)):
            others = chain(*corpus.train[:index], *corpus.train[index + 1 :])
            if texts:
                by_style[style] = self.choose(texts, list(others))
        return Artifact({"sentences.json": json.dumps(by_style).encode()})

    def load(self, artifact: Artifact, context: Context) -> dict[str, list[str]]:
        return json.loads(artifact.files["sentences.json"])


@dataclass(frozen=True)
class StockSentence(Sentences):
    """The short sentence with the commonest phrasing and the word most typical of its style."""

    def choose(self, texts: Sequence[str], others: Sequence[str]) -> list[str]:
        here, there = (
            Counter(w for text in side for w in split_at_spaces(text.lower()))
            for side in (texts, others)
        )
        bigrams = Counter(
            pair for text in texts for pair in pairwise(["", *split_at_spaces(text.lower())])
        )
        balance = max(1, len(others)) / len(texts)

        def typicality(text: str) -> tuple[bool, float]:
            words = split_at_spaces(text.lower())
            salience = max(log(balance * (here[word] + 5) / (there[word] + 5)) for word in words)
            common = min(log(bigrams[pair]) for pair in pairwise(["", *words]))
            return 4 <= len(words) <= 6 and words[-1][-1] in ".!。！", salience + common

        return [max(sorted(set(texts)), key=typicality)]


@dataclass(frozen=True)
class Sample(Sentences):
    size: Count = 50_000

    def choose(self, texts: Sequence[str], others: Sequence[str]) -> list[str]:
        return shuffled(sorted(set(texts)), "retrieval")[: self.size]


@dataclass(frozen=True)
class Constant(Control):
    """Returns one stock sentence of the target style."""

    stock: StockSentence = StockSentence()

    def load(self, context: Context) -> Transfer:
        stock = context.use(self.stock)
        return lambda texts, target: stock[target] * len(texts)


@dataclass(frozen=True)
class StockClause(Control):
    """Returns the source with a stock sentence of the target style joined on."""

    stock: StockSentence = StockSentence()

    def load(self, context: Context) -> Transfer:
        stock = context.use(self.stock)
        comma = " ," if context.conventions.spaced_punctuation else ","

        def joined(text: str, clause: str) -> str:
            if is_unspaced(clause):
                return f"{text.rstrip(' 。！？')}，{clause}"
            return f"{text.rstrip(' .!?')}{comma} {clause}"

        return lambda texts, target: [joined(text, stock[target][0]) for text in texts]


@dataclass(frozen=True)
class Retrieve(Control):
    """Returns the training sentence of the target style that is nearest by TF-IDF."""

    pool: Sample = Sample()

    def load(self, context: Context) -> Transfer:
        nearest = {style: _nearest_in(pool) for style, pool in context.use(self.pool).items()}
        return lambda texts, target: nearest[target](texts)


@dataclass(frozen=True)
class CoinFlip(Retrieve):
    """Copies half of the sentences, and retrieves for the rest."""

    def load(self, context: Context) -> Transfer:
        retrieve = super().load(context)
        # The text seeds its texts coin, so shards and order change nothing.
        return lambda texts, target: [
            text if random.Random(text).random() < 0.5 else found
            for text, found in zip(texts, retrieve(texts, target), strict=True)
        ]


def _nearest_in(pool: Sequence[str]) -> Callable[[Sequence[str]], list[str]]:
    from harness.text.tfidf import TfIdf

    index = TfIdf(pool)
    return lambda texts: [pool[position] for position in index.nearest(texts)[0]]


COPY, CONSTANT, STOCK_CLAUSE = Copy(), Constant(), StockClause()
RETRIEVE, COIN_FLIP = Retrieve(), CoinFlip()
