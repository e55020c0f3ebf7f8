"""The command that runs a human study."""

import signal
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli import options as shared
from harness.cli.printing import print_table

if TYPE_CHECKING:
    from harness.boards.schema import Method
    from harness.boards.stored import StoredBoard
    from harness.boards.study import Answers

_ITEMS = click.IntRange(1, 10_000)


@click.command()
@shared.task
@click.option(
    "--name", default="study", show_default=True, help="Give it again to go on with a study."
)
@click.option(
    "--systems", metavar="NAME,...", callback=shared.names, help="The rows to rate, in a new study."
)
@click.option(
    "--design",
    type=click.Choice(["best", "marks"]),
    help="Choose the best output, or mark each from 1 to 5. [default: best]",
)
@click.option("--items", type=_ITEMS, metavar="N", help="Sentences to draw. [default: 50]")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="[default: 0]")
@click.option(
    "--samples",
    metavar="NAME,...",
    callback=shared.names,
    help="Also mark these systems' samples from noise.",
)
@click.option("--add-items", type=_ITEMS, metavar="N", help="Draw more sentences for a study.")
@click.option("--export", metavar="FILE", type=Path, help="Write a sheet for remote raters.")
@click.option(
    "--import", "sheet", metavar="FILE", type=Path, help="Read back the sheet of --rater."
)
@click.option("--rater", metavar="NAME", help="Whose sheet it is.")
@click.option("--results", is_flag=True, help="Only put the answers so far on the board.")
@click.option("--raters", is_flag=True, help="List the raters and their progress.")
@click.option("--remove-rater", metavar="NAME", help="Delete a rater and their answers.")
@click.option("--export-answers", metavar="FILE", type=Path, help="Write every answer as CSV.")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8421, show_default=True)
@shared.protocol
@shared.places
def rate(
    task: str,
    export: Path | None,
    sheet: Path | None,
    rater: str | None,
    results: bool,
    raters: bool,
    remove_rater: str | None,
    export_answers: Path | None,
    host: str,
    port: int,
    **options: Any,
) -> None:
    """Run a blind human study from a local web page. Ctrl-C puts its results on the board."""
    from harness.api.studies import Request, open_study
    from harness.boards.study import Answers
    from harness.files.atomic import write_text
    from harness.publish.destination import refuse_among_boards, refuse_folder
    from harness.rating import sheet as sheets

    actions = {"--export": export, "--import": sheet, "--results": results, "--raters": raters}
    actions |= {"--remove-rater": remove_rater is not None, "--export-answers": export_answers}
    given = [option for option, value in actions.items() if value]
    if len(given) > 1:
        raise click.UsageError(f"Give {given[0]} and {given[1]} in separate commands.")
    if bool(sheet) != bool((rater or "").strip()):
        raise click.UsageError("--import FILE and --rater NAME go together.")
    out = Path(options["out"])
    if path := export or export_answers:
        refuse_folder(path, given[0])
        refuse_among_boards(path, out, given[0])
        if path.exists():
            raise click.UsageError(f"{path} exists, and may hold answers. Choose another file.")

    request = Request(**{field.name: options.pop(field.name) for field in fields(Request)})
    study, stored = open_study(task, request, options)  # type: ignore[arg-type]
    answers, method = Answers(stored.store, study), stored.board().method
    if path:
        text = sheets.export_sheet(study, method) if export else sheets.export_answers(answers)
        write_text(path, text)
        click.echo(path)
    elif raters:
        counts = [[name, f"{n} of {len(study.asked)}"] for name, n in answers.progress().items()]
        print_table([["rater", "answered"], *counts])
    else:
        if sheet:
            click.echo(sheets.import_sheet(answers, rater or "", sheet), err=True)
        elif remove_rater is not None:
            _remove(answers, remove_rater)
        elif not results:
            _serve(answers, method, host, port)
        _publish(stored, study.name, out)


def _remove(answers: Answers, rater: str) -> None:
    from harness.errors import unknown_name
    from harness.publish.wording import counted

    progress = answers.progress()
    if rater not in progress:
        raise unknown_name("rater", rater, progress)
    answers.remove(rater)
    click.echo(f"Deleted {rater} and their {counted(progress[rater], 'answer')}.", err=True)


def _serve(answers: Answers, method: Method, host: str, port: int) -> None:
    from harness.rating.server import open_server

    server, address = open_server(answers, method, host, port)
    # A job started with & inherits an ignored SIGINT, which is the one signal meant to end this.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with server, suppress(KeyboardInterrupt):
        click.echo(f"Raters open {address}")
        server.serve_forever()


def _publish(stored: StoredBoard, name: str, out: Path) -> None:
    from harness.publish.folder import publish
    from harness.publish.study_tables import study_tables

    board, path = publish(stored.board(), stored, out)
    tables = [t for study in board.studies if study.name == name for t in study_tables(study)]
    for text in [table.as_text() for table in tables] or [f"The study '{name}' has no answers."]:
        click.echo(f"\n{text}")
    click.echo(f"\nBoard: {path}")
