"""Scores, intervals and tests of the released outputs."""

from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
import sacrebleu
import torch
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from benchmarks.speed.bench import Bench, Timing, timed
from harness import Floats, Item
from harness.core.contracts import score_items
from harness.core.settings import pinned
from harness.learning.batches import pad
from harness.plugins import registry
from harness.statistics.bootstrap import Resampler
from harness.statistics.estimate import estimate
from harness.statistics.ranks import corrected_p_values
from tasks.judges.learned import ENCODER, LearnedJudge
from tasks.judges.learned.deberta import IN_CHECKPOINT, Deberta
from tasks.judges.learned.network import Reader, checkpoint_folder, features, merge
from tasks.judges.learned.scoring import adapter_weights
from tasks.judges.learned.text import case_of
from tests.tasks.metrics.literal_sari import literal_sari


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
    if bench.count_flops:
        # Afresh, or they would remember every sentence.
        measures[:] = [metric.load(bench.contexts(metric)[0]) for metric in metrics]
    flops = bench.flops(lambda: list(map(ours, rows)))
    yield Timing(work, seconds, few * len(rows) / len(expected), f"largest gap {gap:.3f}", flops)


def judge(bench: Bench) -> Iterator[Timing]:
    """The learned judge, and the same weights in transformers, in padded batches of 32."""
    import transformers

    row, conventions = (
        bench.released_rows()[0][: bench.size(1000)],
        bench.dataset.corpus.conventions,
    )
    context = bench.contexts(registry.metric("joint", "cpu")[1])[0]
    mark = LearnedJudge().load(context)
    folder, weights = checkpoint_folder(ENCODER), adapter_weights(LearnedJudge())
    merged, model = Deberta(folder), transformers.AutoModel.from_pretrained(folder, dtype="float32")
    merge(weights, merged)
    for number, layer in enumerate(merged.layers):
        for name, theirs in IN_CHECKPOINT.items():
            pieces = layer.get_submodule(name).weight.chunk(len(theirs))
            for module, piece in zip(theirs, pieces, strict=True):
                model.encoder.layer[number].get_submodule(module).weight.data = piece
    reader, heads = Reader(folder), [weights[f"heads.{k}"].float() for k in ("weight", "bias")]

    @torch.no_grad()
    def baseline(items: list[Item]) -> Floats:
        def encoder(pieces: torch.Tensor) -> torch.Tensor:
            return model(pieces, attention_mask=pieces > 0).last_hidden_state.float()

        rows = reader.rows([case_of(item, conventions) for item in items])
        batches = (pad(rows[start : start + 32], "cpu") for start in range(0, len(rows), 32))
        pooled = torch.cat([features(encoder, batch) for batch in batches])
        return torch.nn.functional.linear(pooled, *heads).sigmoid().numpy()

    warm_up = [Item(text, text, row[0].target) for text in bench.warm_up[:32]]
    mark(warm_up)
    seconds, found = timed(lambda: mark(row))
    for precision in dict.fromkeys(("float32", context.precision)):
        model.to(getattr(torch, precision))
        baseline(warm_up)
        few, expected = timed(lambda: baseline(row[::8]))
        gap = 100 * abs(found[::8].prod(1).mean() - expected.prod(1).mean())
        work = f"joint, {len(row)} outputs, against {precision}"
        yield Timing(work, seconds, few * len(row) / len(expected), f"means within {gap:.2f}")


def sari(bench: Bench) -> Iterator[Timing]:
    rows, metric = bench.released_rows(), registry.metric("sari", "cpu")[1]
    for some in (rows[:1], rows):
        measure = metric.load(bench.contexts(metric)[0])
        # Each side starts with no sentence tokenised.
        Tokenizer13a.__call__.cache_clear()
        seconds, found = timed(partial(list, (metric.score(measure(r).sum(0)) for r in some)))
        Tokenizer13a.__call__.cache_clear()
        few, expected = timed(partial(list, map(literal_sari, some[:2])))
        gap = np.abs(np.subtract(found[:2], expected)).max()
        work = f"SARI, {len(some)} of {len(rows)} systems"
        yield Timing(work, seconds, few * len(some) / len(expected), f"largest gap {gap:.3f}")


def intervals(bench: Bench) -> Iterator[Timing]:
    from sacrebleu.significance import PairedTest

    rows = [row * bench.size(1) for row in bench.released_rows()]
    bleu = registry.metric("bleu", "cpu")[1]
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
        f"BLEU intervals and all tests, {len(rows)} rows of {len(rows[0])}",
        seconds,
        once * len(rows) / 2,
        f"half-widths within {gap:.2f}",
    )
