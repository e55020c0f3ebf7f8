"""Results on standard output."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from harness.console.tables import aligned

if TYPE_CHECKING:
    from harness.pipeline.run import Outcome


def print_table(lines: Sequence[Sequence[str]], left: int = 1) -> None:
    click.echo(aligned(lines, left))


def print_lines(texts: Iterable[str]) -> None:
    """One line each, whatever line breaks they hold."""
    click.echo("".join(re.sub(r"[\r\n]+", " ", text) + "\n" for text in texts).encode(), nl=False)


def print_json(value: object) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(value)))


def print_outcome(outcome: Outcome) -> None:
    from harness.publish.tables import board_text

    for name, board in outcome.boards.items():
        click.echo(board_text(board))
        click.echo(f"Board: {outcome.paths[name]}\nReport: {outcome.reports[name]}\n")


def exit_with(problems: Sequence[str]) -> None:
    for problem in problems:
        click.echo(f"Not done: {problem}", err=True)
    if problems:
        raise SystemExit(1)
