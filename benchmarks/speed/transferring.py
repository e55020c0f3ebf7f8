"""Searching and decoding."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from operator import eq
from typing import Any

from benchmarks.speed.bench import Bench, Timing, side_by_side, timed
from harness.core.settings import pinned
from harness.plugins import registry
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
    translator, literal = context.use(system.model), LiteralBeam(system, plain)
    sources = [split_words(text, task.cased) for text in bench.sentences(500)]
    ours = partial(translator.search, sources, 1, system)
    (seconds, found), (few, expected) = side_by_side(
        ours, lambda: [literal.search(words, 1) for words in sources[:500]]
    )
    yield Timing(
        f"seq2seq beam search, {len(sources)} sentences",
        seconds,
        few * len(sources) / len(expected),
        f"{sum(map(eq, found, expected, strict=False))} of {len(expected)} the same",
        bench.flops(ours),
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
    (seconds, _), (baseline, _) = side_by_side(ours, greedy)
    yield Timing(work, seconds, baseline, "other outputs", bench.flops(ours))
