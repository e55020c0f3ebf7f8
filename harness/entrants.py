"""The ways onto a board: a system that runs here, released or submitted outputs, or references."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from harness.board.schema import Row
from harness.code_version import code_version
from harness.digest import digest, digest_path
from harness.engine import JobError
from harness.errors import HarnessError
from harness.jobs import transfer_texts
from harness.judging import Judging
from harness.outputs.released import Released
from harness.pretrained import Pretrained
from harness.settings import flatten, shortest_name
from harness.store import Entry
from harness.system import Result, System
from harness.workflow import all_of

HUMAN = "human"


@dataclass(frozen=True)
class Entrant:
    """A system with its settings applied, and the name of its row."""

    name: str
    system: System


def row_name(name: str, system: System, changed: dict[str, Any], train_size: int | None) -> str:
    """A system with other settings is another row."""
    differences = [
        f"{shortest_name(system, path)}={_shown(value)}" for path, value in changed.items()
    ]
    differences += [f"train-size={train_size}"] if train_size and system.parts() else []
    return f"{name}[{','.join(differences)}]" if differences else name


def _shown(value: object) -> str:
    text = " ".join(str(value.public if isinstance(value, Pretrained) else value).split())
    return text if len(text) <= 40 else f"{text[:24]}~{digest(text)[:6]}"


def public_settings(component: object) -> dict[str, Any]:
    """Settings as a board shows them: plain values, and no path of this machine."""

    def plain(value: object) -> object:
        if isinstance(value, Pretrained):
            return value.public
        return value if isinstance(value, bool | int | float | str | None) else repr(value)

    return {path: plain(value) for path, value in flatten(component).items()}


async def enter_system(judging: Judging, entrant: Entrant) -> None:
    session, (name, system) = judging.session, (entrant.name, entrant.system)
    corpus = session.training_corpus(judging.dataset.corpus)
    planner = (
        judging.planner
        if corpus is judging.dataset.corpus
        else session.planner(judging.task, corpus)
    )
    seeds = range(session.options.seeds if system.seeded else 1)
    setups = [planner.setup(name, system, seed) for seed in seeds]
    keys = judging.row_keys([(setup.key, code_version(transfer_texts)) for setup in setups])
    if judging.is_current(name, keys):
        return

    async def run(seed: int) -> tuple[dict[str, Entry], list[Entry]]:
        parts = await session.workflow.fit(planner, name, system, seed)
        return parts, await session.workflow.transfer(setups[seed], judging.examples)

    fits, transfers = zip(*await all_of(map(run, seeds)), strict=True)
    runs = [
        [msgspec.convert(r, Result) for shard in own for r in shard.info["results"]]
        for own in transfers
    ]
    shards = [shard.info for own in transfers for shard in own]
    row = Row(
        name,
        system.kind,
        supervision=system.supervision(corpus),
        train_sentences=sum(map(len, corpus.train)) if system.parts() else None,
        fit_seconds=round(sum(part.info["seconds"] for part in fits[0].values()), 1),
        sentences_per_second=round(
            sum(map(len, runs)) / max(1e-6, sum(s["seconds"] for s in shards)), 1
        ),
        ran_on="; ".join(sorted({shard["ran_on"] for shard in shards} - {""})),
        remark=system.remark(),
        settings=public_settings(system),
    )
    scored = await judging.judge(row, keys, runs)
    for number, (part, key) in enumerate(setups[0].part_keys.items()):
        if curves := fits[0][key].info["curves"]:
            scored.curves[f"{number + 1}. {type(part).__name__}"] = curves
    # Never current, so that the next run tries its failed sentences again.
    judging.records.put(replace(scored, keys=["incomplete"]) if scored.row.failed else scored)


async def enter_outputs(judging: Judging, row: Row, results: Sequence[Result], key: object) -> None:
    """`results` covers the whole split."""
    keys = judging.row_keys([key])
    if not judging.is_current(row.system, keys):
        chosen = [results[position] for position in judging.positions]
        judging.records.put(await judging.judge(row, keys, [chosen]))


async def enter_released(judging: Judging, released: Released) -> None:
    key = [
        *map(digest_path, released.paths),
        repr(replace(released, paths=())),
        code_version(Released),
    ]
    if judging.is_current(released.name, judging.row_keys([key])):
        return
    try:
        results, remark = released.read(judging.dataset)
    except HarnessError as error:
        raise JobError(str(error)) from error
    row = Row(
        released.name,
        "published",
        supervision=released.supervision,
        train_sentences=released.train_sentences,
        credit=released.credit,
        remark=f"{released.remark} {remark}".strip(),
    )
    await enter_outputs(judging, row, results, key)


async def enter_humans(judging: Judging) -> None:
    """Sentence i takes reference i mod k as its output, and is scored against the others."""
    keys = judging.row_keys([HUMAN])
    if judging.is_current(HUMAN, keys):
        return
    results, examples = [], []
    for index, example in enumerate(judging.examples):
        others = list(example.references)
        results.append(Result(others.pop(index % len(others))))
        examples.append(replace(example, references=tuple(others)))
    if all(example.references for example in examples):
        remark = (
            "Takes each reference in turn and is scored against the rest, one fewer than systems."
        )
    else:
        remark = "Is the reference itself, so scores against references are left out."
    row = Row(HUMAN, "human", supervision="none", credit=judging.task.credit, remark=remark)
    judging.records.put(await judging.judge(row, keys, [results], examples))
