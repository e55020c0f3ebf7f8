"""Teacher-forced training on the pairs of each of a task's directions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from math import ceil
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import torch
from peft.helpers import disable_input_dtype_casting
from torch import Tensor
from torch.nn.functional import cross_entropy, linear

from harness.core.corpus import Corpus, Pair, shuffled
from harness.core.part import Artifact, Context
from harness.core.recipe import Recipe
from harness.errors import HarnessError
from harness.learning.batches import inference_batches
from harness.learning.network import pack
from harness.learning.seeding import seeded
from harness.learning.training import Objective, Update, adam, train
from systems.finetune.model import Row, Seq2seqModel
from systems.finetune.softmax import sample_columns

if TYPE_CHECKING:
    from systems.finetune import TunedModel


class TokenPair(NamedTuple):
    source: Row
    target: Row

    @property
    def tokens(self) -> int:
        return len(self.source) + len(self.target)


@seeded
def fit(settings: TunedModel, corpus: Corpus, context: Context) -> Artifact:
    model = Seq2seqModel(settings, context)
    # Autocast would otherwise cast each frozen weight again at every step.
    for parameter in model.network.to(context.device).parameters():
        if not parameter.requires_grad:
            parameter.data = parameter.data.to(getattr(torch, context.precision))
    training = _tokenised(model, corpus.parallel)
    dev = shuffled(_tokenised(model, corpus.dev_parallel), "dev")[: settings.dev_pairs]
    objective = FineTuning(model, settings, training, dev)
    return pack(objective.network, None, train(objective, _recipe(settings, training), context))


def _tokenised(
    model: Seq2seqModel, parallel: Callable[[str, str], Sequence[Pair]]
) -> list[TokenPair]:
    """The pairs of every direction, but for those that are too long for the model."""
    pairs: list[TokenPair] = []
    for source, target in model.conventions.directions:
        if texts := parallel(source, target):
            sources, targets = zip(*texts, strict=True)
            pairs += map(
                TokenPair,
                model.source_rows(sources, target),
                model.target_rows(targets),
                strict=True,
            )
    pairs = [pair for pair in pairs if max(map(len, pair)) <= model.max_tokens]
    if not pairs:
        raise HarnessError(f"A split has no pair with sides of at most {model.max_tokens} tokens.")
    return pairs


def _recipe(settings: TunedModel, pairs: Sequence[TokenPair]) -> Recipe:
    recipe = settings.recipe
    if settings.tokens is None:
        return recipe
    per_step = recipe.batch_size * fmean(pair.tokens for pair in pairs)
    return replace(recipe, steps=min(recipe.steps, ceil(settings.tokens / per_step)))


class FineTuning(Objective):
    alternates_lengths = True

    def __init__(
        self,
        model: Seq2seqModel,
        settings: TunedModel,
        train: list[TokenPair],
        dev: list[TokenPair],
    ) -> None:
        self.model, self.settings, self.train, self.dev = model, settings, train, dev
        self.network = model.trainable()
        self.optimisers = [adam(self.network.parameters(), settings.recipe.learning_rate)]
        self.lengths = [max(map(len, pair)) for pair in train]
        self.mean_length = fmean(len(pair.target) for pair in train)
        size = len(model.output_layer()[0])
        counts = self._flat(pair.target for pair in train).bincount(minlength=size)
        ranked = counts.argsort(descending=True, stable=True)
        self.frequent = ranked.argsort() < (settings.softmax_samples or size)

    def updates(self, batch: list[int], progress: float) -> Iterator[Update]:
        self.model.network.train(self.settings.dropout)
        nll = self._nll([self.train[i] for i in batch], self.settings.softmax_samples)
        # A mean over the batch's tokens would make those of short sentences count for more.
        yield "train", nll / (len(batch) * self.mean_length), self.optimisers[0]

    def evaluate(self) -> dict[str, float]:
        self.model.network.eval()
        batches = inference_batches([pair.tokens for pair in self.dev], 1024)
        nll = sum(self._nll([self.dev[i] for i in batch]).item() for batch in batches)
        return {"dev_loss": nll / sum(len(pair.target) for pair in self.dev)}

    def _nll(self, pairs: list[TokenPair], samples: int | None = None) -> Tensor:
        """The targets' total negative log-likelihood: exact, or by sampled softmax."""
        sources, targets = zip(*pairs, strict=True)
        # peft would widen each adapter's input to float32, only for autocast to narrow it again.
        with disable_input_dtype_casting(self.model.network):
            states = self.model.decoder_states(sources, targets)
        (weight, bias), labels = self.model.output_layer(), self._flat(targets)
        if samples:
            always = self.frequent.index_fill(0, self._flat(sources + targets), True)
            columns, log_weights = sample_columns(always, samples)
            weight, bias = weight[columns], bias[columns] + log_weights
            labels = always.cumsum(0)[labels] - 1
        return cross_entropy(linear(states, weight, bias), labels, reduction="sum")

    def _flat(self, rows: Iterable[Row]) -> Tensor:
        return torch.tensor(list(chain.from_iterable(rows)), device=self.model.device)
