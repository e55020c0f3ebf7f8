"""The headline score: the mean over sentences of style x content x fluency."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harness.core.metric import Column, Floats, Item, Measure, Metric, counted
from harness.core.part import Context, Part
from harness.core.presets import ByPreset
from harness.core.pretrained import MINILM, Pretrained
from harness.core.recipe import Recipe
from harness.text.conventions import Conventions
from harness.text.language import is_english
from tasks.judges.encoder_judges import FluencyJudge, LanguageJudge, StyleJudge
from tasks.judges.fitted_scores import content_scorer, fluency_scorer
from tasks.judges.kinds import ItemScorer
from tasks.judges.learned import ENCODER, LearnedJudge
from tasks.judges.learned.styles import standing
from tasks.judges.style_scores import CheckedStyle, UsersClassifier, classifier_scorer

_COLUMNS = (
    Column("joint", "mean over sentences of style x content x fluency", headline=True),
    Column("style", "how fully the output is in the target style"),
    Column(
        "content", "how much of the source's meaning it keeps", headline=True, measures="content"
    ),
    Column("fluency", "how well formed and sensible it is", headline=True),
)
_UNVALIDATED = "That has not been validated against people's ratings."


@dataclass(frozen=True)
class Product(Metric):
    """`joint`, whoever gives its three parts."""

    @property
    def columns(self) -> tuple[Column, ...]:
        return _COLUMNS

    @abstractmethod
    def marker(self, context: Context) -> ItemScorer:
        """Gives style, content and fluency, each from 0 to 1."""

    def for_task(self, language: str, is_built_in: bool) -> Product:
        return self

    def load(self, context: Context) -> Measure:
        mark = self.marker(context)

        def measure(items: Sequence[Item]) -> Floats:
            marks = mark(items)
            return counted(marks.prod(1), *marks.T)

        return measure


@dataclass(frozen=True)
class LearnedJoint(Product):
    judge: LearnedJudge = LearnedJudge()
    #: On a user's own task, what may judge style in the learned judge's place.
    style: CheckedStyle | UsersClassifier | None = None

    def marker(self, context: Context) -> ItemScorer:
        mark = self.judge.load(context)
        style = context.use(self.style) if self.style else None
        if style is None:
            return mark
        return lambda items: np.column_stack([style(items), mark(items)[:, 1:]])

    def remark(self, conventions: Conventions, checks: Mapping[str, float]) -> str:
        if self.judge.layers:
            return "Only the learned judge's first layers read, so these figures mean nothing."
        judge = f"The learned judge, on {ENCODER.public},"
        judge += " with the user's own adapter," if self.judge.adapter else ""
        if isinstance(self.style, UsersClassifier):
            return (
                f"{judge} gives content and fluency. Style is by the user's classifier "
                f"{self.style.model.public}. {_UNVALIDATED}"
            )
        told_apart = checks.get("CheckedStyle told_apart")
        check = f"It placed {told_apart or 0:.0f}% of real dev sentences in their style"
        if "CheckedStyle dev_accuracy" in checks:
            return (
                f"{judge} gives content and fluency. {check}, which is too few, so style is by a "
                f"classifier fitted on the task. {_UNVALIDATED}"
            )
        if told_apart is not None:
            judge += f" gives all three parts. {check}."
        elif self.style:
            judge += " gives all three parts. Only one style has dev text, so it is unchecked."
        else:
            judge += " gives all three parts."
        styles = list(map(conventions.describe, conventions.targets))
        return judge if self.judge.adapter else f"{judge} {standing(styles)}"


@dataclass(frozen=True)
class FittedJoint(Product):
    """For text that the learned judge cannot read."""

    encodes = True

    style: StyleJudge | UsersClassifier = StyleJudge()
    similarity: Pretrained = MINILM
    fluency: FluencyJudge = FluencyJudge()
    language: LanguageJudge | None = None

    def marker(self, context: Context) -> ItemScorer:
        gains = context.use(self.language) if self.language else None
        scorers = [
            context.use(self.style)
            if isinstance(self.style, UsersClassifier)
            else classifier_scorer(context.use(self.style), context.conventions.styles),
            content_scorer(self.similarity, context),
            fluency_scorer(context.use(self.fluency), gains),
        ]
        return lambda items: np.column_stack([score(items) for score in scorers])

    def remark(self, conventions: Conventions, checks: Mapping[str, float]) -> str:
        style = "the user's" if isinstance(self.style, UsersClassifier) else "a fitted"
        return (
            f"Not the learned judge. Style is by {style} classifier, "
            "content by sentence vectors, and fluency by a fitted classifier"
            f"{' and a language model' if self.language else ''}. {_UNVALIDATED}"
        )


@dataclass(frozen=True)
class Joint(Product):
    """Every setting of `joint`. `for_task` keeps those of the judges that a task needs."""

    judge: LearnedJudge = LearnedJudge()
    #: A trained sequence classifier to judge style.
    classifier: Pretrained | None = None
    style: StyleJudge = StyleJudge()
    similarity: Pretrained = MINILM
    fluency: FluencyJudge = FluencyJudge()
    language: LanguageJudge = LanguageJudge()

    def parts(self) -> list[Part]:
        return []

    def marker(self, context: Context) -> ItemScorer:
        return self.judge.load(context)

    def for_task(self, language: str, is_built_in: bool) -> Product:
        users = UsersClassifier(self.classifier) if self.classifier else None
        # To name a model for one of the fitted judges is to ask for them.
        models = (self.style.encoder, self.similarity, self.fluency.encoder, self.language.model)
        if not is_english(language) or models != (MINILM, MINILM, MINILM, LanguageJudge.model):
            # The default language model knows only English.
            knows_language = is_english(language) or self.language.model != LanguageJudge.model
            likelihood = self.language if knows_language else None
            return FittedJoint(users or self.style, self.similarity, self.fluency, likelihood)
        checked = None if is_built_in else CheckedStyle(self.judge, self.style)
        return LearnedJoint(self.judge, users or checked)


@dataclass(frozen=True)
class Fluency(Metric):
    """The `fluency` column of `joint`, alone."""

    joint: Product = Joint()

    @property
    def columns(self) -> tuple[Column, ...]:
        return _COLUMNS[-1:]

    def parts(self) -> list[Part]:
        return self.joint.parts()

    def for_task(self, language: str, is_built_in: bool) -> Metric:
        # Style plays no part, so the learned judge need not be checked on it.
        return Fluency(self.joint.for_task(language, is_built_in=True))

    def load(self, context: Context) -> Measure:
        mark = self.joint.marker(context)
        return lambda items: counted(mark(items)[:, 2])


_TOKEN_FIT = Recipe(steps=4, batch_size=16, learning_rate=1e-3, evaluations=1)
_SMOKE = Joint(
    LearnedJudge(layers=1),
    style=StyleJudge(layers=1, recipe=_TOKEN_FIT, dev_sentences=20),
    fluency=FluencyJudge(layers=1, recipe=_TOKEN_FIT, dev_sentences=20),
    language=LanguageJudge(layers=1, sentences=10),
)
JOINT: ByPreset[Joint] = {"paper": Joint(), "cpu": Joint(), "smoke": _SMOKE}
FLUENCY: ByPreset[Fluency] = {preset: Fluency(joint) for preset, joint in JOINT.items()}
