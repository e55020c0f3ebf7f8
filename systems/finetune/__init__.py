"""A pretrained sequence-to-sequence model, fine-tuned on the task's pairs: `finetune:MODEL`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from harness.core.bounds import Count
from harness.core.corpus import Corpus
from harness.core.part import Needs, Part, deferred
from harness.core.presets import ByPreset
from harness.core.pretrained import Pretrained
from harness.core.recipe import Recipe
from harness.core.system import System
from harness.errors import HarnessError

if TYPE_CHECKING:
    from systems.finetune.model import Seq2seqModel

_PREFIX = "finetune:"


@dataclass(frozen=True)
class TunedModel(Part["Seq2seqModel"]):
    """One model for all of a task's directions. The defaults are for a GPU."""

    supervised: ClassVar[bool] = True
    needs = Needs(gpu=1)

    pretrained: Pretrained
    #: Train LoRA adapters of this rank on every linear layer. None trains all the weights.
    lora_rank: Count | None = None
    #: Whether the model's dropout is on. It is slow on a CPU, and one epoch does not overfit.
    dropout: bool = True
    #: End the fit after about this many source and target tokens, however long the sentences are.
    tokens: Count | None = None
    #: Train by sampled softmax: over the batch's tokens, this many frequent ones, and this many
    #: drawn from the rest. None scores the whole vocabulary.
    softmax_samples: Count | None = None
    dev_pairs: Count = 2000
    recipe: Recipe = Recipe(epochs=5, batch_size=32, learning_rate=5e-5, evaluations=10)

    fit = deferred("systems.finetune.objective:fit")
    load = deferred("systems.finetune.model:load")

    def obstacle(self, corpus: Corpus) -> str:
        if not corpus.pairs:
            return "it trains on pairs of a sentence and its rewrite, and this task has none"
        for source, target in corpus.directions:
            if not corpus.parallel(source, target):
                return f"it trains on pairs, and this task has none from {source} to {target}"
        if not any(corpus.dev_parallel(*direction) for direction in corpus.directions):
            return "it chooses its weights on dev pairs, and this task's dev split has none"
        return ""


@dataclass(frozen=True)
class Finetuned(System):
    """A pretrained encoder-decoder, fine-tuned on the task's pairs."""

    needs = Needs(gpu=1)

    model: TunedModel
    beam: Count = 4

    load = deferred("systems.finetune.generation:Generator")

    def supervision(self, corpus: Corpus) -> str:
        return "pairs"


def presets(pretrained: Pretrained) -> ByPreset[Finetuned]:
    paper = TunedModel(pretrained)
    cpu = replace(
        paper,
        lora_rank=16,
        dropout=False,
        tokens=500_000,
        softmax_samples=3072,
        dev_pairs=200,
        recipe=Recipe(epochs=3, batch_size=16, learning_rate=1.5e-3, evaluations=2),
    )
    smoke = replace(cpu, dev_pairs=4, recipe=Recipe(steps=2, batch_size=4, evaluations=1))
    return {
        "paper": Finetuned(paper),
        "cpu": Finetuned(cpu),
        "smoke": Finetuned(smoke, beam=1),
    }


def find_system(reference: str) -> tuple[str, ByPreset[Finetuned]] | None:
    if not reference.startswith(_PREFIX):
        return None
    model = Pretrained(reference.removeprefix(_PREFIX))
    if not model:
        raise HarnessError("Name the model, as in finetune:facebook/bart-base.")
    shown = Path(model).resolve().name if Path(model).exists() else model
    return _PREFIX + shown, presets(model)
