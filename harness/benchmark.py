"""A run: every system on every task, to published boards."""

from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from harness import registry
from harness.board.assembly import describe
from harness.board.publishing import publish
from harness.board.schema import Board, Row
from harness.digest import digest
from harness.engine import JobError
from harness.entrants import (
    HUMAN,
    Entrant,
    enter_humans,
    enter_outputs,
    enter_released,
    enter_system,
    row_name,
)
from harness.errors import HarnessError, UnavailableError
from harness.judging import Judging, metrics_of
from harness.outputs.released import Field, Released
from harness.outputs.submitted import Submission, Submissions
from harness.report.page import write_report
from harness.session import Session
from harness.task import Task
from harness.terminal import names_in
from harness.workflow import all_of, tracked

#: Names, or a mapping from row names to names, `System`s, functions or classes.
Systems = str | Sequence[str] | Mapping[str, Any]


@dataclass
class Outcome:
    boards: dict[str, Board] = field(default_factory=dict)
    #: Each board's Markdown file. The JSON stands beside it.
    paths: dict[str, Path] = field(default_factory=dict)
    #: Each board's HTML report, which holds corpus text and so lies in the store.
    reports: dict[str, Path] = field(default_factory=dict)
    #: What was asked for and is not on a board, and why.
    problems: list[str] = field(default_factory=list)


@dataclass
class Contest:
    """One task, and all that goes onto its board."""

    judging: Judging
    entrants: list[Entrant]
    released: list[Released] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def submissions(self) -> Submissions:
        return Submissions(
            self.judging.session.store, self.judging.task.name, self.judging.whole_split
        )


def declared_systems(session: Session, systems: Systems) -> dict[str, Any]:
    preset = session.preset
    if isinstance(systems, Mapping):
        return {
            name: registry.system(own, preset)[1]
            if isinstance(own, str)
            else registry.as_system(own, preset)
            for name, own in systems.items()
        }
    declared: dict[str, Any] = {}
    for asked in names_in(systems) if isinstance(systems, str) else systems:
        for name in registry.names("system") if asked.lower() == "all" else [asked]:
            shown, system = registry.system(name, preset)
            if declared.setdefault(shown, system) != system:
                raise HarnessError(f"Two systems would both be called '{shown}'. Rename one.")
    return declared


def prepare(session: Session, task: Task, systems: Mapping[str, Any]) -> Contest:
    metrics = metrics_of(session, task)
    session.check_settings([*systems, *metrics], task)
    configured = {name: session.configure(task, name, system) for name, system in systems.items()}
    dataset = session.load(task)
    is_cut = session.training_corpus(dataset.corpus) is not dataset.corpus
    size = session.options.train_size if is_cut else None
    entrants = [
        Entrant(row_name(n, own, changed, size), own) for n, (own, changed) in configured.items()
    ]
    contest = Contest(Judging(session, dataset, metrics), entrants)
    point = registry.group("released").get(task.name)
    # A task file may borrow a built-in task's name, but not its field.
    if (
        point
        and session.options.released
        and session.options.split == "test"
        and registry.is_installed(task)
    ):
        known: Field = point.load()
        contest.released, missing = known.gather(session.files(known.pins))
        if missing:
            contest.notes.append(f"The released outputs of {', '.join(missing)} could not be had.")
            session.progress.say(
                f"{task.title}: {contest.notes[-1]} {next(iter(missing.values()))}"
            )
    listed: list[Released | Submission] = [*contest.released, *contest.submissions]
    others = {name.casefold() for name in (HUMAN, *(own.name for own in listed))}
    if clashes := [entrant.name for entrant in entrants if entrant.name.casefold() in others]:
        raise HarnessError(f"{task.name} has another row called '{clashes[0]}'. Rename the system.")
    return contest


async def run_benchmark(session: Session, systems: Systems, tasks: Sequence[Task]) -> Outcome:
    declared = declared_systems(session, systems)
    outcome, contests = Outcome(), []
    for task in tasks:
        try:
            contests.append(prepare(session, task, declared))
        except UnavailableError as error:
            outcome.problems.append(f"{task.title} is left out. {error}")
            session.progress.say(outcome.problems[-1])
    for contest in contests:
        announce(contest)
    await all_of(hold(contest, outcome) for contest in contests)
    return outcome


def announce(contest: Contest) -> None:
    judging = contest.judging
    session, corpus = judging.session, judging.dataset.corpus
    systems = ", ".join(entrant.name for entrant in contest.entrants) or "no system"
    session.progress.say(
        f"{judging.task.title}: {systems} and {len(contest.released)} released, "
        f"on {len(judging.examples):,} {session.options.split} sentences "
        f"({sum(map(len, corpus.train)):,} to train on; {session.preset}, {session.precision})."
    )
    if judging.left_out:
        names = ", ".join(judging.left_out)
        session.progress.say(f"{judging.task.title}: no references, so no {names}.")


async def hold(contest: Contest, outcome: Outcome) -> None:
    """Fill and publish one board. A failure costs only its own row."""
    judging = contest.judging
    session, title = judging.session, judging.task.title

    async def attempt(name: str, work: Awaitable[None], asked_for: bool = True) -> None:
        try:
            await work
        except JobError as error:
            session.progress.say(f"{title}: {name} failed: {error}")
            if asked_for:
                outcome.problems.append(f"{title}: {name} failed: {error}")
            else:
                contest.notes.append(f"The outputs of {name} could not be read or scored.")

    work = [attempt(e.name, enter_system(judging, e)) for e in contest.entrants]
    work += [attempt(r.name, enter_released(judging, r), asked_for=False) for r in contest.released]
    for own in contest.submissions:
        row = Row(own.name, "submitted", supervision=own.supervision, remark=own.remark)
        work.append(
            attempt(own.name, enter_outputs(judging, row, own.results, digest(asdict(own))))
        )
    if judging.has_references:
        work.append(attempt(HUMAN, enter_humans(judging), asked_for=False))

    async def described() -> Board:
        return (
            judging.records.board() if judging.records.is_described() else await describe(judging)
        )

    try:
        with session.progress.bar(f"{title}: rows") as bar:
            # The judges are first in line, so that a bad one ends the task before it trains much.
            steps: list[Awaitable[Any]] = [described(), tracked(bar, work)]
            description, _ = await all_of(steps)
    except JobError as error:
        outcome.problems.append(f"{title} has no board: {error}")
        return
    judging.records.describe(description, judging.examples)
    description = replace(description, notes=[*description.notes, *contest.notes])
    board, path = publish(description, judging.records, Path(session.options.out))
    outcome.boards[judging.task.name], outcome.paths[judging.task.name] = board, path
    outcome.reports[judging.task.name] = write_report(session.store, [(board, judging.records)])
    for entrant in contest.entrants:
        if failed := next((row.failed for row in board.rows if row.system == entrant.name), 0):
            outcome.problems.append(
                f"{title}: {entrant.name} failed on {failed} sentence(s), which score 0."
            )
