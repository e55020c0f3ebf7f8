"""Training the editor. For each sentence it samples a few drafts y, with rewards r, and minimises

    - sum over y of (softmax(r / temperature) - 1 / drafts) * log p(y)  -  exploration * entropy

A low temperature follows the best draft, however rare, and so finds new edits. It then rises, and
the update becomes the policy gradient, which also learns from the worst drafts what to avoid.
"""

from collections.abc import Iterator, Sequence
from itertools import compress
from statistics import median, quantiles
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from harness.core.corpus import Corpus
from harness.core.part import Artifact, Context
from harness.learning.batches import inference_batches, pad
from harness.learning.classification import Labelled
from harness.learning.network import pack
from harness.learning.seeding import seeded
from harness.learning.training import Objective, Update, adam, train
from harness.learning.vectors import word_vectors
from harness.learning.vocabulary import PAD, SPECIALS
from systems.span_edit.editor import (
    BARRED,
    EditorNetwork,
    Policy,
    best_draft,
    follow,
)
from systems.span_edit.infiller import InfillerNetwork
from systems.span_edit.lexicon import MAX_LOG_ODDS, Lexicon
from systems.span_edit.reward import Reward

if TYPE_CHECKING:
    from systems.span_edit.parts import Editor

#: The weights in a fill's first logit: of its log-odds of the target style, and of its similarity
#: to the old word by pretrained vectors and by the infiller's.
_STYLE_WEIGHT, _MEANING_WEIGHT, _USAGE_WEIGHT = 1.2, 4.0, 2.0
#: A phrase with weaker log-odds than this carries no style, and is no fill.
_MIN_PHRASE_LOG_ODDS = 0.7
#: The temperature rises by this many times its first value.
_TEMPERATURE_RISE = 5


@seeded
def fit(settings: Editor, corpus: Corpus, context: Context) -> Artifact:
    lexicon, infiller = Lexicon(corpus), context.use(settings.infiller)
    vectors = word_vectors(settings.infiller.vectors, lexicon.vocabulary.words)
    vectors[: len(SPECIALS)] = 0
    vectors = normalize(vectors)
    fills = _choose_fills(lexicon, infiller, settings.fills)
    reward = Reward(settings, lexicon, vectors, fills, context)
    network = _initial_editor(lexicon, infiller, vectors, fills).to(context.device)
    objective = RewardObjective(network, settings, lexicon, reward)
    return pack(network, lexicon.vocabulary, train(objective, settings.recipe, context))


def _choose_fills(lexicon: Lexicon, infiller: InfillerNetwork, count: int) -> Tensor:
    """The indices of the infiller's fills that are both frequent and typical of a style."""
    fills = infiller.fills()
    salience = lexicon.log_odds(fills).abs().clamp(max=MAX_LOG_ODDS)
    usable = torch.tensor(list(map(lexicon.can_write, fills)))
    usable[infiller.written :] &= salience[infiller.written :] > _MIN_PHRASE_LOG_ODDS
    scores = lexicon.counts(fills).sum(0) * (0.15 + salience) ** 2 * usable
    return scores.topk(min(count, int(usable.sum()))).indices


def _initial_editor(
    lexicon: Lexicon, infiller: InfillerNetwork, vectors: Tensor, chosen: Tensor
) -> EditorNetwork:
    known, table, bias = infiller.fills(), infiller.table().cpu(), infiller.bias.cpu()
    fills = [known[index] for index in chosen.tolist()]
    network = EditorNetwork(len(lexicon.vocabulary), len(fills), table.size(1))
    network.encoder.load_state_dict(infiller.encoder.state_dict())
    network.fills = torch.tensor([(*fill, PAD)[:2] for fill in fills])
    network.fill_vectors.data = table[chosen]
    toward = torch.tensor([[-1], [1]]) * lexicon.log_odds(fills)
    network.fill_bias.data = bias[chosen] + _STYLE_WEIGHT * toward.clamp(max=MAX_LOG_ODDS)

    network.log_odds, network.rarities = lexicon.log_odds(lexicon.words), lexicon.rarities()
    network.editable = torch.tensor(lexicon.editable)
    words = torch.arange(len(lexicon.vocabulary))
    network.as_fill = infiller.as_fills(words)
    network.word_bias = bias[network.as_fill]

    def cosines(of_words: Tensor) -> Tensor:
        return of_words @ normalize(embedding_bag(network.fills, of_words, padding_idx=PAD)).T

    usage = network.encoder.words.weight
    usage = normalize(usage - usage[: infiller.written].mean(0)) * (words >= len(SPECIALS))[:, None]
    similarity = _MEANING_WEIGHT * cosines(vectors) + _USAGE_WEIGHT * cosines(usage)
    itself = (words[:, None] == network.fills[:, 0]) & (network.fills[:, 1] == PAD)
    network.similarity.copy_(similarity.masked_fill(itself, BARRED))
    return network


