"""Fits every part of the `cpu` preset on a stand-in for all of Amazon's training text.

    python -m benchmarks.full_size --data DIR [--steps 20]

The stand-in follows the word pairs of the text at hand, so more of its longer n-grams are distinct
than real text's. New words come at the rate of Heaps' law, as fitted to that text. Each part is
fitted in a new process, with an actor's settings on a machine that has 2 GiB for each.
"""

import os
import pickle
import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import chain, pairwise
from math import log2
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click

from harness import Artifact, Context, Corpus, Part
from harness.core.part import Component, Precision
from harness.core.settings import flatten, override
from harness.engine.hardware import BYTES_PER_ACTOR
from harness.engine.memory import HeapWatch
from harness.engine.startup import ACTOR_ENVIRONMENT
from harness.pipeline.options import Options
from harness.pipeline.session import Session
from harness.plugins import registry

_SENTENCES_PER_STYLE = 277_500


def grown(texts: Sequence[str], count: int, seed: int) -> Iterator[str]:
    rng, sentences = random.Random(seed), [text.split() for text in texts]
    followers = defaultdict(list)
    for words in sentences:
        for word, following in pairwise(["", *words, ""]):
            followers[word].append(following)
    tokens = list(chain(*sentences))
    counts, written = Counter(tokens), len(tokens)
    exponent = log2(len(counts) / len(set(tokens[: written // 2])))
    rare, new_words = [word for word, seen in counts.items() if seen == 1], 0
    yield from texts
    for _ in range(count - len(texts)):
        words, word = [], ""
        # Each takes a real sentence's length.
        for _ in rng.choice(sentences):
            word = rng.choice(followers[word]) or rng.choice(followers[""])
            words.append(word)
        written += len(words)
        if len(counts) + new_words < len(counts) * (written / len(tokens)) ** exponent:
            words[rng.randrange(len(words))] = rng.choice(rare) + rng.choice(rare)
            new_words += 1
        yield " ".join(words)


def parts_of(component: Component) -> Iterator[Part]:
    for part in component.parts():
        yield from (*parts_of(part), part)


def _fitted(
    part: Part, pickled: bytes, earlier: dict[Part, Artifact], precision: Precision
) -> tuple[Artifact, float, float]:
    """The artifact, its processor seconds, and the gigabytes that the process held at most."""
    corpus: Corpus = pickle.loads(pickled)
    context = Context(corpus.conventions, earlier.__getitem__, 0, "cpu", precision)
    heap = HeapWatch(BYTES_PER_ACTOR)
    context.progress = lambda _: heap.trim_if_near_allowance()
    started = time.process_time()
    artifact = part.fit(corpus, context)
    seconds = time.process_time() - started
    # An actor also hands the result to Ray.
    pickle.dumps(artifact)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return artifact, seconds, int(peak[1]) * 1024 / 1e9


@click.command()
@click.option("--data")
@click.option("--store")
@click.option(
    "--steps", type=int, help="Cut each fit short. Its budget does not grow with the text."
)
@click.option("--only", multiple=True, metavar="NAME", help="A system, or perplexity.")
def main(steps: int | None, only: tuple[str, ...], **options: Any) -> None:
    session = Session(Options(**options))
    corpus = session.load(registry.task("amazon")).corpus
    sides = (tuple(grown(side, _SENTENCES_PER_STYLE, n)) for n, side in enumerate(corpus.train))
    corpus = replace(corpus, train=tuple(sides))
    words = Counter(word for text in chain(*corpus.train) for word in text.split())
    click.echo(
        f"{2 * _SENTENCES_PER_STYLE:,} sentences, {words.total():,} words, {len(words):,} distinct"
    )
    os.environ |= ACTOR_ENVIRONMENT | {"OMP_NUM_THREADS": "1"}
    components = dict(registry.system(name, "cpu") for name in registry.names("system"))
    components["perplexity"] = registry.metric("perplexity", "cpu")[1]
    pickled, artifacts = pickle.dumps(corpus), {}
    click.echo("| part | seconds | GB |\n| --- | --: | --: |")
    for name in only or components:
        component = components[name]
        for path in flatten(component):
            if steps and path.endswith(".steps"):
                component = override(component, name, path, steps)
        for part in (part for part in parts_of(component) if part not in artifacts):
            earlier = {below: artifacts[below] for below in parts_of(part)}
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                work = fresh.submit(_fitted, part, pickled, earlier, session.precision)
                artifacts[part], seconds, gigabytes = work.result()
            click.echo(f"| {name}: {type(part).__name__} | {seconds:.0f} | {gigabytes:.1f} |")


if __name__ == "__main__":
    main()
