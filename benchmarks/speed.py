"""Each hot path beside what a researcher would use otherwise, in one run, on one core.

    python -m benchmarks.speed --data DIR [--task imdb] [--precision float32] [--scale 10]

It uses the `cpu` preset's fitted parts, and fits those that the store lacks.
"""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple
from unittest import mock

import click
import numpy as np
import sacrebleu
import torch

from harness import Context, Item, registry
from harness.jobs import score_items
from harness.learning.kneser_ney import estimate as estimate_ngrams
from harness.learning.ngram import load_arpa
from harness.local import local_context
from harness.options import Options
from harness.session import Session
from harness.settings import pinned
from harness.statistics.bootstrap import Resampler
from harness.statistics.estimate import estimate
from harness.statistics.ranks import corrected_p_values
from harness.task import Dataset
from harness.text.normalise import normalise
from harness.text.words import split_words
from tests.systems.literal_crf import LiteralCrf


class Timing(NamedTuple):
    work: str
    ours: float
    baseline: float
    agreement: str


def timed(function: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = function()
    return time.perf_counter() - started, result


@dataclass
class Bench:
    options: Options
    task: str
    scale: float

    @cached_property
    def dataset(self) -> Dataset:
        return Session(self.options).load(registry.task(self.task))

    def size(self, usual: int) -> int:
        return max(1, round(usual * self.scale))

    def contexts(self, component: Any) -> tuple[Context, Context]:
        """Ours, and the baseline's: the same fitted parts, in float32."""
        # Parts are fitted at the machine's own precision, whichever is being timed.
        session = Session(replace(self.options, precision=None))
        context = local_context(
            session, session.planner(self.dataset.task, self.dataset.corpus), "part", component
        )
        return replace(context, precision=Session(self.options).precision), replace(
            context, precision="float32"
        )

    def sentences(self, count: int) -> list[str]:
        return list(self.dataset.corpus.dev[0][: self.size(count)])

    def released_rows(self, step: int = 1) -> list[list[Item]]:
        field, task = registry.group("released")[self.task].load(), self.dataset.task
        examples = self.dataset.examples["test"]

        def normal(*texts: str) -> list[str]:
            return [normalise(text, task.cased).lower() or "." for text in texts]

        return [
            [
                Item(
                    *normal(e.source, r.text), e.target, tuple(normal(*e.references or [e.source]))
                )
                for e, r in list(zip(examples, own.read(self.dataset).results, strict=True))[::step]
            ]
            for own in field.gather(Session(self.options).files(field.pins))[0]
        ]


def scoring(bench: Bench) -> Iterator[Timing]:
    import bert_score
    from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
    from sentence_transformers import SentenceTransformer

    rows = bench.released_rows(max(1, len(bench.dataset.examples["test"]) // bench.size(40)))
    metrics = [
        pinned(registry.metric(name, "paper")[1])
        for name in ("self_bleu", "bleu", "sbert", "bertscore")
    ]
    measures = [metric.load(bench.contexts(metric)[0]) for metric in metrics]
    sentences = SentenceTransformer(metrics[2].encoder.name)
    matcher = bert_score.BERTScorer(metrics[3].encoder.name, num_layers=metrics[3].layer)

    def ours(items: list[Item]) -> list[float]:
        pairs = zip(metrics, measures, strict=True)
        return [
            metric.score(score_items(metric, measure, items, False).sum(0))[0]
            for metric, measure in pairs
        ]

    def baseline(items: list[Item]) -> list[float]:
        outputs, references = [i.output for i in items], [list(i.references) for i in items]
        smoothing = SmoothingFunction().method1
        own = [
            sentence_bleu([i.source.split()], i.output.split(), smoothing_function=smoothing)
            for i in items
        ]
        streams = list(map(list, zip(*references, strict=True)))
        vectors = sentences.encode(outputs)
        cosines = [
            sentences.similarity_pairwise(vectors, sentences.encode(stream)) for stream in streams
        ]
        with mock.patch(
            "bert_score.utils.sent_encode", lambda tokenizer, text: tokenizer.encode(f" {text}")
        ):
            matched = matcher.score(outputs, references)[2]
        corpus = sacrebleu.corpus_bleu(outputs, streams, tokenize="none", force=True).score
        return [
            100 * np.mean(own),
            corpus,
            100 * np.max(cosines, 0).mean(),
            100 * matched.mean().item(),
        ]

    seconds, scores = timed(lambda: list(map(ours, rows)))
    few, expected = timed(lambda: list(map(baseline, rows[:2])))
    gap = np.abs(np.subtract(scores[:2], expected)).max()
    work = f"score {len(rows)} systems, {len(rows[0])} sentences"
    yield Timing(work, seconds, few * len(rows) / len(expected), f"largest gap {gap:.3f}")


def intervals(bench: Bench) -> Iterator[Timing]:
    from sacrebleu.significance import PairedTest

    rows, bleu = bench.released_rows(), registry.metric("bleu", "cpu")[1]
    if len(rows) < 2:
        return
    measure = bleu.load(bench.contexts(bleu)[0])

    def ours() -> list[Any]:
        resampler = Resampler(range(len(rows[0])), [0] * len(rows[0]))
        found = [
            estimate([bleu], [measure(row)[None]], resampler, {"": slice(None)})[0]["bleu"]
            for row in rows
        ]
        corrected_p_values(found)
        return [own.interval() for own in found]

    def against_the_first() -> list[Any]:
        systems = [(str(n), [item.output for item in row]) for n, row in enumerate(rows)]
        references = list(map(list, zip(*(item.references for item in rows[0]), strict=True)))
        metrics = {"BLEU": sacrebleu.BLEU(tokenize="none", force=True)}
        return PairedTest(systems, metrics, references, "bs", n_samples=2000)()[1]["BLEU"]

    seconds, found = timed(ours)
    once, expected = timed(against_the_first)
    gap = max(
        abs((own.high - own.low) / 2 - other.ci) for own, other in zip(found, expected, strict=True)
    )
    # sacrebleu tests n - 1 pairs in a call, so all pairs take n / 2 times as long.
    yield Timing(
        f"BLEU intervals and all tests, {len(rows)} rows",
        seconds,
        once * len(rows) / 2,
        f"half-widths within {gap:.2f}",
    )


def searches(bench: Bench) -> Iterator[Timing]:
    task = bench.dataset.task
    for name, count, literal_count in (("crf-greedy", 500, 100), ("crf-viterbi", 200, 20)):
        system = pinned(replace(registry.system(name, "cpu")[1], live_states=None))
        context, plain = bench.contexts(system)
        transfer, literal, texts = (
            system.load(context),
            LiteralCrf(system, plain, 1),
            bench.sentences(count),
        )
        transfer(bench.dataset.corpus.train[0][:100], task.styles[1])
        seconds, results = timed(partial(transfer, texts, task.styles[1]))
        words = [split_words(text, task.cased) for text in texts[: bench.size(literal_count)]]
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
        )


def beam_search(bench: Bench) -> Iterator[Timing]:
    system, target = pinned(registry.system("seq2seq", "cpu")[1]), bench.dataset.task.styles[1]
    together, alone = map(system.load, bench.contexts(system))
    texts = bench.sentences(500)
    together(bench.dataset.corpus.train[0][:500], target)
    seconds, outputs = timed(lambda: together(texts, target))
    plain, expected = timed(lambda: [alone([text], target)[0] for text in texts])
    same = sum(a == b for a, b in zip(outputs, expected, strict=True))
    yield Timing(f"seq2seq beam search, {len(texts)} sentences", seconds, plain, f"{same} the same")


def fits(bench: Bench) -> Iterator[Timing]:
    corpus, steps = bench.dataset.corpus.limited(10_000), bench.size(150)

    def fitted(part: Any, precision: Any) -> tuple[float, float]:
        stamps: list[float] = []
        context = Context.fitting(
            corpus, precision=precision, progress=lambda _: stamps.append(time.perf_counter())
        )
        loss = context.artifact(part).curves[-1]["dev_loss"]
        # Kernels are compiled at first, which a whole fit hardly notices.
        return stamps[-1] - stamps[len(stamps) // 2], loss

    for name, changes in (("arae-large", {"warm_start": None}), ("seq2seq", {})):
        model = pinned(registry.system(name, "cpu")[1]).model
        part = replace(
            model, recipe=replace(model.recipe, steps=steps, epochs=100, evaluations=1), **changes
        )
        seconds, loss = fitted(part, Session(bench.options).precision)
        with mock.patch("harness.learning.batches._BATCHES_PER_BUCKET", 1):
            plain, expected = fitted(part, "float32")
        yield Timing(
            f"{name} training, last half of {steps} steps",
            seconds,
            plain,
            f"dev loss {loss:.2f} and {expected:.2f}",
        )


def estimator(bench: Bench) -> Iterator[Timing]:
    if not shutil.which("lmplz"):
        click.echo("lmplz is not on the PATH, so the estimator is left out.", err=True)
        return
    text, dev = "\n".join(bench.dataset.corpus.train[1]) + "\n", bench.dataset.corpus.dev[1]
    seconds, arpa = timed(lambda: estimate_ngrams(map(str.split, text.splitlines())))
    with tempfile.TemporaryDirectory() as folder:
        command = ["lmplz", "-o", "5", "-S", "1G", "-T", folder, "--discount_fallback"]
        plain, done = timed(
            lambda: subprocess.run(command, input=text.encode(), capture_output=True, check=True)
        )
    ours, theirs = load_arpa(arpa), load_arpa(done.stdout)
    gap = max(abs(ours.score(sentence) - theirs.score(sentence)) for sentence in dev)
    yield Timing("5-gram estimator", seconds, plain, f"log10 gap {gap:.0e}")


LINES = {
    line.__name__: line for line in (scoring, intervals, searches, beam_search, fits, estimator)
}


@click.command()
@click.option("--task", default="yelp")
@click.option("--data")
@click.option("--store")
@click.option("--precision", type=click.Choice(["float32", "bfloat16"]))
@click.option("--scale", default=1.0, help="Multiplies the size of the inputs.")
@click.option("--only", multiple=True, type=click.Choice(list(LINES)))
def main(task: str, scale: float, only: tuple[str, ...], **options: Any) -> None:
    torch.set_num_threads(1)
    bench = Bench(Options(preset="cpu", **options), task, scale)
    click.echo(
        "| work | ours (s) | baseline (s) | ratio | agreement |\n| --- | --: | --: | --: | --- |"
    )
    for name in only or LINES:
        for work, ours, baseline, agreement in LINES[name](bench):
            click.echo(
                f"| {work} | {ours:.2f} | {baseline:.2f} | {baseline / ours:.1f}x | {agreement} |"
            )


if __name__ == "__main__":
    main()
