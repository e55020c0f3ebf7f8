"""Keeps outputs made elsewhere, and puts them on their board."""

from collections import Counter
from collections.abc import Callable, Sequence

from harness.core.task import Example, Task
from harness.errors import HarnessError
from harness.outputs.submitted import Submission, Submissions
from harness.pipeline.board_plan import SUBMITTED, check_refreshed, checked_label, plan_board
from harness.pipeline.evaluation import Evaluation
from harness.pipeline.run import Outcome, fill_board
from harness.pipeline.session import Session, fatal

#: Reads a submission under its name. Also gives the sentences that it covers.
Reader = Callable[[Evaluation, str], tuple[Submission, Sequence[Example]]]


def submit(session: Session, task: Task, names: Sequence[str], read: Reader) -> Outcome:
    """Nothing is kept until all have been read."""
    labels = list(map(checked_label, names))
    for label, count in Counter(map(str.casefold, labels)).items():
        if count > 1:
            raise HarnessError(f"Two rows would both be called '{label}'. Give each a --name.")

    async def work() -> Outcome:
        plan = await plan_board(session, task, None)
        for label in labels:
            plan.check_name(label, SUBMITTED)
        for submission, examples in [read(plan.evaluation, label) for label in labels]:
            _keep(plan.evaluation, submission, examples)
        check_refreshed(session, [plan], [])
        await fill_board(plan, outcome := Outcome())
        return outcome

    with fatal("The outputs could not be scored"):
        return session.execute(work)


def _keep(evaluation: Evaluation, submission: Submission, examples: Sequence[Example]) -> None:
    session, task, label = evaluation.session, evaluation.task, submission.name
    kept = Submissions(session.store, task.name, examples)
    if label in kept:
        session.progress.say(f"Replacing the outputs that were submitted as {label}.")
    kept.put(submission)
    within_limit = Submissions(session.store, task.name, evaluation.examples)
    if len(examples) > len(evaluation.examples) and label in within_limit:
        # They would go before the new ones on this board.
        within_limit.remove(label)
        session.progress.say(f"Replacing the outputs submitted as {label} for this limit.")
