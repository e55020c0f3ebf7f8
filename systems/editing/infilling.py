"""The objective of predicting what stands in a gap."""

from collections.abc import Iterator

from torch import Tensor, nn

from harness.core.recipe import Recipe
from harness.learning.batches import inference_batches
from harness.learning.classification import Labelled
from harness.learning.losses import TokenScores, total_nll
from harness.learning.training import Objective, Update, adam
from harness.learning.vocabulary import PAD


class Infilling(Objective):
    """For a network that takes rows and their styles, and returns logits and the hidden words."""

    def __init__(self, network: nn.Module, train: Labelled, dev: Labelled, recipe: Recipe) -> None:
        self.network, self.train, self.dev = network, train, dev
        self.optimisers = [adam(network.parameters(), recipe.learning_rate)]
        self.lengths = [len(row) for row in train.rows]

    def updates(self, batch: list[int], progress: float) -> Iterator[Update]:
        logits, words = self._predict(self.train, batch)
        yield "train", total_nll(logits, words) / (words != PAD).sum(), self.optimisers[0]

    def evaluate(self) -> dict[str, float]:
        scores = TokenScores()
        for batch in inference_batches([len(row) for row in self.dev.rows], 2048):
            scores.add(*self._predict(self.dev, batch))
        return {"dev_loss": scores.mean_nll, "word_accuracy": scores.accuracy}

    def _predict(self, split: Labelled, batch: list[int]) -> tuple[Tensor, Tensor]:
        return self.network([split.rows[i] for i in batch], [split.labels[i] for i in batch])
