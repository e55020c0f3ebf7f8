"""Searching and decoding."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from operator import eq
from typing import Any

import torch

from benchmarks.speed.bench import Bench, Timing, timed
from harness import registry
from harness.learning.batches import map_batches
from harness.settings import pinned
from harness.text.words import split_words
from tests.systems.literal_beam import LiteralBeam
from tests.systems.literal_crf import LiteralCrf


def searches(bench: Bench) -> Iterator[Timing]:
    task = bench.dataset.task
    for name, count, literal_count in (("crf-greedy", 500, 100), ("crf-viterbi", 50, 10)):
        system = pinned(replace(registry.system(name, "cpu")[1], live_states=None))
        context, plain = bench.contexts(system)
        transfer, literal, texts = (
            system.load(context),
            LiteralCrf(system, plain, 1),
            bench.sentences(count),
        )
        transfer(bench.warm_up, task.styles[1])
        seconds, results = timed(partial(transfer, texts, task.styles[1]))
        words = [split_words(text, task.cased) for text in texts[:literal_count]]
        few, expected = timed(partial(list, map(literal.search, words)))
        same = sum(
            tuple(split_words(r.text, task.cased)) == e
            for r, e in zip(results, expected, strict=False)
        )
        yield Timing(
            f"{name}, {len(texts)} sentences",
            seconds,
            few * len(texts) / len(words),
            f"{same} of {len(words)} the same",
            bench.flops(partial(transfer, texts, task.styles[1])),
        )


def beam_search(bench: Bench) -> Iterator[Timing]:
    system, task = pinned(registry.system("seq2seq", "cpu")[1]), bench.dataset.task
    context, plain = bench.contexts(system)
    transfer, literal, texts = (
        system.load(context),
        LiteralBeam(system, plain),
        bench.sentences(500),
    )
    transfer(bench.warm_up, task.styles[1])
    seconds, _ = timed(partial(transfer, texts, task.styles[1]))
    words = [split_words(text, task.cased) for text in texts[:500]]
    few, expected = timed(lambda: [literal.search(own, 1) for own in words])
    with torch.no_grad():
        found = map_batches(lambda own: context.use(system.model).search(own, 1, system), words)
    yield Timing(
        f"seq2seq beam search, {len(texts)} sentences",
        seconds,
        few * len(texts) / len(words),
        f"{sum(map(eq, found, expected))} of {len(words)} the same",
        bench.flops(partial(transfer, texts, task.styles[1])),
    )


def one_pass(bench: Bench) -> Iterator[Timing]:
    """Here the baseline is another system of ours, at the same precision."""
    texts, target = bench.sentences(500), bench.dataset.task.styles[1]

    def warmed(name: str) -> Callable[[], Any]:
        system = pinned(registry.system(name, "cpu")[1])
        transfer = system.load(bench.contexts(system)[0])
        transfer(bench.warm_up, target)
        return partial(transfer, texts, target)

    ours, greedy = warmed("span-edit"), warmed("crf-greedy")
    work = f"span-edit against crf-greedy, {len(texts)} sentences"
    yield Timing(work, timed(ours)[0], timed(greedy)[0], "other outputs", bench.flops(ours))
