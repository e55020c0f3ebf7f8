"""Greedy and Viterbi search through the field, for many sentences in step.

A softmax over one parent's successors gives the transition probabilities, and a path's
probability is their product. Viterbi keeps the best path into each state (operation, position):

    best[t + 1][state] = max over live paths p of  best[t][p] + log P(state | p)

Different sentences share a state, so this is exact only up to two edits. Greedy search is the
same recurrence with one live state. Ties go to the better parent, then to the lower state.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from harness.core.metric import Floats
from harness.core.part import Context
from harness.core.system import Result, Transfer
from harness.text.conventions import Conventions
from harness.text.words import split_words
from systems.crf_edit.field import Field, Successors
from systems.editing import Words
from systems.editing.path import Path, spliced

if TYPE_CHECKING:
    from systems.crf_edit import CrfEdit


def load(settings: CrfEdit, context: Context) -> Transfer:
    for part in settings.parts():
        context.use(part)

    def transfer(texts: Sequence[str], target: str) -> list[Result]:
        field = Field(settings, context, context.conventions.styles.index(target))
        return rewrite(texts, field, settings, context.conventions)

    return transfer


def rewrite(
    texts: Sequence[str], field: Field, settings: CrfEdit, conventions: Conventions
) -> list[Result]:
    width = 1 if settings.search == "greedy" else settings.live_states
    live = {i: [Path((tuple(split_words(t, conventions.cased)),))] for i, t in enumerate(texts)}
    results = {}
    while live:
        parents = list(dict.fromkeys(path.words for paths in live.values() for path in paths))
        successors = dict(zip(parents, field.successors(parents), strict=True))
        for index, paths in list(live.items()):
            live[index] = advance(paths, successors, width)
            best = (live[index] or paths)[0]
            if stopped := _reason_to_stop(best, settings) if live[index] else "no edit left":
                results[index] = best.result(texts[index], stopped, conventions)
                del live[index]
    return [results[index] for index in range(len(texts))]


def _reason_to_stop(path: Path, settings: CrfEdit) -> str:
    if path.target_probability > settings.threshold:
        return "target style reached"
    return "edit limit" if len(path.splices) >= settings.max_edits else ""


def advance(
    paths: list[Path], successors: dict[Words, Successors], width: int | None
) -> list[Path]:
    """The best path into each state after one more edit, best first."""
    options = [successors[path.words] for path in paths]
    table = np.full((len(paths), max(len(option.splices) for option in options)), -np.inf)
    for row, path, option in zip(table, paths, options, strict=True):
        row[: len(option.splices)] = path.score + _transitions(path, option)
    parents, best = table.argmax(0), table.max(0)
    advanced = []
    for state in np.argsort(-best, kind="stable")[:width]:
        if best[state] > -np.inf:
            path, option = paths[parents[state]], options[parents[state]]
            advanced.append(
                path.then(option.splices[state], best[state], option.target_probabilities[state])
            )
    return advanced


def _transitions(path: Path, successors: Successors) -> Floats:
    """Log probabilities. An empty sentence, or one already on the path, is no successor."""
    barred = {(), *path.sentences}
    allowed = [spliced(path.words, splice) not in barred for splice in successors.splices]
    scores = np.where(allowed, successors.scores, -np.inf)
    return scores - np.logaddexp.reduce(scores) if any(allowed) else scores
