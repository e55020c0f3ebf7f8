"""Commands that make, read and change boards."""

from pathlib import Path
from typing import Any

import click

from harness.cli import options as shared
from harness.cli.experiment import experiment_file
from harness.cli.printing import exit_with, print_json, print_lines, print_outcome, print_table


@click.command()
@experiment_file
@click.option(
    "--systems",
    required=True,
    type=click.UNPROCESSED,
    metavar="all|NAME,...",
    help="Names, hf:MODEL, openai:MODEL, finetune:MODEL or FILE.py:NAME, each perhaps as "
    "LABEL=NAME[key=value,...].",
)
@click.option("--tasks", required=True, metavar="NAME,...", help="Names, or paths of task files.")
@click.option(
    "--seeds", type=int, default=1, show_default=True, help="Fit each trained system this often."
)
@shared.protocol
@shared.train_size
@shared.judging
@shared.computing
@shared.places
def run(systems: Any, tasks: str, **options: Any) -> None:
    """Fit systems, transfer the test sets, and publish the boards."""
    from harness import api

    outcome = api.run(systems, tasks, **options)
    print_outcome(outcome)
    exit_with(outcome.problems)


@click.command()
@shared.task
@click.option(
    "--name",
    "names",
    multiple=True,
    help="The row's name; repeat it for several rows.  [default: a row named after each file]",
)
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("--column", help="The name or number of the outputs' column.")
@click.option(
    "--encoding", metavar="NAME", help="The files' encoding, such as cp1251, if not UTF-8."
)
@click.option("--verbatim", is_flag=True, help="Score markup and wrapping as they stand.")
@click.option("--trust-order", is_flag=True, help="Skip the check that lines follow the sources.")
@click.option(
    "--supervision", default="unknown", help="What the system learnt from, for the board."
)
@shared.credit
@click.option("--seeds", type=int, default=1, help="The files are those of N seeds, each in turn.")
@click.option(
    "--pairs", metavar="FILE", help="Score rows of source, output and target, off the board."
)
@shared.as_json
@shared.protocol
@shared.judging
@shared.computing
@shared.places
def score(
    task: str,
    names: tuple[str, ...],
    files: tuple[str, ...],
    pairs: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Put outputs made elsewhere on a board. A row has one file, or one per direction."""
    import msgspec

    from harness import api
    from harness.publish.wording import standing

    for_files = ("column", "encoding", "verbatim", "trust_order", "supervision", "credit")
    reading = {key: options.pop(key) for key in for_files}
    if pairs and not (names or files):
        _score_pairs(task, Path(pairs), as_json, options)
        return
    if pairs or not files:
        raise click.UsageError("Give either the files of outputs, or --pairs FILE.")
    labels = names or [Path(file).stem for file in files]
    outcome = api.score(task, labels, files, **reading, **options)
    if not as_json:
        print_outcome(outcome)
    exit_with(outcome.problems)
    (board,) = outcome.boards.values()
    rows = [board.row(label.strip()) for label in labels]
    if as_json:
        found = [{**msgspec.to_builtins(row), "signature": board.signature} for row in rows]
        print_json(found[0] if len(names) == 1 else found)
    else:
        print_lines(standing(board, row) for row in rows)


def _score_pairs(task: str, path: Path, as_json: bool, options: dict[str, Any]) -> None:
    from harness import api
    from harness.files.tables import read_table

    lines = read_table(path).columns(["source", "output", "target"])
    scores = api.score_pairs(task, [(a, b, c) for _, (a, b, c) in lines], **options)
    if as_json:
        print_json(scores)
    elif scores:
        rows = [
            [str(n), *(f"{v:.1f}" for v in by_column.values())]
            for (n, _), by_column in zip(lines, scores, strict=True)
        ]
        print_table([["line", *scores[0]], *rows])


@click.command()
@shared.task
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@shared.as_json
@shared.protocol
@shared.places
def compare(task: str, first: str, second: str, as_json: bool, **options: Any) -> None:
    """Paired differences A - B, with 95% intervals and uncorrected p-values."""
    from harness import api

    gaps = api.compare(task, first, second, **options)
    if as_json:
        print_json(gaps)
        return
    lines = [
        [n, f"{g.difference:+.2f}", f"{g.low:+.2f}", f"{g.high:+.2f}", f"{g.p:.2g}"]
        for n, g in gaps.items()
    ]
    print_table([["metric", "difference", "low", "high", "p"], *lines])


@click.command()
@shared.task
@click.option("--system", help="A row's name on the board.")
@click.option("--sources", is_flag=True, help="Print the sources in place of outputs.")
@click.option("--raw", is_flag=True, help="Print all that a language model wrote.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with each result's edits.")
@shared.protocol
@shared.places
def outputs(
    task: str, system: str | None, sources: bool, raw: bool, as_json: bool, **options: Any
) -> None:
    """A row's outputs, or the sources, a line each in test order."""
    from harness import api

    if sources:
        texts = api.sources(task, system, **options)
        print_json(texts) if as_json else print_lines(texts)
    elif system:
        results = api.results(task, system, **options)
        texts = [(raw and result.raw) or result.text for result in results]
        print_json(results) if as_json else print_lines(texts)
    else:
        raise click.UsageError("Give --system NAME or --sources.")


@click.command()
@shared.task
@click.argument("name")
@shared.protocol
@shared.places
def drop(task: str, name: str, **options: Any) -> None:
    """Take a row off one board, and delete the outputs submitted for its sentences."""
    from harness import api

    click.echo(f"Board: {api.drop(task, name, **options)}")
