"""Five released Yelp files scored by `harness score`, and by the peer libraries in one process.

    python -m benchmarks.several_files --data DIR [--encoder NAME --layer N]

The metrics are BLEU, SBERT and BERTScore. Each way starts from an empty store, with the models
downloaded. The peers are timed on part of one file, and scaled up.
"""

import tempfile
from pathlib import Path
from unittest import mock

import click

from benchmarks.commands import measured
from benchmarks.speed.bench import Bench, timed
from harness import Item
from harness.core.pretrained import MINILM
from harness.pipeline.options import Options

_FILES = 5
_PEERS_TAKE_ONE_IN = 4


def peers(items: list[Item], encoder: str, layer: int) -> float:
    def load() -> tuple:
        import bert_score
        import sacrebleu
        from sentence_transformers import SentenceTransformer

        matcher = bert_score.BERTScorer(encoder, num_layers=layer)
        return sacrebleu, SentenceTransformer(MINILM), matcher

    def score() -> None:
        some = items[::_PEERS_TAKE_ONE_IN]
        outputs, references = [i.output for i in some], [list(i.references) for i in some]
        streams = list(map(list, zip(*references, strict=True)))
        sacrebleu.corpus_bleu(outputs, streams, force=True)
        vectors = sentences.encode(outputs)
        for stream in streams:
            sentences.similarity_pairwise(vectors, sentences.encode(stream))
        # The same word pieces as ours.
        with mock.patch(
            "bert_score.utils.sent_encode", lambda tokenizer, text: tokenizer.encode(f" {text}")
        ):
            matcher.score(outputs, references)

    loading, (sacrebleu, sentences, matcher) = timed(load)
    return loading + timed(score)[0] * _PEERS_TAKE_ONE_IN * _FILES


@click.command()
@click.option("--data", required=True)
@click.option("--encoder", default="FacebookAI/roberta-large")
@click.option("--layer", default=17)
def main(data: str, encoder: str, layer: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = Bench(Options(data=data, store=Path(folder, "read")), "yelp").released_rows()[
            :_FILES
        ]
        files = [Path(folder, f"system-{number}.txt") for number in range(_FILES)]
        for file, row in zip(files, rows, strict=True):
            file.write_text("\n".join(item.output for item in row))

        def score(place: str, *files: Path) -> float:
            return measured(
                *("score", "--task=yelp", "--preset=cpu", "--metrics=bleu,sbert,bertscore"),
                *(f"--set=bertscore.encoder={encoder}", f"--set=bertscore.layer={layer}"),
                *("--no-released", "--trust-order", "--quiet", f"--data={data}", *files),
                *(f"--store={folder}/{place}/store", f"--out={folder}/{place}/out"),
            )[0]

        ours = {
            "a command each": sum(score("each", file) for file in files),
            "one command": score("together", *files),
        }
    baseline = peers(rows[0], encoder, layer)
    click.echo("| work | ours (s) | peers (s) | ratio |\n| --- | --: | --: | --: |")
    for work, seconds in ours.items():
        click.echo(f"| {work} | {seconds:.0f} | {baseline:.0f} | {baseline / seconds:.1f}x |")


if __name__ == "__main__":
    main()
