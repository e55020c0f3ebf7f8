"""Style accuracy, by an attention CNN trained on the task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness.core.metric import Column, Floats, Item, Measure, Metric, counted
from harness.core.part import Context
from harness.core.presets import ByPreset
from harness.core.recipe import Recipe
from harness.text.conventions import Conventions
from tasks.judges.kinds import class_logits
from tasks.judges.style_cnn import AttentionCnn


@dataclass(frozen=True)
class Accuracy(Metric):
    recognises_style = True

    judge: AttentionCnn = AttentionCnn()

    @property
    def columns(self) -> tuple[Column, ...]:
        about = "share of outputs to which an attention CNN gives the target style"
        return (Column("accuracy", about, headline=True, measures="style"),)

    def load(self, context: Context) -> Measure:
        classify, styles = context.use(self.judge), context.conventions.styles

        def measure(items: Sequence[Item]) -> Floats:
            verdicts = class_logits(classify([item.output for item in items])).argmax(1)
            return counted(verdicts == [styles.index(item.target) for item in items])

        return measure

    def remark(self, conventions: Conventions, checks: Mapping[str, float]) -> str:
        if any(name.endswith("styles_without_text") for name in checks):
            return "It cannot know a style that has no training text, so a copy may pass."
        return ""


_CPU = AttentionCnn(128, recipe=Recipe(steps=3000, epochs=4, batch_size=128, learning_rate=3e-3))
_SMOKE = AttentionCnn(16, 8, recipe=Recipe(steps=60, learning_rate=2e-2, evaluations=1))
ACCURACY: ByPreset[Accuracy] = {
    "paper": Accuracy(),
    "cpu": Accuracy(_CPU),
    "smoke": Accuracy(_SMOKE),
}
