"""Scoring any rewrites in this process, with the judges loaded once."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from harness.api.keywords import takes_options
from harness.core.contracts import score_items, scores_by_column, total_scores
from harness.core.metric import Floats, Item, Measure
from harness.core.task import Task
from harness.errors import HarnessError
from harness.pipeline.in_process import fitted_context, running_here
from harness.pipeline.options import OptionKeywords, Options
from harness.pipeline.overrides import check_overrides
from harness.pipeline.selection import choose_metrics
from harness.pipeline.session import Session
from harness.pipeline.standard_judges import shipped_planner, standard_metrics
from harness.plugins import registry
from harness.text.language import foreign_language

if TYPE_CHECKING:
    import evaluate

#: For each rewrite: one reference, or several.
References = Sequence[str | Sequence[str]]


class Scorer:
    """A task's judges, loaded. Get one from `harness.scorer`."""

    def __init__(self, task: Task, options: Options) -> None:
        session = Session(options)
        self.task, self.metrics = task, choose_metrics(task, options, session.preset)
        check_overrides(self.metrics, task, options.settings)
        standard = registry.standard(task, session.preset)
        shipped = standard_metrics(task, session.preset, self.metrics)
        corpus = session.load(task).corpus if len(shipped) < len(self.metrics) else None
        #: The name of the standard that all its metrics are under, or "".
        self.standard = standard.name if standard and not corpus else ""
        self._measures: dict[str, Measure] = {}
        for name, metric in self.metrics.items():
            # A session stops its engine after one piece of work.
            session = Session(options)
            if standard and name in shipped:
                planner = shipped_planner(session, task, standard, name, metric)
            else:
                assert corpus
                planner = session.planner(task, corpus)
            context = fitted_context(session, planner, name, metric)
            with running_here(name):
                self._measures[name] = metric.load(context)
            if standard and name in shipped:
                found = total_scores(metric, self._statistics(name, standard.probes))
                if drift := standard.drift(name, found, session.precision):
                    session.progress.say(drift)
                    self.standard = ""

    def __call__(
        self,
        sources: Sequence[str],
        outputs: Sequence[str],
        targets: str | Sequence[str],
        references: References | None = None,
    ) -> list[dict[str, float]]:
        """Each rewrite's scores, by column. `targets` is one style, or one for each."""
        items = self._items(sources, outputs, targets, references)
        columns: dict[str, Floats] = {}
        for name, metric in self.metrics.items() if items else ():
            columns |= scores_by_column(metric, self._statistics(name, items))
        return [
            {name: float(scores[i]) for name, scores in columns.items()} for i in range(len(items))
        ]

    def total(
        self,
        sources: Sequence[str],
        outputs: Sequence[str],
        targets: str | Sequence[str],
        references: References | None = None,
    ) -> dict[str, float]:
        """The scores of all the rewrites together, as a board would show them."""
        if not (items := self._items(sources, outputs, targets, references)):
            raise HarnessError("There are no rewrites to score.")
        return {
            column: score
            for name, metric in self.metrics.items()
            for column, score in total_scores(metric, self._statistics(name, items)).items()
        }

    def _items(
        self,
        sources: Sequence[str],
        outputs: Sequence[str],
        targets: str | Sequence[str],
        references: References | None,
    ) -> list[Item]:
        if isinstance(sources, str) or isinstance(outputs, str):
            raise HarnessError(
                "Give a list of sources and a list of outputs, even for one rewrite."
            )
        styles = [targets] * len(sources) if isinstance(targets, str) else targets
        given: References = [()] * len(sources) if references is None else references
        if len({len(sources), len(outputs), len(styles), len(given)}) > 1:
            raise HarnessError("Give as many outputs, targets and references as there are sources.")
        items = [
            Item(
                source,
                output,
                self.task.style_named(style),
                (texts,) if isinstance(texts, str) else tuple(texts),
            )
            for source, output, style, texts in zip(sources, outputs, styles, given, strict=True)
        ]
        for name, metric in self.metrics.items():
            if metric.references == "required" and not all(item.references for item in items):
                raise HarnessError(
                    f"{name} needs references for every rewrite. Choose other --metrics."
                )
        return items

    def _statistics(self, name: str, items: Sequence[Item]) -> Floats:
        with running_here(name):
            return score_items(self.metrics[name], self._measures[name], items, self.task.cased)


@takes_options
def scorer(task: str | Task, **options: Unpack[OptionKeywords]) -> Scorer:
    """Load the judges of `metrics`, by default the task's first. Shipped ones need no corpus."""
    found = registry.task(task)
    options["metrics"] = options.get("metrics") or found.metrics[:1]
    return Scorer(found, Options(**options))


@takes_options
def score_pairs(
    task: str | Task, pairs: Sequence[tuple[str, str, str]], **options: Unpack[OptionKeywords]
) -> list[dict[str, float]]:
    """Score `(source, output, target style)` triples. To do so many times, keep a `scorer`."""
    found = registry.task(task)
    if any(isinstance(pair, str) or len(pair) != 3 for pair in pairs):
        raise HarnessError("Each pair must hold a source, an output and a target style.")
    sources, outputs, targets = ([pair[index] for pair in pairs] for index in range(3))
    targets = list(map(found.style_named, targets))
    language = found.language
    if other := foreign_language(sources, language) or foreign_language(outputs, language, sources):
        raise HarnessError(
            f"The pairs look like '{other}', and the judges of {found.name} read '{language}'. "
            "For another language, declare it in a task file."
        )
    return scorer(found, **options)(sources, outputs, targets) if pairs else []


@takes_options
def as_evaluate(
    metric: str, task: str | Task, **options: Unpack[OptionKeywords]
) -> evaluate.Metric:
    """One of our metrics, with the task's judges, as a module of Hugging Face's `evaluate`."""
    from harness.plugins.to_evaluate import StyleMetric

    options["metrics"] = [metric]
    return StyleMetric(scorer(task, **options).total)
