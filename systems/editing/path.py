"""A sentence, and the edits that led to it."""

from dataclasses import dataclass

from harness.core.system import Edit, Result
from harness.text.conventions import Conventions
from harness.text.render import render
from systems.editing import Splice, Words


def spliced(words: Words, splice: Splice) -> Words:
    start, end, new = splice
    return words[:start] + new + words[end:]


@dataclass(frozen=True)
class Path:
    #: Every sentence on the way, the source first.
    sentences: tuple[Words, ...]
    splices: tuple[Splice, ...] = ()
    score: float = 0.0
    target_probability: float = 0.0

    @property
    def words(self) -> Words:
        return self.sentences[-1]

    def then(self, splice: Splice, score: float, target_probability: float) -> Path:
        sentences = (*self.sentences, spliced(self.words, splice))
        return Path(sentences, (*self.splices, splice), score, target_probability)

    def result(self, source: str, stopped: str, conventions: Conventions) -> Result:
        origins: list[int | None] = list(range(len(self.sentences[0])))
        edits = []
        for words, (start, end, new) in zip(self.sentences, self.splices, strict=False):
            origins[start:end] = [None] * len(new)
            old = words[start:end]
            edits.append(
                Edit(
                    "substitute" if old and new else "insert" if new else "delete",
                    start,
                    " ".join(old),
                    " ".join(new),
                )
            )
        return Result(render(source, self.words, conventions, origins), tuple(edits), stopped)
