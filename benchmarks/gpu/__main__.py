"""Takes every system and judge of the `paper` preset through fit, resume and use on a GPU.

    python -m benchmarks.gpu

It checks each against the CPU, and times its training steps. It needs no network, Ray or corpus:
the text is the demo's, and the pretrained models are random ones of the same shapes.
"""

import tempfile
import time
import traceback
from itertools import chain
from pathlib import Path
from unittest import mock

import click

from benchmarks.gpu.random_models import random_models
from benchmarks.gpu.trial import components, demo_trial
from harness.core.settings import with_models
from harness.engine.hardware import local_hardware
from harness.files.pinned import Files
from tasks.demo import DEMO
from tasks.judges.learned import ENCODER


@click.command()
@click.option("--steps", default=12, type=click.IntRange(3), help="Training steps of each part.")
@click.option("--cpu", is_flag=True, help="Take the same steps without a GPU.")
@click.option("--only", multiple=True, metavar="NAME", help="A system or metric.")
def main(steps: int, cpu: bool, only: tuple[str, ...]) -> None:
    hardware, started, failures = local_hardware(), time.monotonic(), 0
    if not (cpu or hardware.gpus):
        raise click.ClickException("torch can use no GPU here. `harness doctor` says why.")
    precision = "bfloat16" if hardware.bfloat16 else "float32"
    click.echo(f"{hardware.processor if cpu else hardware.gpus[0]}, in {precision}")
    with tempfile.TemporaryDirectory() as folder:
        dataset = DEMO.load(Files(None, Path(folder)))
        trial = demo_trial(dataset, "cpu" if cpu else "cuda", precision, sentences=512)
        stand_in = random_models(Path(folder), chain(*dataset.corpus.train))
        found = components("paper", steps)
        with mock.patch(
            "tasks.judges.learned.scoring.checkpoint_folder", lambda _: Path(stand_in(ENCODER))
        ):
            for name in only or found:
                earlier = len(trial.seconds_per_step)
                try:
                    verdict = trial.check(with_models(found[name], stand_in))
                except Exception:
                    verdict, failures = f"FAILED\n{traceback.format_exc()}", failures + 1
                click.echo(f"{name}: {verdict}")
                for part, seconds in list(trial.seconds_per_step.items())[earlier:]:
                    click.echo(f"  {type(part).__name__}: {1000 * seconds:,.0f} ms a step")
    click.echo(f"{failures or 'None'} failed, in {time.monotonic() - started:.0f} s.")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
