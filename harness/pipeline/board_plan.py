"""What goes onto one task's board, decided and checked before anything is trained."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.boards.published import published_in
from harness.boards.signature import check_signature
from harness.core.task import Task
from harness.errors import HarnessError, unknown_name
from harness.outputs.released import Field, Released
from harness.outputs.submitted import Submission, Submissions
from harness.pipeline.evaluation import Evaluation
from harness.pipeline.field import adopt_rows
from harness.pipeline.method import signature
from harness.pipeline.overrides import check_overrides, configure
from harness.pipeline.rows import HUMAN, SystemRow, row_name
from harness.pipeline.selection import LABELLED, ChosenSystem, choose_metrics
from harness.pipeline.session import Session
from harness.pipeline.standard_judges import standard_metrics
from harness.plugins import registry

#: The origin of every submitted row.
SUBMITTED = "submitted"
_LONGEST_LABEL = 80


@dataclass
class BoardPlan:
    evaluation: Evaluation
    systems: list[SystemRow] = field(default_factory=list)
    released: list[Released] = field(default_factory=list)
    #: What this run adds to the board's notes.
    notes: list[str] = field(default_factory=list)
    #: What was asked for and cannot be done.
    problems: list[str] = field(default_factory=list)

    def submissions(self) -> list[Submission]:
        """Those for the whole split, and those for only the sentences within the limit."""
        evaluation = self.evaluation
        found = {
            submission.name.casefold(): submission
            for examples in (evaluation.whole_split, evaluation.examples)
            for submission in Submissions(evaluation.session.store, evaluation.task.name, examples)
        }
        return list(found.values())

    def check_name(self, name: str, origin: str) -> None:
        """Refuses a name that another row has, or could come to have."""
        task, stored, folded = self.evaluation.task, self.evaluation.stored, name.casefold()
        owners = {
            HUMAN: HUMAN,
            **{system: system for system in registry.names("system")},
            **{
                system.replace("_", "-").casefold(): "released"
                for system in released_of(task).systems
            },
            **{submission.name.casefold(): SUBMITTED for submission in self.submissions()},
        }
        if folded not in owners and name in stored:
            earlier = stored.get(name)
            is_submitted = earlier.row.kind == SUBMITTED
            # A row of format 1 has no origin, and is taken for an earlier run of this system.
            unknown = LABELLED if origin == SUBMITTED else origin
            owners[folded] = SUBMITTED if is_submitted else earlier.origin or unknown
        owner = owners.get(folded, origin)
        if owner != origin:
            fix = "Choose another --name" if origin == SUBMITTED else "Name yours: LABEL=SYSTEM"
            drop = (
                ""
                if folded in (HUMAN, *registry.names("system")) or owner == "released"
                else ", or `harness drop` the other"
            )
            raise HarnessError(f"'{name}' is another row's name on {task.name}. {fix}{drop}.")


def checked_label(label: str) -> str:
    if not 0 < len(label.strip()) <= _LONGEST_LABEL:
        raise HarnessError(f"A row's name must have 1 to {_LONGEST_LABEL} characters.")
    return label.strip()


async def plan_board(
    session: Session, task: Task, chosen: Sequence[ChosenSystem] | None
) -> BoardPlan:
    """With None for the systems, it reads no training text unless a metric needs it."""
    options, scores_only, chosen = session.options, chosen is None, chosen or ()
    metrics = choose_metrics(task, options, session.preset, scores_only)
    check_overrides([*(one.name for one in chosen), *metrics], task, options.settings)
    shipped = standard_metrics(task, session.preset, metrics)
    is_test_enough = scores_only and options.split == "test" and len(shipped) == len(metrics)
    dataset = session.load_test(task) if is_test_enough else session.load(task)
    plan = BoardPlan(evaluation := await Evaluation.of(session, dataset, metrics))
    if options.signature:
        check_signature(options.signature, signature(evaluation))
    in_out = published_in(Path(options.out), task.name)
    shipped_board = [evaluation.field] if evaluation.field and options.released else []
    adopt_rows(
        evaluation.stored,
        *(p for p in in_out if p.board.protocol == evaluation.protocol),
        *shipped_board,
    )
    for name, reason in plan.evaluation.left_out.items():
        session.progress.say(f"{task.title}: {name} is left out: {reason}")

    rows: dict[str, SystemRow] = {}
    for one in chosen:
        row = _system_row(plan.evaluation, one)
        earlier = rows.get(row.name.casefold(), row)
        if earlier.system != row.system or earlier.origin != row.origin:
            raise HarnessError(
                f"Two systems would both be called '{row.name}'. Name one: LABEL=SYSTEM."
            )
        plan.check_name(row.name, row.origin)
        if reason := row.system.obstacle(row.corpus):
            session.progress.say(said := f"{task.title}: {row.name} is left out: {reason}")
            plan.problems += [] if one.is_implied else [said]
        else:
            rows[row.name.casefold()] = row
    plan.systems = list(rows.values())

    if options.released and options.split == "test":
        known = released_of(task)
        if scores_only and shipped_board:
            # The field's rows are on the board already, and their text is not needed.
            missing_rows = {
                n: find for n, find in known.systems.items() if n not in shipped_board[0].statistics
            }
            known = replace(known, systems=missing_rows)
        plan.released, missing = known.gather(session.files(known.pins))
        if missing:
            plan.notes.append(f"The released outputs of {', '.join(missing)} could not be had.")
            session.progress.say(f"{task.title}: {plan.notes[-1]} {next(iter(missing.values()))}")
    return plan


def check_refreshed(
    session: Session, plans: Sequence[BoardPlan], chosen: Sequence[ChosenSystem]
) -> None:
    """A misspelt `--refresh` would leave a stale row, in silence."""
    names = [HUMAN, *(one.name for one in chosen)]
    for plan in plans:
        rows: list[SystemRow | Released | Submission] = [
            *plan.systems,
            *plan.released,
            *plan.submissions(),
        ]
        names += [*plan.evaluation.metrics, *(row.name for row in rows)]
    for name in sorted(session.options.to_refresh - {name.casefold() for name in names}):
        raise unknown_name("row or metric of this run to refresh called", name, set(names))


def _system_row(evaluation: Evaluation, chosen: ChosenSystem) -> SystemRow:
    session, whole = evaluation.session, evaluation.dataset.corpus
    task = evaluation.task.in_preset(session.preset)
    options, variant = session.options, dict(chosen.request.settings)
    size = str(variant.pop("train-size", options.train_size or ""))
    if size and not (size.isdecimal() and int(size)):
        raise HarnessError(f"train-size must be above 0, not {size}.")
    corpus = session.training_corpus(whole, int(size or 0))
    system, changed = configure(chosen.system, chosen.name, task, options.settings, variant)
    shown_size = None if corpus is whole else int(size)
    if chosen.request.label:
        # A label stands for the settings in its brackets.
        checked_label(chosen.name)
        changed = configure(chosen.system, chosen.name, task, options.settings)[1]
        shown_size = None if "train-size" in chosen.request.settings else shown_size
    name = row_name(chosen.name, system, changed, shown_size)
    refresh = bool({name.casefold(), chosen.name.casefold()} & options.to_refresh)
    return SystemRow(name, system, corpus, chosen.origin, refresh)


def released_of(task: Task) -> Field:
    point = registry.group("released").get(task.name)
    # A task file may borrow a built-in task's name, but not its released outputs.
    return point.load() if point and registry.is_installed(task) else Field({})
