"""Scoring rated outputs with any metrics."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from harness.boards.metric_board import MetricBoard, ScoredSet, SetSummary, compare_metrics
from harness.core.contracts import scores_by_column
from harness.core.corpus import Corpus, shuffled
from harness.core.metric import Floats, Metric
from harness.core.ratings import Rated, RatingSet
from harness.core.task import Dataset, Task
from harness.errors import HarnessError, UnavailableError
from harness.pipeline.concurrency import all_of
from harness.pipeline.judges import Judges
from harness.pipeline.overrides import check_overrides
from harness.pipeline.selection import choose_metrics
from harness.pipeline.session import Session
from harness.pipeline.standard_judges import standard_metrics
from harness.plugins import registry


async def validate_metrics(session: Session, sets: Mapping[str, RatingSet]) -> MetricBoard:
    notes: list[str] = []
    # All are read first, so that a missing file is known before anything is scored.
    read = {name: _read(session, name, ratings) for name, ratings in sets.items()}
    scored = {}
    for name, (rated, summary) in read.items():
        task = registry.task(sets[name].task)
        metrics = choose_metrics(task, session.options, session.preset)
        check_overrides(metrics, task, session.options.settings)
        dataset, left_out = _dataset(session, task, metrics)
        notes += _notes(name, dataset, left_out)
        metrics = {n: metric for n, metric in metrics.items() if n not in left_out}
        if metrics:
            judges = await Judges.of(session, dataset, metrics)
            statistics = await _statistics(judges, rated)
            notes += _counts(name, metrics, statistics)
            metrics = {n: m for n, m in metrics.items() if _has_score(m, statistics[n]).any()}
        if metrics:
            scores, parts = _scores(metrics, statistics, list(rated[0].marks))
            scored[name] = ScoredSet(summary, rated, sets[name].success, scores, parts)
    if not scored:
        raise HarnessError(" ".join(["No metric could score these ratings.", *notes]))
    options = session.preset, session.precision, session.options.limit
    return compare_metrics(scored, *options, list(dict.fromkeys(notes)))


def _read(session: Session, name: str, ratings: RatingSet) -> tuple[list[Rated], SetSummary]:
    files = session.files(ratings.pins)
    rated = ratings.read(files)
    if not rated:
        raise HarnessError(f"The files of {name} hold no ratings. Restore them.")
    sources = set(shuffled(sorted({r.item.source for r in rated}), name)[: session.options.limit])
    rated = [r for r in rated if r.item.source in sources]
    systems = {r.system for r in rated} - {""}
    referenced = sum(bool(r.item.references) for r in rated)
    counts = len(rated), len(sources), len(systems), referenced
    return rated, SetSummary(ratings.about, *counts, is_exact=not files.differing)


def _dataset(
    session: Session, task: Task, metrics: Mapping[str, Metric]
) -> tuple[Dataset, dict[str, str]]:
    """With text only if a metric must be fitted. Also returns why any metric is left out."""
    shipped = standard_metrics(task, session.preset, metrics)
    fitted = [name for name, metric in metrics.items() if metric.parts() and name not in shipped]
    no_text = ((),) * len(task.styles)
    bare = Dataset(task, Corpus(task.conventions, no_text, no_text), {})
    try:
        dataset = session.load(task) if fitted else bare
    except UnavailableError:
        if task.public:
            raise
        return bare, dict.fromkeys(fitted, f"it is fitted on {task.name}, which is not here.")
    return dataset, {n: why for n in fitted if (why := metrics[n].obstacle(dataset.corpus))}


def _notes(name: str, dataset: Dataset, left_out: Mapping[str, str]) -> list[str]:
    notes = [f"{metric} is left out on {name}: {why}" for metric, why in left_out.items()]
    if dataset.differing:
        notes.append(f"What is fitted on {dataset.task.name} had a sample of its training text.")
    return notes


async def _statistics(judges: Judges, rated: Sequence[Rated]) -> dict[str, Floats]:
    items = [replace(r.item, references=r.item.references or (r.item.source,)) for r in rated]
    found = await all_of(judges.statistics(name, items) for name in judges.metrics)
    return dict(zip(judges.metrics, found, strict=True))


def _counts(
    ratings: str, metrics: Mapping[str, Metric], statistics: Mapping[str, Floats]
) -> Iterator[str]:
    for name, metric in metrics.items():
        counts = metric.counts(statistics[name].sum(0))
        if listed := ", ".join(f"{what} {count:,.0f}" for what, count in counts.items() if count):
            yield f"{name} on {ratings}: {listed}."
        if not (scored := _has_score(metric, statistics[name])).any():
            yield f"{name} is left out on {ratings}: it gave no score."
        elif unscored := np.sum(~scored):
            yield f"{name} has no score for {unscored:,} of {ratings}; they tie with its worst."


def _has_score(metric: Metric, statistics: Floats) -> NDArray[np.bool_]:
    return np.isfinite(scores_by_column(metric, statistics)[metric.columns[0].name])


def _scores(
    metrics: Mapping[str, Metric], statistics: Mapping[str, Floats], aspects: Sequence[str]
) -> tuple[dict[str, Floats], dict[str, dict[str, Floats]]]:
    """Each metric's scores, and those of its columns that are named for an aspect."""
    scores, parts = {}, {}
    for name, metric in metrics.items():
        (first, whole), *others = _higher_as_better(metric, statistics[name]).items()
        named = {column.removeprefix(f"{first}_"): values for column, values in others}
        parts[name] = {aspect: named[aspect] for aspect in aspects if aspect in named}
        # A lone mark is compared with the part of its name, if the metric has one.
        scores[name] = parts[name].get(aspects[0], whole) if len(aspects) == 1 else whole
    return scores, parts


def _higher_as_better(metric: Metric, statistics: Floats) -> dict[str, Floats]:
    """By column. An output that has no score, such as an empty one, ties with the worst."""
    by_name = scores_by_column(metric, statistics)
    columns = {}
    for column in metric.columns:
        scores = by_name[column.name] * (-1 if column.better == "lower" else 1)
        known = np.isfinite(scores)
        columns[column.name] = np.where(known, scores, scores[known].min() if known.any() else 0)
    return columns
