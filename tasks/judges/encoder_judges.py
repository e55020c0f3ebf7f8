"""The judges that are fitted on a task, where the learned judge does not serve."""

import random
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from harness.core.bounds import Count
from harness.core.corpus import Corpus
from harness.core.part import Part, deferred
from harness.core.pretrained import MINILM, Pretrained
from harness.core.recipe import Recipe
from harness.text.conventions import Conventions
from tasks.judges.checks import too_few_styles
from tasks.judges.corruption import corrupt
from tasks.judges.kinds import Classifier, ItemScorer


@dataclass(frozen=True)
class EncoderJudge(Part[Classifier]):
    """A pretrained encoder, fine-tuned to sort normalised sentences into classes."""

    name: ClassVar[str]

    encoder: Pretrained = MINILM
    #: Use only the encoder's first layers.
    layers: Count | None = None
    recipe: Recipe = Recipe(steps=800, epochs=2, batch_size=32, learning_rate=1.5e-4, evaluations=2)
    dev_sentences: Count = 500

    @abstractmethod
    def classes(self, conventions: Conventions) -> int: ...

    @abstractmethod
    def examples(self, texts: list[str], styles: list[int]) -> tuple[list[str], list[int]]:
        """Texts and their classes, from real sentences and their styles."""

    @abstractmethod
    def prepare(self, text: str) -> str:
        """A normalised text as the encoder is to read it."""

    def split(self, corpus: Corpus, name: Literal["train", "dev"]) -> tuple[list[str], list[int]]:
        from harness.text.normalise import normalise

        wanted = self.recipe.steps * self.recipe.batch_size // 2
        texts, styles = corpus.labelled(name, wanted if name == "train" else self.dev_sentences)
        return self.examples([normalise(t, corpus.conventions.cased) for t in texts], styles)

    fit = deferred("tasks.judges.fine_tuning:fit")
    load = deferred("tasks.judges.fine_tuning:load")


@dataclass(frozen=True)
class StyleJudge(EncoderJudge):
    """Its classes are the task's styles."""

    name: ClassVar[str] = "style judge"

    def obstacle(self, corpus: Corpus) -> str:
        return too_few_styles(corpus)

    def classes(self, conventions: Conventions) -> int:
        return len(conventions.styles)

    def examples(self, texts: list[str], styles: list[int]) -> tuple[list[str], list[int]]:
        return texts, styles

    def prepare(self, text: str) -> str:
        # On a cased task case is style, and an uncased encoder would not see it.
        return " ".join("^ " * min(2, sum(map(str.isupper, word))) + word for word in text.split())


@dataclass(frozen=True)
class FluencyJudge(EncoderJudge):
    """Its logit is positive for a real sentence, and negative for a damaged one."""

    name: ClassVar[str] = "fluency judge"

    recipe: Recipe = replace(EncoderJudge.recipe, steps=1500)

    def classes(self, conventions: Conventions) -> int:
        return 2

    def examples(self, texts: list[str], styles: list[int]) -> tuple[list[str], list[int]]:
        rng = random.Random("fluency")
        real = [words for text in texts if (words := text.split())]
        damaged = [corrupt(words, real, rng) for words in real]
        return [" ".join(words) for words in real + damaged], [1] * len(real) + [0] * len(real)

    def prepare(self, text: str) -> str:
        return with_ending(text)


def with_ending(text: str) -> str:
    """People often leave out the last full stop, and raters do not hold it against them."""
    return text if text.endswith((".", "!", "?")) else f"{text} ."


@dataclass(frozen=True)
class LanguageJudge(Part[ItemScorer]):
    """A pretrained language model. Fitting only measures how likely it finds each style."""

    seeded = False

    model: Pretrained = Pretrained("distilbert/distilgpt2")
    layers: Count | None = None
    #: Dev sentences per style.
    sentences: Count = 300

    fit = deferred("tasks.judges.likelihood:fit")
    load = deferred("tasks.judges.likelihood:load")
