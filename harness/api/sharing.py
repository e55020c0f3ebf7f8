"""Handing a row to someone else, and taking one in."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from harness.api.keywords import takes_options
from harness.core.contracts import checked_result
from harness.core.system import Result
from harness.core.task import Example, Task
from harness.errors import HarnessError
from harness.files.atomic import write_text
from harness.outputs.row_file import RowFile, read_row_file
from harness.outputs.submitted import Submission, sentences_key
from harness.pipeline.evaluation import Evaluation
from harness.pipeline.lookup import find_board
from harness.pipeline.options import Location, OptionKeywords, Options
from harness.pipeline.run import Outcome
from harness.pipeline.session import Session
from harness.pipeline.submitting import submit
from harness.plugins import registry


@takes_options
def export_row(
    task: str | Task,
    name: str,
    output: Location,
    *,
    credit: str = "",
    private: bool = False,
    **options: Unpack[OptionKeywords],
) -> Path:
    """Write a row's outputs, settings, credit and signature to one file."""
    session, path = Session(Options(**options)), Path(output)
    stored = find_board(session, task, [name])
    scored, protocol = stored.get(name), stored.protocol
    row = scored.row
    if not scored.results or row.outdated or row.kind == "human":
        raise HarnessError(
            f"This store has no present outputs of a system called {row.system}. Run or score it."
        )
    is_restricted = (
        protocol.task in registry.names("task") and not registry.task(protocol.task).public
    )
    if is_restricted and not private:
        raise HarnessError(
            f"Rewrites give away the text of {protocol.task}, which may not be published. To hand "
            "them to someone who has the corpus, add --private."
        )
    if path.exists():
        _check_replaceable(path)
        session.progress.say(f"Replacing {path}.")
    runs = [scored.results, *scored.more_results]
    exported = RowFile(
        "style-harness row 1",
        protocol.task,
        row.system,
        "dev" if protocol.split == "dev" else "test",
        protocol.limit,
        sentences_key(stored.examples()),
        stored.board().signature,
        [[None if result.error else result.text for result in results] for results in runs],
        row.supervision,
        credit or row.credit,
        row.remark,
        row.train_sentences,
        row.settings,
        private,
    )
    write_text(path, exported.to_json())
    return path


def _check_replaceable(path: Path) -> None:
    try:
        read_row_file(path)
    except HarnessError as error:
        raise HarnessError(
            f"{path} exists, and is not an exported row. Choose another --output."
        ) from error


@takes_options
def import_row(
    file: Location,
    *,
    name: str | None = None,
    task: str | Task | None = None,
    **options: Unpack[OptionKeywords],
) -> Outcome:
    """Score an exported row anew, and put it on this store's board as a submission."""
    row = read_row_file(Path(file))
    # The file may name only an installed task. A task file could name code to run.
    if task is None and row.task not in registry.names("task"):
        raise HarnessError(
            f"{file} is for '{row.task}', which is not installed. Give its task file with --task."
        )
    options["split"], options["limit"] = row.split, row.limit
    session = Session(Options(**options), scores_here=True)

    def read(evaluation: Evaluation, label: str) -> tuple[Submission, Sequence[Example]]:
        examples = evaluation.examples
        if sentences_key(examples) != row.sentences or {len(run) for run in row.outputs} != {
            len(examples)
        }:
            raise HarnessError(
                f"{file} is for other sentences than those of {evaluation.task.name}. "
                "Check --task and --data."
            )
        first, *others = ([_result(text) for text in run] for run in row.outputs)
        submission = Submission(
            label,
            first,
            row.supervision,
            row.remark,
            others,
            row.credit,
            dict(row.settings),
            row.train_sentences,
        )
        return submission, examples

    return submit(session, registry.task(task or row.task), [name or row.name], read)


def _result(text: str | None) -> Result:
    return (
        Result("", error="the system gave no output")
        if text is None
        else checked_result(Result(text))
    )
