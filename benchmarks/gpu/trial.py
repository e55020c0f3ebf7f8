"""Fitting, resuming and running components on a device, and the same weights on the CPU."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any
from unittest import mock

import numpy as np

from harness import Artifact, Context, Corpus, Example, Item, Metric, Part, Pretrained
from harness.core.contracts import score_items, total_scores, transfer_texts
from harness.core.part import Component, Precision
from harness.core.presets import Preset
from harness.core.settings import flatten, override
from harness.engine.runner import kernels_for
from harness.learning import training
from harness.llm.models import LocalModel
from harness.plugins import registry
from systems.prompted import Prompted
from tasks.metrics.joint import FittedJoint

_FINETUNED = "finetune:facebook/bart-base"
_CHAT_MODEL = Pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
#: A barely trained network has near-ties, which another device may settle otherwise.
_LEAST_SHARE_THE_SAME = 0.75
#: The standards' tolerance.
_MOST_SCORE_GAP = 0.1


def components(preset: Preset, steps: int) -> dict[str, Component]:
    """Every system and metric that would be given a GPU, with its fits cut to `steps`."""
    found: dict[str, Any] = dict(
        [
            *(registry.system(n, preset) for n in [*registry.names("system"), _FINETUNED]),
            *(registry.metric(name, preset) for name in registry.names("metric")),
        ]
    )
    # Finding it by name would ask the Hub whether it is an adapter.
    found[f"hf:{_CHAT_MODEL}"] = Prompted(LocalModel(_CHAT_MODEL))
    joint = found["joint"]
    found["fitted joint"] = FittedJoint(
        joint.style, joint.similarity, joint.fluency, joint.language
    )
    budgets = {"steps": steps, "epochs": steps, "evaluations": 1, "max_edits": 2, "max_tokens": 6}
    for name in found:
        for path in flatten(found[name]):
            if value := budgets.get(path.rpartition(".")[2]):
                found[name] = override(found[name], name, path, value)
    return {name: component for name, component in found.items() if component.needs.gpu}


@dataclass
class Trial:
    corpus: Corpus
    examples: Sequence[Example]
    device: str
    precision: Precision
    #: The median, for each part that has been trained.
    seconds_per_step: dict[Part, float] = field(default_factory=dict)
    _artifacts: dict[Part, Artifact] = field(default_factory=dict)

    def check(self, component: Any) -> str:
        """Says how well the device agrees with the CPU, or raises."""
        with kernels_for(self.device != "cpu"):
            results = {
                (device, precision): self._results(component, self._context(device, precision))
                for device, precision in dict.fromkeys(
                    [(self.device, self.precision), (self.device, "float32"), ("cpu", "float32")]
                )
            }
        found, expected = results[self.device, "float32"], results["cpu", "float32"]
        if isinstance(component, Metric):
            gap = np.abs(np.subtract(found, expected)).max()
            agreement, agrees = f"scores within {gap:.3f} of the CPU's", gap <= _MOST_SCORE_GAP
        else:
            share = np.equal(found, expected).mean()
            agreement, agrees = f"{share:.0%} the CPU's outputs", share >= _LEAST_SHARE_THE_SAME
        assert agrees, agreement
        return agreement

    def _context(self, device: str, precision: Precision, **options: Any) -> Context:
        return Context(self.corpus.conventions, self._fitted, 0, device, precision, **options)

    def _results(self, component: Any, context: Context) -> list[Any]:
        loaded = component.load(context)
        if isinstance(component, Metric):
            items = [Item(e.source, e.references[0], e.target, (e.source,)) for e in self.examples]
            statistics = score_items(component, loaded, items, self.corpus.conventions.cased)
            return list(total_scores(component, statistics).values())
        sources = [example.source for example in self.examples]
        results = transfer_texts(loaded, sources, self.examples[0].target)
        assert not any(result.error for result in results), results
        return [result.raw or result.text for result in results]

    def _fitted(self, part: Part) -> Artifact:
        if part not in self._artifacts:
            for earlier in part.parts():
                self._fitted(earlier)
            self._artifacts[part] = self._fit_and_resume(part)
        return self._artifacts[part]

    def _fit_and_resume(self, part: Part) -> Artifact:
        corpus = self.corpus if part.supervised else self.corpus.unpaired()
        context = self._context(self.device if part.needs.gpu else "cpu", self.precision)
        checkpoints, stamps = [], []

        def keep_the_first(checkpoint: bytes) -> None:
            checkpoints.append(checkpoint)
            training.CHECKPOINT_SECONDS = inf

        def stamp(_: float) -> None:
            stamps.append(time.perf_counter())

        with mock.patch.object(training, "CHECKPOINT_SECONDS", 0):
            unbroken = part.fit(
                corpus, replace(context, save_checkpoint=keep_the_first, progress=stamp)
            )
            if checkpoints:
                resumed = part.fit(corpus, replace(context, checkpoint=checkpoints[0]))
                assert resumed == unbroken, f"a resumed {type(part).__name__} has other weights"
        if len(stamps) > 2:
            # The first gap holds the checkpoint.
            self.seconds_per_step[part] = float(np.median(np.diff(stamps)[1:]))
        return unbroken


def demo_trial(dataset: Any, device: str, precision: Precision, sentences: int) -> Trial:
    """With `sentences` of each style to train on, and a few for dev and test."""
    corpus, few = dataset.corpus.limited(sentences), dataset.corpus.limited(8)
    corpus = replace(corpus, dev=few.train, dev_pairs=few.pairs)
    return Trial(corpus, dataset.examples["test"][:8], device, precision)
