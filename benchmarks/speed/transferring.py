"""Searching and decoding."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks.speed.bench import Bench, Timing, timed
from harness import registry
from harness.settings import pinned
from harness.text.words import split_words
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
    system, target = pinned(registry.system("seq2seq", "cpu")[1]), bench.dataset.task.styles[1]
    together, alone = map(system.load, bench.contexts(system))
    texts = bench.sentences(500)
    together(bench.warm_up, target)
    seconds, outputs = timed(lambda: together(texts, target))
    few, expected = timed(lambda: [alone([text], target)[0] for text in texts[:500]])
    same = sum(a == b for a, b in zip(outputs, expected, strict=False))
    yield Timing(
        f"seq2seq beam search, {len(texts)} sentences",
        seconds,
        few * len(texts) / len(expected),
        f"{same} of {len(expected)} the same",
        bench.flops(lambda: together(texts, target)),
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
