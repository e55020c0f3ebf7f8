"""Beginning a human study, or going on with one."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Unpack, cast

from harness.api.keywords import takes_options
from harness.api.rewriting import sample
from harness.api.stored import stored_board
from harness.boards.stored import StoredBoard
from harness.boards.study import Design, Studies, Study
from harness.boards.study_results import changed_since
from harness.core.presets import Preset
from harness.core.task import Task
from harness.errors import HarnessError
from harness.pipeline.options import OptionKeywords, Options
from harness.pipeline.session import Session
from harness.plugins import registry
from harness.publish.wording import counted, listed
from harness.rating.drawing import check_design, draw_study, extended


@dataclass(frozen=True)
class Request:
    """What was asked of a study. What is None was not given."""

    name: str
    systems: Sequence[str] | None = None
    design: Design | None = None
    items: int | None = None
    seed: int | None = None
    samples: Sequence[str] | None = None
    add_items: int | None = None


@takes_options
def study(
    task: str | Task,
    name: str,
    systems: Sequence[str] | None = None,
    design: Design | None = None,
    items: int | None = None,
    seed: int | None = None,
    samples: Sequence[str] | None = None,
    add_items: int | None = None,
    **options: Unpack[OptionKeywords],
) -> Study:
    """Begin a human study of `systems` and of `samples` from noise, or go on with one.

    A new one has by default the design "best", 50 items and seed 0.
    """
    request = Request(name, systems, design, items, seed, samples, add_items)
    return open_study(task, request, options)[0]


def open_study(
    task: str | Task, request: Request, options: OptionKeywords
) -> tuple[Study, StoredBoard]:
    """The study, and the board of its sentences."""
    session = Session(Options(**options))
    every, say = StoredBoard.every(session.store), session.progress.say
    # A task file's board also goes by the task's name.
    names = {stored.protocol.task.casefold(): stored.protocol.task for stored in every}
    studies = Studies(session.store, names.get(str(task).casefold()) or registry.task(task).name)
    found = studies.get(request.name)

    if found is None:
        if request.add_items or not (request.systems or request.samples):
            known = ", ".join(other.name for other in studies) or "none"
            raise HarnessError(
                f"There is no study '{request.name}' (this task has: {known}). Give its --name, "
                "or begin one with --systems."
            )
        stored = stored_board(task, request.systems or (), **options)
        found = studies.put(_drawn(task, request, stored, options))
        say(f"Began the study '{found.name}', with {counted(len(found.asked), 'item')}.")
        if found.identical:
            say(f"Left out the {found.identical:.1f}% of sentences for which all wrote the same.")
        return found, stored

    stored = _board_of(found, task, every, options)
    _refuse_other_plan(found, request, len(stored.examples()))
    if changed := sorted(changed_since(found, list(stored), stored.board().method.cased)):
        told = f"The outputs of {listed(changed)} have changed since the study was drawn."
        if request.add_items:
            raise HarnessError(f"{told} Begin another study, under another --name.")
        say(f"{told} Raters still see the earlier ones, and the results say so.")
    if request.add_items:
        found = studies.put(extended(found, stored, request.add_items))
        say(f"The study '{found.name}' now has {counted(len(found.asked), 'item')}.")
    return found, stored


def _drawn(
    task: str | Task, request: Request, stored: StoredBoard, options: OptionKeywords
) -> Study:
    design, items, seed = request.design or "best", request.items or 50, request.seed or 0
    systems, samples = request.systems or (), request.samples or ()
    check_design(design, systems, samples)
    targets = {example.target for example in stored.examples()}
    styles = [style for style in stored.board().method.styles if style in targets]
    sampled = {}
    for system in samples:
        # The samples must come from the fit that the board shows.
        fitted = stored.get(system).row.preset if system in stored else ""
        preset = options.get("preset") or fitted or stored.protocol.preset or None
        its_options: OptionKeywords = {**options, "preset": cast(Preset | None, preset)}
        for index, style in enumerate(styles):
            count = ceil(items / len(styles))
            sampled[system, style] = sample(task, system, style, count, seed + index, **its_options)
    return draw_study(stored, request.name, design, systems, items, seed, sampled)


def _board_of(
    found: Study, task: str | Task, every: Sequence[StoredBoard], options: OptionKeywords
) -> StoredBoard:
    """The study decides the split and the limit, whichever board was made last."""
    if protocol := next((stored.protocol for stored in every if found.is_of(stored)), None):
        its_options = options | {
            "split": "dev" if "dev" in (options.get("split"), protocol.split) else "test",
            "limit": options.get("limit") or protocol.limit,
        }
        stored = stored_board(task, found.systems, **its_options)
        if found.is_of(stored):
            return stored
        raise HarnessError(
            f"The study '{found.name}' is of other sentences than this board's. Give the task "
            "file, --split and --limit that it began with, or begin one under another --name."
        )
    raise HarnessError(
        f"The store has no board of the sentences of the study '{found.name}'. Its answers are "
        "safe. Repeat the `harness run` that it began with, or give a new study another --name."
    )


def _refuse_other_plan(found: Study, request: Request, examples: int) -> None:
    def same_names(asked: Sequence[str] | None, kept: Sequence[str]) -> bool:
        return not asked or set(map(str.casefold, asked)) == set(map(str.casefold, kept))

    drawn = found.sentences
    items = found.items or len(drawn) or len(found.questions) // len(found.sampled_systems)
    # The first release kept no seed, but its draw can be repeated.
    is_same_seed = request.seed in (None, found.seed) or (
        found.seed is None
        and set(random.Random(request.seed).sample(range(examples), len(drawn))) == drawn
    )
    agrees = {
        f"--systems {','.join(found.systems) or '(none)'}": same_names(
            request.systems, found.systems
        ),
        f"--samples {','.join(found.sampled_systems) or '(none)'}": same_names(
            request.samples, found.sampled_systems
        ),
        f"--design {found.design}": request.design in (None, found.design),
        f"--items {items}": min(request.items or items, examples) == min(items, examples),
        "another --seed" if found.seed is None else f"--seed {found.seed}": is_same_seed,
    }
    if differing := [kept for kept, is_same in agrees.items() if not is_same]:
        raise HarnessError(
            f"The study '{found.name}' has begun with {listed(differing)}. Leave that option out "
            "to go on with it, use --add-items to lengthen it, or give a new one another --name."
        )
