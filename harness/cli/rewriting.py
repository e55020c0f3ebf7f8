"""Commands that make a system write."""

import sys
from typing import Any

import click

from harness.cli import options as shared
from harness.cli.printing import print_json, print_lines


@click.command()
@shared.task
@shared.system
@click.option("--to", required=True, metavar="STYLE", help="The target style.")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with each result's edits.")
@shared.preset
@shared.train_size
@shared.computing
@shared.places
def transfer(
    task: str, system: str, to: str, texts: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Rewrite each TEXT, or each line of standard input."""
    from harness import api
    from harness.files.lines import decode, split_lines

    lines = texts or split_lines(
        decode(sys.stdin.buffer.read(), "standard input"), "standard input"
    )
    results = api.transfer(task, system, to, lines, **options)
    print_json(results) if as_json else print_lines(result.text for result in results)


@click.command()
@shared.task
@shared.system
@click.option("--style", required=True)
@click.option("--count", type=click.IntRange(1, 1_000_000), default=10, show_default=True)
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="The seed of the noise."
)
@shared.preset
@shared.train_size
@shared.computing
@shared.places
def sample(task: str, system: str, style: str, count: int, seed: int, **options: Any) -> None:
    """Decode sentences from noise, with a system that has a prior (ARAE)."""
    from harness import api

    print_lines(api.sample(task, system, style, count, seed, **options))
