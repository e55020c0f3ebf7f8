"""Words to indices and back."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Self

PAD, UNKNOWN, START, END = range(4)
#: No tokeniser of ours keeps angle brackets on a word, so no text can spell these.
SPECIALS = ("<pad>", "<unk>", "<s>", "</s>")


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self.indices = {word: index for index, word in enumerate(words)}

    @classmethod
    def of(cls, sentences: Iterable[Iterable[str]], size: int, min_count: int = 1) -> Self:
        """The special tokens, then the most frequent words."""
        counts = Counter(chain.from_iterable(sentences))
        ranked = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))[:size]
        return cls([*SPECIALS, *(word for word, count in ranked if count >= min_count)])

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self.indices.get(word, UNKNOWN) for word in words]

    def framed(self, words: Iterable[str]) -> list[int]:
        return [START, *self.encode(words), END]

    def to_bytes(self) -> bytes:
        return json.dumps(self.words).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(json.loads(data))
