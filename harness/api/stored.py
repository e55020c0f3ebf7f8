"""Reading and changing the boards in a store."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from harness.api.keywords import takes_options
from harness.boards.schema import Row
from harness.boards.stored import StoredBoard
from harness.core.system import Result
from harness.core.task import Task
from harness.errors import HarnessError
from harness.outputs.submitted import Submissions
from harness.pipeline.board_plan import released_of
from harness.pipeline.lookup import find_board
from harness.pipeline.options import OptionKeywords, Options
from harness.pipeline.session import Session
from harness.plugins import registry
from harness.publish.folder import publish

if TYPE_CHECKING:
    import pandas as pd


@takes_options
def stored_board(
    task: str | Task, systems: Sequence[str] = (), **options: Unpack[OptionKeywords]
) -> StoredBoard:
    """The task's board in the store that best fits the options and has these rows."""
    return find_board(Session(Options(**options)), task, systems)


@takes_options
def results(task: str | Task, system: str, **options: Unpack[OptionKeywords]) -> list[Result]:
    """A row's results in test order, for its first seed."""
    scored = _board_to_read(task, [system], options).get(system)
    return scored.results or _fetched(Session(Options(**options)), registry.task(task), scored.row)


def _fetched(session: Session, task: Task, row: Row) -> list[Result]:
    """The outputs of a row that came from a published board, which holds no text."""
    known = released_of(task)
    find = known.systems.get(row.system)
    if released := find and find(session.files(known.pins)):
        return released.read(session.load_test(task)).results
    how = "Score or import its file" if row.kind == "submitted" else "Run it with `harness run`"
    raise HarnessError(f"This store has only the scores of {row.system}, and no text. {how}.")


@takes_options
def sources(
    task: str | Task, system: str | None = None, **options: Unpack[OptionKeywords]
) -> list[str]:
    """The sentences to transfer, in test order: all of them, or those that a row was given."""
    if examples := system and _board_to_read(task, [system], options).examples():
        return [example.source for example in examples]
    session, found = Session(Options(**options)), registry.task(task)
    split = session.options.split
    dataset = session.load_test(found) if split == "test" else session.load(found)
    if found.content_warning:
        session.progress.say(found.content_warning)
    return [dataset.examples[split][i].source for i in dataset.chosen(split, session.options.limit)]


def _board_to_read(
    task: str | Task, systems: Sequence[str], options: OptionKeywords
) -> StoredBoard:
    session = Session(Options(**options))
    stored = find_board(session, task, systems)
    if warning := stored.board().method.content_warning:
        session.progress.say(warning)
    for system in systems:
        if stored.get(system).row.outdated:
            session.progress.say(f"{system} failed when last run. These are its earlier results.")
    return stored


@takes_options
def drop(task: str | Task, name: str, **options: Unpack[OptionKeywords]) -> Path:
    """Take a row off one board, and delete the outputs submitted for that board's sentences."""
    session = Session(Options(**options))
    stored, say = find_board(session, task, [name]), session.progress.say
    row = stored.get(name).row
    stored.remove(row.system)
    path = publish(stored.board(), stored, Path(session.options.out), dropped=[row.system])[1]
    say(f"Took {row.system} off {path}.")
    if row.kind == "submitted":
        examples = stored.examples()
        kept = Submissions(session.store, stored.protocol.task, examples)
        # A preset that was named means that board alone, while another still shows the row.
        is_shown_elsewhere = session.options.preset and any(
            row.system in other
            and other.protocol.preset != session.options.preset
            and other.examples() == examples
            for other in StoredBoard.every(session.store)
        )
        if row.system in kept and not is_shown_elsewhere:
            kept.remove(row.system)
            say(f"Deleted its submitted outputs for these {len(examples):,} sentences.")
        else:
            say(
                "Its submitted outputs serve another board too. They are kept, and return with "
                "the next run."
            )
    return path


@dataclass(frozen=True)
class Difference:
    """The first row's score less the second's, with its 95% interval and uncorrected p-value."""

    difference: float
    low: float
    high: float
    p: float


@takes_options
def compare(
    task: str | Task, first: str, second: str, **options: Unpack[OptionKeywords]
) -> dict[str, Difference]:
    """Paired differences, by the name of each score that both rows have."""
    stored = stored_board(task, [first, second], **options)
    for name in (first, second):
        if stored.get(name).row.outdated:
            raise HarnessError(
                f"{name} failed when last run, so its row is outdated. Run it again."
            )
    board, rows = stored.board(), [stored.get(first), stored.get(second)]
    ours, theirs = (
        {name: row.estimates[name] for name in board.columns_of(row.row) if name in row.estimates}
        for row in rows
    )
    gaps = {name: ours[name] - theirs[name] for name in ours if name in theirs}
    return {name: Difference(*gap.interval(), gap.p_value()) for name, gap in gaps.items()}


@takes_options
def sentence_scores(task: str | Task, **options: Unpack[OptionKeywords]) -> pd.DataFrame:
    """One line per row of the board and sentence, with its scores and such text as is stored."""
    import pandas as pd

    stored = _board_to_read(task, (), options)
    examples = stored.examples()
    shared = {
        "sentence": range(stored.board().sentences),
        "source": [example.source for example in examples] or None,
        "target": [example.target for example in examples] or None,
    }
    frames = [
        pd.DataFrame(
            {
                "system": scored.row.system,
                **shared,
                "output": [result.text for result in scored.results] or None,
                **scored.sentence_scores,
            }
        )
        for scored in stored
    ]
    return pd.concat(frames, ignore_index=True)
