"""The critic. It reads whole words, so a draft needs no tokeniser."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from harness.core.corpus import Corpus
from harness.core.part import Artifact, Context
from harness.learning.batches import inference_batches, pad
from harness.learning.classification import Labelled
from harness.learning.hub import load_encoder, load_tokenizer
from harness.learning.network import pack, restore, vocabulary_of
from harness.learning.seeding import seeded
from harness.learning.training import Objective, Update, adam, train
from harness.learning.vectors import mean_piece_vectors
from harness.learning.vocabulary import END, PAD, START, UNKNOWN, Vocabulary
from systems.span_edit.critic_examples import UNLABELLED, ExampleMaker
from systems.span_edit.lexicon import Lexicon

if TYPE_CHECKING:
    from systems.span_edit.parts import Critic

#: The weight of the loss on each field of `CriticLogits`.
#: Few tokens are edited, so their mean loss is small.
_LOSS_WEIGHTS = (0.6, 0.5, 0.6, 5.5)


class CriticLogits(NamedTuple):
    """Logits: two for each sentence, then two for each token."""

    style: Tensor
    real: Tensor
    clause_styles: Tensor
    edited: Tensor


class CriticNetwork(nn.Module):
    def __init__(self, settings: Critic, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.encoder = load_encoder(settings.encoder, settings.layers)
        tokenizer = load_tokenizer(settings.encoder)
        means = mean_piece_vectors(self.encoder, tokenizer, vocabulary.words)
        specials = [tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id]
        means[[START, END, UNKNOWN]] = self.encoder.get_input_embeddings().weight.detach()[specials]
        self.encoder.set_input_embeddings(nn.Embedding.from_pretrained(means, freeze=False))
        self.output = nn.Linear(self.encoder.config.hidden_size, len(CriticLogits._fields))

    def train(self, mode: bool = True) -> CriticNetwork:
        """Never with dropout, which is slow, and of no use in so short a fit."""
        return super().train(False)

    def forward(self, tokens: Tensor) -> CriticLogits:
        tokens = tokens[:, : self.encoder.config.max_position_embeddings]
        present = tokens != PAD
        states = self.encoder(input_ids=tokens, attention_mask=present).last_hidden_state
        logits = self.output(states).float().movedim(2, 0)
        return CriticLogits(*(logits[:2] * present).sum(2) / present.sum(1), *logits[2:])


class CriticObjective(Objective):
    def __init__(
        self, network: CriticNetwork, settings: Critic, lexicon: Lexicon, device: str
    ) -> None:
        self.network, self.device, self.maker = network.to(device), device, ExampleMaker(lexicon)
        self.train, self.dev = lexicon.train, lexicon.labelled("dev", settings.dev_sentences)
        self.optimisers = [adam(network.parameters(), settings.recipe.learning_rate)]
        self.lengths = [len(row) for row in self.train.rows]

    def updates(self, batch: list[int], progress: float) -> Iterator[Update]:
        # The loop seeds torch at each step, so a resumed fit draws the same examples.
        random = Random(int(torch.randint(2**31, ())))
        yield "train", self._loss(self.train, batch, random), self.optimisers[0]

    def evaluate(self) -> dict[str, float]:
        random, batches = Random(0), inference_batches(list(map(len, self.dev.rows)), 1024)
        losses = [self._loss(self.dev, batch, random).item() * len(batch) for batch in batches]
        return {"dev_loss": sum(losses) / len(self.dev.rows)}

    def _loss(self, split: Labelled, batch: Sequence[int], random: Random) -> Tensor:
        examples = [self.maker.make(split.rows[i], int(split.labels[i]), random) for i in batch]
        rows, *labels = zip(*examples, strict=True)
        sentences, *by_token = (pad(kind, self.device, UNLABELLED) for kind in labels)
        logits = self.network(pad(rows, self.device))
        terms = zip(_LOSS_WEIGHTS, logits, [*sentences.T, *by_token], strict=True)
        return torch.stack([weight * _mean_loss(*term) for weight, *term in terms]).sum()


def _mean_loss(logits: Tensor, labels: Tensor) -> Tensor:
    labels = labels[..., : logits.size(-1)]
    known = (labels != UNLABELLED).float()
    total = binary_cross_entropy_with_logits(logits, labels * known, known, reduction="sum")
    return total / known.sum().clamp(min=1)


@seeded
def fit(settings: Critic, corpus: Corpus, context: Context) -> Artifact:
    lexicon = Lexicon(corpus)
    network = CriticNetwork(settings, lexicon.vocabulary)
    objective = CriticObjective(network, settings, lexicon, context.device)
    return pack(network, lexicon.vocabulary, train(objective, settings.recipe, context))


@seeded
def load(settings: Critic, artifact: Artifact, context: Context) -> CriticNetwork:
    network = restore(CriticNetwork(settings, vocabulary_of(artifact)), artifact, context)
    return network.requires_grad_(False).to(getattr(torch, context.precision))
