"""Rewriting text with a fitted editor."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import torch

from harness.core.part import Artifact, Context
from harness.core.system import Result
from harness.learning.batches import map_batches, pad
from harness.learning.network import inference, vocabulary_of, weights_of, with_weights
from harness.learning.seeding import seeded
from harness.text.words import split_words
from systems.editing import Splice, Words
from systems.editing.path import Path
from systems.span_edit.editor import EditorNetwork, best_draft, splices_of

if TYPE_CHECKING:
    from systems.span_edit.parts import Editor


class Rewriter:
    @seeded
    def __init__(self, settings: Editor, artifact: Artifact, context: Context) -> None:
        self.vocabulary, self.context = vocabulary_of(artifact), context
        weights = weights_of(artifact)
        words, fills = weights["similarity"].shape
        network = EditorNetwork(words, fills, settings.infiller.width)
        self.network = with_weights(network, weights, context)
        self.fills = [
            tuple(self.vocabulary.words[word] for word in fill)
            for fill in self.network.fill_words()
        ]

    def __call__(self, texts: Sequence[str], target: str) -> list[Result]:
        conventions = self.context.conventions
        sources = [tuple(split_words(text, conventions.cased)) for text in texts]
        with inference(self.context):
            edit = partial(self._edit, conventions.styles.index(target))
            splices = map_batches(edit, sources, 1024)
        return [
            _path(words, edits).result(text, "one pass", conventions)
            for text, words, edits in zip(texts, sources, splices, strict=True)
        ]

    def _edit(self, style: int, sources: list[Words]) -> list[list[Splice]]:
        tokens = pad(list(map(self.vocabulary.framed, sources)), self.context.device)
        policy = self.network(tokens, torch.full_like(tokens[:, 0], style))
        operations, fills = best_draft(policy)
        return splices_of(operations[:, 1:], fills[:, 1:], self.fills)


def _path(source: Words, splices: list[Splice]) -> Path:
    """The edits one after another. One that would leave no word is not made."""
    path = Path((source,))
    for start, end, new in splices:
        shift = len(path.words) - len(source)
        if new or end - start < len(path.words):
            path = path.then((start + shift, end + shift, new), 0.0, 0.0)
    return path
