"""Calling a system or a metric, and checking what it returns."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, replace
from itertools import compress
from typing import Any

import numpy as np

from harness.core.metric import Floats, Item, Measure, Metric
from harness.core.system import Edit, Result, Transfer
from harness.files.lines import MAX_SENTENCE_CHARACTERS

#: As CUDA and torch's CPU allocator put it. An "illegal memory access" is another matter.
_OUT_OF_MEMORY = re.compile(r"out of memory|can't allocate memory|not enough memory")


class ContractError(Exception):
    """A system or metric returned something that its contract does not allow."""


def transfer_texts(transfer: Transfer, texts: Sequence[str], target: str) -> list[Result]:
    """One checked result per text. Blank text passes through untouched."""

    def checked(batch: Sequence[str]) -> list[Result]:
        returned = transfer(list(batch), target)
        if isinstance(returned, str | bytes | dict) or not isinstance(returned, Iterable):
            raise ContractError(f"it returned a {type(returned).__name__}, not a list of texts")
        results = list(returned)
        if len(results) != len(batch):
            raise ContractError(f"it returned {len(results)} results for {len(batch)} texts")
        for result in results:
            if not isinstance(result, str | Result):
                raise ContractError(f"it returned a {type(result).__name__} in place of a text")
        return [checked_result(Result(r) if isinstance(r, str) else r) for r in results]

    results = iter(_halving(checked, [text for text in texts if text.strip()]))
    return [next(results) if text.strip() else Result(text) for text in texts]


def checked_result(result: Result) -> Result:
    """A result that JSON can hold: no `numpy.str_`, and no half of an emoji."""

    def plain(value: Any) -> Any:
        if isinstance(value, str):
            return value.encode(errors="replace").decode()
        return value.item() if isinstance(value, np.generic) else value

    if not isinstance(result.text, str):
        raise ContractError(f"it returned a {type(result.text).__name__} in place of a text")
    edits = tuple(Edit(*map(plain, astuple(edit))) for edit in result.edits)
    counts = {plain(name): float(count) for name, count in result.counts.items()}
    text, stopped, error, raw = map(plain, (result.text, result.stopped, result.error, result.raw))
    if len(text) > MAX_SENTENCE_CHARACTERS:
        text, error = "", f"the output ran on for {len(text):,} characters"
    return Result(text, edits, stopped, error, raw, counts)


def score_items(metric: Metric, measure: Measure, items: Sequence[Item], cased: bool) -> Floats:
    from harness.text.normalise import normalise_cached

    def normal(item: Item) -> Item:
        texts = (item.source, item.output, *item.references)
        source, output, *references = (normalise_cached(text, cased) for text in texts)
        return Item(source, output, item.target, tuple(references))

    def checked(batch: Sequence[Item]) -> list[Floats]:
        rows = np.asarray(measure(batch), np.float64)
        if rows.ndim != 2 or len(rows) != len(batch) or not np.isfinite(rows).all():
            raise ContractError(
                f"it did not return one row of finite numbers for each of {len(batch)} outputs"
            )
        return list(rows)

    items = [replace(item, output=item.output.strip()) for item in items]
    items = list(map(normal, items)) if metric.normalised else items
    measured = [bool(item.output) or metric.measures_empty for item in items]
    rows = iter(_halving(checked, list(compress(items, measured))))
    return np.array(
        [
            next(rows) if is_measured else metric.empty_statistics(item)
            for item, is_measured in zip(items, measured, strict=True)
        ],
        np.float64,
    )


def scores_by_column(metric: Metric, statistics: Floats) -> dict[str, Floats]:
    """Each column's score for each row of statistics."""
    with np.errstate(all="ignore"):
        table = metric.score(statistics).T
    return dict(zip((column.name for column in metric.columns), table, strict=True))


def total_scores(metric: Metric, statistics: Floats) -> dict[str, float]:
    """Each column's score over all the sentences together."""
    columns = scores_by_column(metric, statistics.sum(0, keepdims=True))
    return {name: score.item() for name, score in columns.items()}


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


def _halving[Value](
    function: Callable[[Sequence[Any]], list[Value]], batch: Sequence[Any]
) -> list[Value]:
    """Out of memory, try each half."""
    try:
        return function(batch) if batch else []
    except (MemoryError, RuntimeError) as error:
        if len(batch) == 1 or not is_out_of_memory(error):
            raise
    # Outside the handler, so that the traceback no longer holds the failed batch's tensors.
    middle = len(batch) // 2
    return _halving(function, batch[:middle]) + _halving(function, batch[middle:])
