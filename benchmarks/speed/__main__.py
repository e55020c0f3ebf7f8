"""Each hot path beside what a researcher would use otherwise, in one run, on one core.

    python -m benchmarks.speed --data DIR [--task imdb] [--precision float32] [--scale 10]

It uses the `cpu` preset's fitted parts, and fits those that the store lacks.
"""

import os
import sys
from typing import Any

import click
import torch

from benchmarks.speed.bench import Bench
from benchmarks.speed.judging import intervals, judge, sari, scoring
from benchmarks.speed.training import estimator, fits
from benchmarks.speed.transferring import beam_search, one_pass, searches
from harness.engine.startup import ACTOR_ENVIRONMENT
from harness.pipeline.options import Options

LINES = {
    line.__name__: line
    for line in (scoring, judge, sari, intervals, searches, beam_search, one_pass, fits, estimator)
}


@click.command()
@click.option("--task", default="yelp")
@click.option("--data")
@click.option("--store")
@click.option("--precision", type=click.Choice(["float32", "bfloat16"]))
@click.option("--scale", default=1.0, help="Multiplies the size of the inputs.")
@click.option("--flops", is_flag=True, help="Also count GFLOP/s, which takes longer.")
@click.option("--only", multiple=True, type=click.Choice(list(LINES)))
def main(task: str, scale: float, flops: bool, only: tuple[str, ...], **options: Any) -> None:
    torch.set_num_threads(1)
    bench = Bench(Options(preset="cpu", **options), task, scale, flops)
    click.echo(
        "| work | ours (s) | baseline (s) | ratio | GFLOP/s | agreement |\n"
        "| --- | --: | --: | --: | --: | --- |"
    )
    for name in only or LINES:
        for work, ours, baseline, agreement, counted in LINES[name](bench):
            ratio, rate = baseline / ours, f"{counted / ours / 1e9:.0f}" if counted else ""
            click.echo(
                f"| {work} | {ours:.2f} | {baseline:.2f} | {ratio:.1f}x | {rate} | {agreement} |"
            )


if __name__ == "__main__":
    # Both sides get an actor's settings, which are read as a process starts.
    if not ACTOR_ENVIRONMENT.items() <= os.environ.items():
        os.execve(
            sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | ACTOR_ENVIRONMENT
        )
    main()
