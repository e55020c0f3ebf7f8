"""A study: a seeded sample of outputs, and the answers given about them. Both are kept for good."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import Literal

import msgspec

from harness.boards.stored import StoredBoard
from harness.core.task import fingerprint_of
from harness.digest import digest
from harness.storage.store import Entry, Store
from harness.text.normalise import as_typed, normalise, skeleton

Design = Literal["best", "marks"]
ASPECTS = ("style", "content", "fluency")
NO_PREFERENCE = 0
#: Ends the name under which a system's samples from noise are rated.
SAMPLES = " (samples)"
#: By aspect: a mark, or the number of the chosen option, counted from 1.
Answer = dict[str, int]


@dataclass(frozen=True)
class Option:
    text: str
    #: Systems that wrote the same share one option, and its credit.
    systems: tuple[str, ...]


@dataclass(frozen=True)
class Question:
    #: Its place among the board's examples, or None for a sample from noise.
    sentence: int | None
    source: str
    target: str
    options: tuple[Option, ...]

    @property
    def aspects(self) -> tuple[str, ...]:
        return ASPECTS if self.source else ("style", "fluency")


@dataclass(frozen=True)
class Study:
    name: str
    task: str
    #: The fingerprint of the examples that `Question.sentence` counts in.
    examples: str
    design: Design
    #: Answers refer to these by their place, so they are only ever added to.
    questions: tuple[Question, ...]
    #: Part of the page's address. No other site can know it, so none can post to the page.
    secret: str = ""
    #: As they were asked for. The first release did not keep them.
    items: int | None = None
    seed: int | None = None
    #: The share of the sentences, in percent, that were not drawn since all systems wrote the same.
    identical: float = 0.0

    @cached_property
    def asked(self) -> list[int]:
        """The numbers of the questions that raters get. A choice among one output is none."""
        return [
            number
            for number, question in enumerate(self.questions)
            if self.design == "marks" or len(question.options) > 1
        ]

    @property
    def systems(self) -> list[str]:
        return self._authors(samples=False)

    @property
    def sampled_systems(self) -> list[str]:
        return [name.removesuffix(SAMPLES) for name in self._authors(samples=True)]

    @property
    def sentences(self) -> set[int]:
        return {question.sentence for question in self.questions if question.sentence is not None}

    def choices(self, question: Question) -> range:
        if self.design == "marks":
            return range(1, 6)
        return range(NO_PREFERENCE, len(question.options) + 1)

    def is_of(self, stored: StoredBoard) -> bool:
        """Whether that board has the sentences from which it was drawn."""
        return stored.protocol.task == self.task and (
            fingerprint_of(stored.examples()) == self.examples
        )

    def _authors(self, samples: bool) -> list[str]:
        questions = (q for q in self.questions if (q.sentence is None) == samples)
        return sorted({name for q in questions for option in q.options for name in option.systems})


def shown(text: str, cased: bool) -> str:
    """One spelling for all, since tokenisation and case would give a system away."""
    return as_typed(normalise(text, cased))


def was_shown_as(output: str, text: str, cased: bool) -> bool:
    """Spaces and apostrophes do not count, since releases differ in how they normalise those."""
    now, then = (shown(each, cased).replace(" ", "").replace("'", "") for each in (output, text))
    return now == then


class Studies:
    """A task's studies."""

    def __init__(self, store: Store, task: str) -> None:
        self._shelf = store.kept("studies", digest(task))

    def __iter__(self) -> Iterator[Study]:
        return (msgspec.convert(entry.info, Study) for entry in self._shelf.entries())

    def get(self, name: str) -> Study | None:
        return next((study for study in self if study.name == name), None)

    def put(self, drawn: Study) -> Study:
        """Returns it with its secret."""
        study = replace(drawn, secret=drawn.secret or secrets.token_urlsafe(12))
        info = {"label": f"{study.task}: {study.name}", **msgspec.to_builtins(study)}
        self._shelf.put(digest(study.name), Entry(info))
        return study


class Answers:
    """One entry per rater and question, so raters never write to the same file.

    A rater is their exact name: "Sam" and "sam" are two people unless one of them says otherwise.
    """

    def __init__(self, store: Store, study: Study) -> None:
        self.study, self._label = study, f"{study.task}: {study.name}"
        self._answers = store.kept("ratings", digest(study.secret))
        self._raters = store.kept("raters", digest(study.secret))

    def put(self, rater: str, question: int, answer: Answer) -> None:
        if not rater.strip() or question not in self.study.asked:
            raise ValueError(rater, question)
        asked = self.study.questions[question]
        choices = self.study.choices(asked)
        if set(answer) != set(asked.aspects) or any(v not in choices for v in answer.values()):
            raise ValueError(answer)
        info = {"label": self._label, "rater": rater, "question": question, "answer": answer}
        self._answers.put(digest(rater, question), Entry(info))

    def get(self, rater: str, question: int) -> Answer | None:
        entry = self._answers.get(digest(rater, question))
        return entry.info["answer"] if entry else None

    def unanswered(self, rater: str) -> list[int]:
        return [n for n in self.study.asked if not self._answers.path(digest(rater, n)).exists()]

    def by_question(self) -> dict[int, dict[str, Answer]]:
        given: dict[int, dict[str, Answer]] = defaultdict(dict)
        for entry in self._answers.entries():
            given[entry.info["question"]][entry.info["rater"]] = entry.info["answer"]
        return {number: given[number] for number in self.study.asked if number in given}

    def progress(self) -> dict[str, int]:
        """Every rater, with the count of their answers."""
        counts = Counter(rater for given in self.by_question().values() for rater in given)
        joined = (entry.info["rater"] for entry in self._raters.entries())
        return {rater: counts[rater] for rater in sorted({*joined, *counts})}

    def has_joined(self, rater: str) -> bool:
        """The first release kept no list of raters, and their names in lower case."""
        return self._raters.path(digest(rater)).exists()

    def join(self, rater: str) -> None:
        self._raters.put(digest(rater), Entry({"label": self._label, "rater": rater}))

    def lookalikes(self, name: str, typos: bool = True) -> dict[str, int]:
        """The progress of raters who may be the same person: other case, accents or spacing."""

        def is_alike(rater: str) -> bool:
            first, second = (skeleton(each) or each for each in (name, rater))
            return SequenceMatcher(None, first, second).ratio() >= (0.8 if typos else 1)

        return {rater: count for rater, count in self.progress().items() if is_alike(rater)}

    def remove(self, rater: str) -> None:
        for question in range(len(self.study.questions)):
            self._answers.remove(digest(rater, question))
        self._raters.remove(digest(rater))
