"""From judges and scored rows to a board."""

import platform
from collections.abc import Sequence
from dataclasses import replace
from importlib import metadata

from harness.board.schema import Board, Judge, Method, Row
from harness.data_check import as_table, check_data
from harness.entrants import public_settings
from harness.judging import Judging, scores_by_column
from harness.metric import Item
from harness.records import Scored
from harness.statistics.bootstrap import RESAMPLES
from harness.statistics.ranks import rank_intervals, wins
from harness.terminal import aligned
from harness.workflow import all_of

_NEAR_CHANCE = 60
_LIBRARIES = ("style-harness", "torch", "transformers", "ray", "kenlm", "sacrebleu", "numpy")


async def describe(judging: Judging) -> Board:
    """The board without rows. Its judges are fitted and checked on the way."""
    session, task, dataset = judging.session, judging.task, judging.dataset
    checked = check_data(dataset)
    session.progress.say("\n".join([aligned(as_table(checked)), *dataset.notes]))
    judges = await all_of(_judge(judging, name) for name in judging.metrics)
    ranking = [
        column for column in judging.columns if column.better != "neither"
    ] or judging.columns
    hardware = session.hardware
    gpus = "".join(f", {hardware.gpus.count(name)} x {name}" for name in sorted(set(hardware.gpus)))
    method = Method(
        task.styles,
        task.credit,
        task.licence,
        task.synthetic,
        task.cased,
        session.precision,
        checked,
        list(dataset.differing),
        judges,
        RESAMPLES,
        {
            "python": platform.python_version(),
            **{name: metadata.version(name) for name in _LIBRARIES},
        },
        f"{hardware.processor}, {hardware.slots} cores{gpus}",
    )
    warnings = [
        f"A judge behind {judge.metric} is near chance ({check.replace('_', ' ')} {value:.1f}%), "
        "so that score says little."
        for judge in judges
        for check, value in judge.checks.items()
        if check.endswith("accuracy") and value < _NEAR_CHANCE
    ]
    for warning in warnings:
        session.progress.say(f"{task.title}: {warning}")
    return Board(
        task.name,
        session.preset,
        len(judging.examples),
        judging.protocol,
        judging.columns,
        next((column for column in ranking if column.headline), ranking[0]).name,
        method,
        warnings,
        list(dataset.notes),
    )


async def _judge(judging: Judging, name: str) -> Judge:
    metric = judging.metrics[name]
    fitted = await judging.fit(name)
    checks = {
        f"{type(part).__name__} {check}": round(value, 2)
        for part, key in judging.setups[name].part_keys.items()
        for check, value in fitted[key].info["checks"].items()
    }
    if metric.recognises_style:
        first, second = judging.task.styles
        real = [
            Item(e.source, e.source, first if e.target == second else second)
            for e in judging.whole_split
        ]
        sums = (await judging.statistics(name, real)).sum(0, keepdims=True)
        accuracy = scores_by_column(metric, sums)[metric.columns[0].name].item()
        checks[f"{judging.protocol.split}_accuracy"] = round(accuracy, 2)
    return Judge(name, public_settings(metric), checks)


def ranked(board: Board, scored: Sequence[Scored], carried: Sequence[Row] = ()) -> Board:
    """`carried` rows keep their figures, but cannot be tested without their sentences' scores."""
    rows = {own.row.system: replace(own.row, best_in=[]) for own in scored}
    for column in board.columns:
        estimates = {
            o.row.system: o.estimates[column.name] for o in scored if column.name in o.estimates
        }
        if not estimates or column.better == "neither":
            continue
        beats = wins(list(estimates.values()), column.better == "lower")
        values = [estimate.value for estimate in estimates.values()]
        best = values.index(min(values) if column.better == "lower" else max(values))
        for name, beaten, rank in zip(estimates, beats[best], rank_intervals(beats), strict=True):
            if not beaten:
                rows[name].best_in.append(column.name)
            if column.name == board.ranked_by:
                rows[name].rank = rank

    sign = 1 if board.column(board.ranked_by).better == "lower" else -1

    def order(row: Row) -> tuple[bool, float, str]:
        score = row.metrics.get(board.ranked_by)
        return score is None, sign * score.value if score else 0, row.system

    unranked = [replace(row, rank=None, best_in=[]) for row in carried]
    return replace(board, rows=sorted([*rows.values(), *unranked], key=order))
