"""The speed of `hf:MODEL` beside the transformers pipeline, and of `openai:MODEL` beside the ideal.

python -m benchmarks.language_models local --data DIR [--task shakespeare] [--sentences 100]
python -m benchmarks.language_models served [--concurrency 64] [--latency 0.5]
"""

import multiprocessing
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from multiprocessing.connection import Connection
from operator import eq
from typing import Any
from unittest.mock import patch

import click

import harness
from harness.core.settings import pinned
from harness.llm.chat import Request
from harness.pipeline.options import Options
from harness.pipeline.session import Session
from harness.plugins import registry
from systems.prompted.prompts import Demonstrations, Prompter
from tests.mock_server import MockServer, completion


@click.group()
def main() -> None:
    pass


@main.command()
@click.option("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
@click.option("--task", default="yelp")
@click.option("--data")
@click.option("--store")
@click.option("--sentences", default=32)
@click.option("--max-tokens", default=40)
@click.option("--batch-size", "batch_sizes", multiple=True, default=[8, 16, 32])
def local(
    model: str, task: str, sentences: int, max_tokens: int, batch_sizes: list[int], **options: Any
) -> None:
    """Four shots in float32, in processor time on one thread."""
    import torch
    import transformers

    from harness.llm.local import Generator

    torch.set_num_threads(1)
    corpus = Session(Options(**options)).load(registry.task(task)).corpus
    context, (source, target) = harness.Context.fitting(corpus), corpus.directions[0]
    system: Any = pinned(registry.system(f"hf:{model}", "cpu")[1])
    prompter = Prompter(system.prompt, "", context.use(Demonstrations(4)), corpus.conventions, str)
    # Sorted by length, so that the pipeline pads as little as it can.
    texts = sorted(corpus.dev[corpus.styles.index(source)][:sentences], key=len)
    requests = [Request(prompter.messages(text, target), max_tokens, text) for text in texts]
    generator = Generator(system.llm, context)
    pinned_model = {"model": system.llm.model.name, "revision": system.llm.model.revision}
    pipeline = transformers.pipeline(
        "text-generation", **pinned_model, dtype="float32", device="cpu"
    )
    pipeline.tokenizer.padding_side = "left"

    def ours(asked: Sequence[Request] = requests) -> list[str]:
        return [reply.text for reply in generator.complete(asked)]

    def theirs(batch_size: int) -> list[str]:
        chats = pipeline(
            [request.messages for request in requests],
            batch_size=batch_size,
            max_new_tokens=max_tokens,
            do_sample=False,
            repetition_penalty=1.0,
        )
        return [chat[0]["generated_text"][-1]["content"] for chat in chats]

    def timed(work: Callable[..., list[str]], *arguments: Any) -> tuple[float, list[str]]:
        started = time.process_time()
        written = work(*arguments)
        return time.process_time() - started, [text.strip() for text in written]

    ours([replace(requests[0], max_tokens=2)])
    fastest, outputs = timed(ours)

    def report(name: str, seconds: float, written: list[str]) -> None:
        same = f"{sum(map(eq, written, outputs, strict=False))} of {len(outputs)}"
        click.echo(f"| {name} | {seconds:.1f} | {seconds / fastest:.1f}x | {same} |")

    click.echo("| decoder | seconds | ratio | same outputs |\n| --- | --: | --: | --- |")
    report("hf:", fastest, outputs)
    for batch_size in batch_sizes:
        report(f"pipeline, batches of {batch_size}", *timed(theirs, batch_size))
    with patch("harness.llm.drafting.draft", lambda *_: []):
        report("hf: with no drafts", *timed(ours))


def _serve(latency: float, pipe: Connection) -> None:
    """In a process of its own, as a real server would be."""
    with MockServer() as server:
        server.respond = lambda body: time.sleep(latency) or completion("fine")
        pipe.send(server.url)
        pipe.recv()
        pipe.send((server.arrivals, server.most_in_flight))


@main.command()
@click.option("--sentences", default=1000)
@click.option("--concurrency", default=64)
@click.option("--latency", default=0.5)
def served(sentences: int, concurrency: int, latency: float) -> None:
    """Against a mock, and timed there from the first request to the last answer."""
    pipe, other_end = multiprocessing.Pipe()
    multiprocessing.Process(target=_serve, args=[latency, other_end], daemon=True).start()
    system = f"openai:mock[base_url={pipe.recv()},concurrency={concurrency}]"
    texts = [f"the soup of day {day} was cold." for day in range(sentences)]
    with tempfile.TemporaryDirectory() as store:
        harness.transfer("demo", system, "positive", texts, store=store, preset="cpu", quiet=True)
    pipe.send("stop")
    arrivals, most_in_flight = pipe.recv()
    rate, ideal = len(arrivals) / (max(arrivals) + latency - min(arrivals)), concurrency / latency
    click.echo(
        f"{len(arrivals)} requests, at most {most_in_flight} at once: {rate:.1f} a second, "
        f"{rate / ideal:.1%} of the ideal {ideal:g}"
    )


if __name__ == "__main__":
    main()
