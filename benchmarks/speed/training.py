"""Fitting networks and n-gram models."""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest import mock

import click
from torch.nn.functional import cross_entropy

from benchmarks.speed.bench import Bench, Timing, timed
from harness import Context
from harness.core.settings import pinned
from harness.learning.kneser_ney import estimate as estimate_ngrams
from harness.learning.ngram import compress, load_arpa
from harness.learning.vocabulary import PAD
from harness.pipeline.session import Session
from harness.plugins import registry

#: Our fit is tried with these multiples of the baseline's steps, until its dev loss is as low.
_BUDGETS = (1, 1.1, 1.2, 1.35, 1.5, 2)


@contextmanager
def _plain_loop() -> Iterator[None]:
    """Random batches, and torch's own cross entropy and matrix products."""
    plain_nll = partial(cross_entropy, ignore_index=PAD, reduction="sum")
    with (
        mock.patch("harness.learning.batches._BATCHES_PER_BUCKET", 1),
        mock.patch("harness.learning.training.onednn_products", nullcontext),
        mock.patch("systems.arae.objective.total_nll", plain_nll),
        mock.patch("systems.seq2seq.objective.total_nll", plain_nll),
    ):
        yield


def fits(bench: Bench) -> Iterator[Timing]:
    corpus, steps = bench.dataset.corpus.limited(bench.size(20_000)), bench.size(300)

    def fitted(model: Any, steps: int, precision: Any) -> tuple[float, float]:
        """The seconds spent on training steps, and the dev loss after them."""
        recipe = replace(model.recipe, steps=steps, epochs=1000, evaluations=1)
        stamps: list[float] = []
        context = Context.fitting(
            corpus, precision=precision, progress=lambda _: stamps.append(time.perf_counter())
        )
        loss = context.artifact(replace(model, recipe=recipe)).curves[-1]["dev_loss"]
        return stamps[-1] - stamps[0], loss

    precision = Session(bench.options).precision
    arae, seq2seq = (pinned(registry.system(n, "cpu")[1]).model for n in ("arae-large", "seq2seq"))
    # The stage that all variants share, and that takes most of ARAE's time.
    for name, model in (("ARAE", arae.parts()[0]), ("seq2seq", seq2seq)):
        with _plain_loop():
            plain, wanted = fitted(model, steps, "float32")
        for our_steps in (round(steps * budget) for budget in _BUDGETS):
            seconds, loss = fitted(model, our_steps, precision)
            if loss <= wanted:
                break
        # The difference of two short fits leaves out all but their steps.
        short, long = (bench.flops(partial(fitted, model, n, precision)) for n in (4, 44))
        agreement = f"dev loss {loss:.3f} after {our_steps} steps, {wanted:.3f} after {steps}"
        yield Timing(f"{name} training", seconds, plain, agreement, (long - short) / 40 * our_steps)


def _estimated(text: str) -> tuple[float, bytes, float]:
    """Seconds, the model, and how many megabytes the process has held at most."""
    seconds, arpa = timed(lambda: compress(estimate_ngrams(map(str.split, text.splitlines()))))
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return seconds, arpa, int(peak[1]) / 1024


def estimator(bench: Bench) -> Iterator[Timing]:
    if not shutil.which("lmplz"):
        click.echo("lmplz is not on the PATH, so the estimator is left out.", err=True)
        return
    text, dev = "\n".join(bench.dataset.corpus.train[1]) + "\n", bench.dataset.corpus.dev[1]
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        seconds, arpa, megabytes = fresh.submit(_estimated, text).result()
    with tempfile.TemporaryDirectory() as folder:
        command = ["lmplz", "-o", "5", "-S", "1G", "-T", folder, "--discount_fallback"]
        plain, done = timed(
            lambda: subprocess.run(command, input=text.encode(), capture_output=True, check=True)
        )
    ours, theirs = load_arpa(arpa), load_arpa(compress([done.stdout]))
    gap = max(abs(ours.score(sentence) - theirs.score(sentence)) for sentence in dev)
    yield Timing("5-gram estimator", seconds, plain, f"log10 gap {gap:.0e}; {megabytes:.0f} MB")
