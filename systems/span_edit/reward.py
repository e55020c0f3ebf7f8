"""The reward for a draft. With s the sigmoid, and weights named as in `Weights`:

  s(style * z - 0.3)               z: the critic's and the guide's log-odds of the target
* s(clause * w + 1.5)              w: the critic's, for the word in the worst clause
* s(3.3 - content * (1 - cosine))  of word vectors, summed by rarity
* s(fluency * f + 0.1 - shrinkage) f: the critic's log-odds that the draft is a real sentence
+ likelihood * the infiller's log ratio of new to old, for each edit
- change * word trigrams lost or gained / length
- topic * rare, style-free words lost or gained / length
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, embedding_bag

from harness.core.part import Context
from harness.learning.batches import map_batches, pad
from harness.learning.vocabulary import END, PAD, UNKNOWN
from systems.span_edit.editor import DELETE, INSERT, KEEP, apply, splices_of
from systems.span_edit.infiller import NOTHING
from systems.span_edit.lexicon import Lexicon

if TYPE_CHECKING:
    from systems.span_edit.parts import Editor

Row = Sequence[int]

#: Beyond these, a surer guide and a likelier fill earn nothing. Clichés are the likeliest.
_MAX_GUIDE_LOG_ODDS, _MAX_LOG_RATIO = 6, 2


class Reward:
    def __init__(
        self, settings: Editor, lexicon: Lexicon, vectors: Tensor, fills: Tensor, context: Context
    ) -> None:
        """`fills` are the editor's, as indices into the infiller's."""
        self.weights, self.device = settings.weights, context.device
        self.critic, self.infiller = context.use(settings.critic), context.use(settings.infiller)
        self.fills, known = fills.to(self.device), self.infiller.fills()
        self.fill_words = [known[index] for index in fills.tolist()]
        self.fill_vectors = self.infiller.table()
        guide = context.use(settings.guide)
        self.guide = guide.network
        self.for_guide = self.fills.new_tensor(guide.vocabulary.encode(lexicon.vocabulary.words))
        rarities = lexicon.rarities()
        self.vectors = (vectors * rarities[:, None]).to(self.device)
        self.topicality = (rarities / (1 + lexicon.log_odds(lexicon.words) ** 2)).tolist()

    @torch.no_grad()
    def __call__(
        self, rows: Sequence[Row], styles: Tensor, operations: Tensor, fills: Tensor
    ) -> Tensor:
        """From `(sentences, tokens, drafts)` operations and fills, `(sentences, drafts)`."""
        by_draft = splices_of(operations.mT.flatten(0, 1), fills.mT.flatten(0, 1), self.fill_words)
        distinct: dict[tuple[int, Row], int] = {}
        indices = []
        for number, splices in enumerate(by_draft):
            sentence = number // operations.size(2)
            indices.append(
                distinct.setdefault((sentence, apply(rows[sentence], splices)), len(distinct))
            )
        sentences, drafts = zip(*distinct, strict=True)
        scores = self.scores(
            [rows[sentence] for sentence in sentences], drafts, styles[list(sentences)]
        )
        ratios = self._log_ratios(pad(rows, self.device), styles, operations, fills)
        return scores[indices].view_as(ratios) + self.weights.likelihood * ratios

    def scores(self, sources: Sequence[Row], drafts: Sequence[Row], styles: Tensor) -> Tensor:
        """All terms but the likelihood."""
        weights, signs = self.weights, 2 * styles - 1
        old, new = pad(sources, self.device), pad(drafts, self.device)
        style, clause, real = self._critic_log_odds(drafts, signs)
        guide = (signs * self.guide(self.for_guide[new])).clamp(max=_MAX_GUIDE_LOG_ODDS)
        cosine = cosine_similarity(
            embedding_bag(old, self.vectors), embedding_bag(new, self.vectors)
        )
        was, now = ((tokens != PAD).sum(1) for tokens in (old, new))
        factors = [
            weights.style * style.lerp(guide.float(), weights.guide) - 0.3,
            weights.clause * clause + 1.5,
            3.3 - weights.content * (1 - cosine),
            weights.fluency * real + 0.1 - (was - now).relu() / (was - 2).clamp(min=1),
        ]
        costs = real.new_tensor(list(map(self._cost, sources, drafts, strict=True)))
        return torch.stack(factors).sigmoid().prod(0) - costs

    def _critic_log_odds(self, drafts: Sequence[Row], signs: Tensor) -> Tensor:
        def read(batch: list[int]) -> list[list[float]]:
            tokens, sign = pad([drafts[i] for i in batch], self.device), signs[batch]
            # The critic is in the run's precision already, which is quicker than autocast.
            with torch.autocast(tokens.device.type, enabled=False):
                logits = self.critic(tokens)
            is_word = ((tokens > END) | (tokens == UNKNOWN))[:, : logits.edited.size(1)]
            worst = (sign[:, None] * logits.clause_styles).masked_fill(~is_word, 20).amin(1)
            return torch.stack([sign * logits.style, worst, logits.real], 1).tolist()

        read_all = map_batches(read, range(len(drafts)), 1024, lambda i: len(drafts[i]))
        return torch.tensor(read_all, device=self.device).T

    def _cost(self, source: Row, draft: Row) -> float:
        trigrams = len(_trigrams(source) ^ _trigrams(draft))
        topic = sum(self.topicality[word] for word in set(source) ^ set(draft))
        return (self.weights.change * trigrams + self.weights.topic * topic) / len(source)

    def _log_ratios(
        self, tokens: Tensor, styles: Tensor, operations: Tensor, fills: Tensor
    ) -> Tensor:
        """Summed over a draft's edits, each as if it were the only one."""
        encoder, edited = self.infiller.encoder, operations != KEEP
        before, instead = encoder.gaps(*encoder.read(tokens, styles)[1:])
        rows, places, _ = edited.nonzero(as_tuple=True)
        inserts, deletes = operations[edited] == INSERT, operations[edited] == DELETE
        gaps = torch.where(inserts[:, None], before[rows, places], instead[rows, places])
        new = torch.where(deletes, NOTHING, self.fills[fills[edited]])
        old = torch.where(inserts, NOTHING, self.infiller.as_fills(tokens[rows, places]))
        vectors, bias = self.fill_vectors, self.infiller.bias
        ratios = torch.zeros(operations.shape, device=self.device)
        ratios[edited] = (gaps * (vectors[new] - vectors[old])).sum(1) + bias[new] - bias[old]
        return ratios.clamp(max=_MAX_LOG_RATIO).sum(1)


def _trigrams(row: Row) -> set[tuple[int, int, int]]:
    return set(zip(row, row[1:], row[2:], strict=False))
