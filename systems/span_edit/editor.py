"""The editor's network, and how a draft is read off it.

Each token is kept, deleted, replaced by a fill, or has a fill put before it. One pass gives all the
probabilities. An operation's probability depends on the last edit to its left, so that a draft adds
"not" or an antonym, but not both.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from harness.learning.vocabulary import END, PAD, UNKNOWN
from systems.editing.gaps import GapEncoder
from systems.span_edit.infiller import NOTHING

KEEP, DELETE, REPLACE, INSERT = range(4)
#: Nothing edited yet; or the last edit's operation, just before or further back.
_HISTORIES = 7
#: Finite, so that its product with a probability of zero is zero.
BARRED = -1e4
_MAX_EVIDENCE = 8


class Policy(NamedTuple):
    #: Log probabilities: `(sentences, tokens, histories, operations)`.
    operations: Tensor
    #: For REPLACE and INSERT, logits `(sentences, tokens, fills)`.
    fills: dict[int, Tensor]


class EditorNetwork(nn.Module):
    def __init__(self, words: int, fills: int, width: int) -> None:
        super().__init__()
        self.encoder = GapEncoder(words, styles=2, width=width, dropout=0)
        self.encoder.words.requires_grad_(False)
        self.summary = nn.Sequential(nn.Linear(3 * width, width), nn.GELU())
        self.counted = nn.Linear(2, width, bias=False)
        self.operations = nn.Linear(width, 4)
        self.histories = nn.Linear(width, _HISTORIES * 4)
        self.steering = nn.Linear(2 * width, 2 * width)
        self.fill_vectors = nn.Parameter(torch.zeros(fills, width))
        self.fill_bias = nn.Parameter(torch.zeros(2, fills))
        #: How far the infiller's evidence moves the odds of deleting, replacing and inserting.
        self.evidence_weights = nn.Parameter(torch.tensor([0.3, 0.3, 0.4]))
        for layer in (self.operations, self.histories, self.steering):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)
        self.operations.bias.data = torch.tensor([0, -3, -4.5, -3])

        #: By word: its log-odds of the second style, its rarity, whether it may be edited,
        #: and its bias as a fill.
        self.log_odds: Tensor = nn.Buffer(torch.zeros(words))
        self.rarities: Tensor = nn.Buffer(torch.zeros(words))
        self.editable: Tensor = nn.Buffer(torch.zeros(words, dtype=torch.bool))
        self.word_bias: Tensor = nn.Buffer(torch.zeros(words))
        #: The word that stands for it as a fill.
        self.as_fill: Tensor = nn.Buffer(torch.full((words,), UNKNOWN))
        #: By word and fill: what their similarity adds to the fill's logit.
        self.similarity: Tensor = nn.Buffer(torch.zeros(words, fills, dtype=torch.bfloat16))
        #: By fill: its words, padded.
        self.fills: Tensor = nn.Buffer(torch.zeros(fills, 2, dtype=torch.int64))

    def fill_words(self) -> list[tuple[int, ...]]:
        return [tuple(word for word in fill if word != PAD) for fill in self.fills.tolist()]

    def forward(self, tokens: Tensor, styles: Tensor) -> Policy:
        """`styles` are the targets."""
        vectors, from_left, from_right = self.encoder.read(tokens, styles)
        vectors = 2 * vectors.to(from_left.dtype)
        old_style = (self.log_odds[tokens] * (1 - 2 * styles[:, None])).clamp(-1, 3.5)
        counted = self.counted(torch.stack([old_style, self.rarities[tokens]], 2))
        summary = self.summary(torch.cat([from_left, from_right, vectors], 2)) + counted

        before, instead = self.encoder.gaps(from_left, from_right)
        to_insert, to_replace = self.steering(torch.cat([summary, vectors], 2)).chunk(2, 2)
        bias = self.fill_bias[styles, None].to(before.dtype)
        insertions = (before + to_insert) @ self.fill_vectors.T + bias
        replacements = (instead + to_replace) @ self.fill_vectors.T + bias + self.similarity[tokens]

        # How much likelier each operation could make the sentence, as the infiller sees it.
        as_is, nothing = self._logits(instead, self.as_fill[tokens]), tokens.new_tensor(NOTHING)
        gains = [
            self._logits(instead, nothing) - as_is,
            replacements.logsumexp(2) - as_is,
            insertions.logsumexp(2) - self._logits(before, nothing),
        ]
        evidence = _MAX_EVIDENCE * (torch.stack(gains, 2) / _MAX_EVIDENCE).tanh()
        evidence = self.evidence_weights * evidence + old_style[..., None] * bias.new_tensor(
            [0.5, 0.7, 0.2]
        )
        allowed = torch.stack([self.editable[tokens]] * 2 + [tokens >= END], 2)
        allowed[..., -1] |= tokens == UNKNOWN
        logits = self.operations(summary) + nn.functional.pad(
            evidence.masked_fill(~allowed, BARRED), (1, 0)
        )
        logits = logits[:, :, None] + self.histories(summary).unflatten(2, (_HISTORIES, 4))
        fills = {REPLACE: replacements, INSERT: insertions}
        return Policy(logits - logits.logsumexp(3, keepdim=True), fills)

    def _logits(self, gaps: Tensor, words: Tensor) -> Tensor:
        return (gaps * self.encoder.words(words)).sum(2) + self.word_bias[words]


def follow(choices: Tensor) -> tuple[Tensor, Tensor]:
    """From a choice for each `(sentence, token, history, draft)`, the operations that each draft
    comes to from left to right, and the histories that they were chosen in."""
    history = torch.zeros_like(choices[:, 0, :1])
    operations, histories = [], []
    for at_token in choices.unbind(1):
        operation = at_token.gather(1, history)
        operations.append(operation)
        histories.append(history)
        just_edited = (history > KEEP) & (history <= INSERT)
        history = torch.where(operation != KEEP, operation, history + INSERT * just_edited)
    return torch.cat(operations, 1), torch.cat(histories, 1)


def best_draft(policy: Policy) -> tuple[Tensor, Tensor]:
    """Each token's operation and fill. At least one edit is made."""
    keeping = policy.operations[..., KEEP].exp()
    edits = policy.operations[..., DELETE:].argmax(3) + DELETE
    choices = edits * (keeping < 0.5)
    likeliest = policy.operations[:, :, 0, DELETE:].logsumexp(2).argmax(1)
    rows = torch.arange(len(choices), device=choices.device)
    choices[rows, likeliest, 0] = edits[rows, likeliest, 0]
    operations = follow(choices[..., None])[0][..., 0]
    fills = torch.zeros_like(operations)
    for operation, logits in policy.fills.items():
        fills[operations == operation] = logits[operations == operation].argmax(1)
    return operations, fills


def splices_of[Token](
    operations: Tensor, fills: Tensor, table: Sequence[tuple[Token, ...]]
) -> list[list[tuple[int, int, tuple[Token, ...]]]]:
    """For each row, the spans `[start, end)` to replace, left to right. None touches the next."""
    splices: list[list[tuple[int, int, tuple[Token, ...]]]] = [[] for _ in range(len(operations))]
    edited = operations != KEEP
    columns = [*edited.nonzero(as_tuple=True), operations[edited], fills[edited]]
    for row, start, operation, fill in torch.stack(columns, 1).tolist():
        end, new = start + (operation != INSERT), () if operation == DELETE else table[fill]
        if splices[row] and splices[row][-1][1] == start:
            start, _, earlier = splices[row].pop()
            new = earlier + new
        splices[row].append((start, end, new))
    return splices


def apply(
    row: Sequence[int], splices: Iterable[tuple[int, int, tuple[int, ...]]]
) -> tuple[int, ...]:
    draft = list(row)
    for start, end, new in reversed(list(splices)):
        draft[start:end] = new
    return tuple(draft)
