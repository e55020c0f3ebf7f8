"""Putting outputs made elsewhere on a board."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from harness.api.keywords import takes_options
from harness.core.task import Example, Task
from harness.errors import HarnessError
from harness.outputs.submitted import Submission
from harness.pipeline.evaluation import Evaluation
from harness.pipeline.options import Location, OptionKeywords, Options
from harness.pipeline.run import Outcome
from harness.pipeline.session import Session
from harness.pipeline.submitting import submit
from harness.plugins import registry


@takes_options
def score(
    task: str | Task,
    name: str | Sequence[str],
    files: Location | Sequence[Location] = (),
    *,
    outputs: Sequence[str] | Sequence[Sequence[str]] | None = None,
    column: str | None = None,
    encoding: str | None = None,
    verbatim: bool = False,
    trust_order: bool = False,
    supervision: str = "unknown",
    credit: str = "",
    **options: Unpack[OptionKeywords],
) -> Outcome:
    """Put outputs made elsewhere on a board: `files`, or `outputs` in test order.

    With `seeds`, give each seed's files in turn, or a list of outputs for each.
    With several names, give each row's files in turn. The judges are then loaded only once.
    """
    session = Session(Options(**options), scores_here=True)
    seeds = session.options.seeds
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
    names = [name] if isinstance(name, str) else list(name)
    if len(names) != 1 and (outputs is not None or not names or len(paths) % len(names)):
        raise HarnessError("Give each name as many files as the others, in the order of the names.")
    paths_of = dict(zip(map(str.strip, names), _in_turn(paths, len(names)), strict=True))

    def read(evaluation: Evaluation, label: str) -> tuple[Submission, Sequence[Example]]:
        from harness.outputs.reading import listed_outputs, read_outputs

        dataset, whole = evaluation.dataset, evaluation.whole_split
        how: dict[str, Any] = {
            "trust_order": trust_order,
            "verbatim": verbatim,
            "limited": evaluation.examples,
        }
        if outputs is None:
            groups = _by_seed(paths_of[label], seeds)
            runs = [
                read_outputs(files, dataset, whole, column, encoding=encoding, **how)
                for files in groups
            ]
        else:
            runs = [
                listed_outputs(texts, dataset, whole, **how)
                for texts in _listed_by_seed(outputs, seeds)
            ]
        if len({len(run.results) for run in runs}) > 1:
            raise HarnessError(
                "Some seeds cover the whole split and some only the limit. Give them alike."
            )
        for run in runs:
            session.progress.say(run.account)
        remark = " ".join(dict.fromkeys(run.remark for run in runs)).strip()
        first, *others = (run.results for run in runs)
        return Submission(label, first, supervision, remark, others, credit), runs[0].examples

    return submit(session, registry.task(task), names, read)


def _by_seed(paths: Sequence[Path], seeds: int) -> list[Sequence[Path]]:
    if len(paths) % seeds or not paths:
        raise HarnessError(
            f"Give one file for each of the {seeds} seed(s), or one per direction for each in turn."
        )
    if len(set(map(Path.resolve, paths))) < len(paths) and seeds > 1:
        raise HarnessError("One file is given twice. Each seed needs outputs of its own.")
    return _in_turn(paths, seeds)


def _in_turn(paths: Sequence[Path], groups: int) -> list[Sequence[Path]]:
    size = len(paths) // groups
    return [paths[group * size : (group + 1) * size] for group in range(groups)]


def _listed_by_seed(outputs: Sequence[Any], seeds: int) -> Sequence[Sequence[str]]:
    if seeds > 1 and (len(outputs) != seeds or any(isinstance(texts, str) for texts in outputs)):
        raise HarnessError(f"With {seeds} seeds, outputs must be {seeds} lists of texts.")
    return outputs if seeds > 1 else [outputs]