def _of_usual_length(split: Labelled) -> Labelled:
    """A sentence of a few words has no content to keep, and teaches the editor to replace it. In
    drafts of a very long one, the reward cannot tell so many edits apart, and entropy runs away."""
    lengths = [len(row) for row in split.rows]
    least, most = quantiles(lengths, n=5)[0], 3 * median(lengths)
    kept = [least <= length <= most for length in lengths]
    return Labelled(list(compress(split.rows, kept)), list(compress(split.labels, kept)))


class RewardObjective(Objective):
    def __init__(
        self, network: EditorNetwork, settings: Editor, lexicon: Lexicon, reward: Reward
    ) -> None:
        self.network, self.settings, self.reward = network, settings, reward
        self.train = _of_usual_length(lexicon.train)
        self.dev = _of_usual_length(lexicon.labelled("dev", settings.dev_sentences))
        self.optimisers = [adam(network.parameters(), settings.recipe.learning_rate)]
        self.lengths = [len(row) for row in self.train.rows]

    def updates(self, batch: list[int], progress: float) -> Iterator[Update]:
        settings = self.settings
        rows, targets, policy = self._read(self.train, batch)
        operations, fills, log_probabilities, entropy = sample(policy, settings.drafts)
        rewards = self.reward(rows, targets, operations, fills)
        scale = 1 + _TEMPERATURE_RISE * progress
        advantages = (rewards / (settings.temperature * scale)).softmax(1) - 1 / settings.drafts
        # A higher temperature also shrinks the advantages, which the last factor mostly undoes.
        loss = -(advantages * log_probabilities).sum(1).mean() * scale**0.75 / 2
        bonus = settings.exploration * (1 - 0.7 * progress) * entropy
        yield "train", loss - bonus, self.optimisers[0]

    def evaluate(self) -> dict[str, float]:
        total = 0.0
        for batch in inference_batches([len(row) for row in self.dev.rows], 1024):
            rows, targets, policy = self._read(self.dev, batch)
            operations, fills = best_draft(policy)
            total += (
                self.reward(rows, targets, operations[..., None], fills[..., None]).sum().item()
            )
        return {"dev_loss": -total / len(self.dev.rows)}

    def _read(
        self, split: Labelled, batch: list[int]
    ) -> tuple[list[Sequence[int]], Tensor, Policy]:
        rows = [split.rows[i] for i in batch]
        tokens = pad(rows, self.reward.device)
        targets = 1 - tokens.new_tensor([split.labels[i] for i in batch])
        return rows, targets, self.network(tokens, targets)


def sample(policy: Policy, drafts: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Operations and fills `(sentences, tokens, drafts)`, the drafts' log probabilities, and an
    estimate of a draft's entropy."""
    operations, histories = follow(_draw(policy.operations, drafts))
    faced = policy.operations.gather(2, histories[..., None].expand(-1, -1, -1, 4))
    log_probabilities = faced.gather(3, operations[..., None]).sum((1, 3))
    entropy = -(faced.exp() * faced).sum()
    fills = torch.zeros_like(operations)
    for operation, logits in policy.fills.items():
        at = (operations == operation).any(2).nonzero(as_tuple=True)
        distribution, used = logits[at].float().log_softmax(1), operations[at] == operation
        drawn = _draw(distribution, drafts)
        fills[at] += drawn * used
        log_probabilities = log_probabilities.index_add(
            0, at[0], distribution.gather(1, drawn) * used
        )
        entropy = entropy - ((distribution.exp() * distribution).sum(1) * used.sum(1)).sum()
    return operations, fills, log_probabilities, entropy / log_probabilities.numel()


def _draw(log_probabilities: Tensor, count: int) -> Tensor:
    """Samples along the last axis, by one random number each."""
    running = log_probabilities.detach().exp().cumsum(-1)
    points = 1 - torch.rand(*running.shape[:-1], count, device=running.device)
    return torch.searchsorted(running, points * running[..., -1:])
