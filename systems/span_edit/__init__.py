"""span-edit: a one-pass editor, trained by reinforcement learning against its own critic."""

from dataclasses import dataclass, replace

from harness.core.corpus import Corpus
from harness.core.part import Context
from harness.core.presets import ByPreset
from harness.core.recipe import Recipe
from harness.core.system import System, Transfer
from systems.span_edit.parts import Critic, Editor, Infiller


@dataclass(frozen=True)
class SpanEdit(System):
    """Keeps, deletes, replaces or prefixes each word, all in one pass."""

    editor: Editor = Editor()

    def load(self, context: Context) -> Transfer:
        return context.use(self.editor)

    def obstacle(self, corpus: Corpus) -> str:
        if len(corpus.styles) == 2 and all(corpus.train):
            return ""
        return (
            "it learns by rewriting one style's training text as the other's, "
            "so it needs exactly two styles, each with training text"
        )

    def remark(self) -> str:
        return (
            "Trained on a reward shaped like joint, from models of its own. "
            "Its settings were tuned on dev joint."
        )


_PAPER = Editor(
    Infiller(width=512, recipe=Recipe(30_000, 10, 128, 2e-3)),
    Critic(layers=12, recipe=Recipe(20_000, 5, 64, 1e-4)),
    recipe=replace(Editor.recipe, steps=10_000, epochs=10, batch_size=64),
)
_FEW_STEPS = Recipe(steps=3, batch_size=16, evaluations=1)
_SMOKE = Editor(
    Infiller(width=16, words=300, phrases=20, recipe=_FEW_STEPS),
    Critic(layers=1, recipe=_FEW_STEPS, dev_sentences=10),
    replace(Editor.guide, bigrams=2**12, recipe=Recipe(40, learning_rate=0.2, evaluations=1)),
    drafts=2,
    recipe=_FEW_STEPS,
    dev_sentences=10,
)
SPAN_EDIT: ByPreset[SpanEdit] = {
    "paper": SpanEdit(_PAPER),
    "cpu": SpanEdit(),
    "smoke": SpanEdit(_SMOKE),
}
