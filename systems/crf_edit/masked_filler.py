"""The filler of the `paper` preset: a pretrained encoder per style, and one added layer.

It writes only those words of the corpus that the encoder's tokeniser keeps in one piece.
"""

from collections.abc import Sequence
from copy import deepcopy
from functools import cache, partial
from itertools import chain, compress
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from harness.core.corpus import Corpus
from harness.core.part import Artifact, Context
from harness.learning.batches import map_batches, pad
from harness.learning.classification import Labelled
from harness.learning.hub import load_encoder, load_tokenizer
from harness.learning.network import inference, pack, restore, vocabulary_of
from harness.learning.seeding import seeded
from harness.learning.sentences import SplitCorpus
from harness.learning.training import train
from harness.learning.vocabulary import PAD, SPECIALS, UNKNOWN, Vocabulary
from systems.crf_edit.choosing import best_other_words
from systems.editing import Gap, Words
from systems.editing.infilling import Infilling

if TYPE_CHECKING:
    from systems.crf_edit.parts import MaskedFiller

#: Pieces kept on each side of the mask, so that any sentence fits the encoder.
_CONTEXT_PIECES = 126


class Pieces:
    def __init__(self, settings: MaskedFiller) -> None:
        self.tokenizer = load_tokenizer(settings.encoder)
        self.of = cache(lambda word: self.tokenizer.encode(f" {word}", add_special_tokens=False))

    def is_whole(self, word: str) -> bool:
        return len(self.of(word)) == 1 and self.of(word) != [self.tokenizer.unk_token_id]

    def masked(self, words: Sequence[str], start: int, end: int) -> list[int]:
        left = list(chain.from_iterable(map(self.of, words[:start])))[-_CONTEXT_PIECES:]
        right = list(chain.from_iterable(map(self.of, words[end:])))[:_CONTEXT_PIECES]
        ids = self.tokenizer
        return [ids.cls_token_id, *left, ids.mask_token_id, *right, ids.sep_token_id]


class Network(nn.Module):
    def __init__(
        self, settings: MaskedFiller, pieces: Pieces, vocabulary: Vocabulary, styles: int
    ) -> None:
        super().__init__()
        self.pieces, self.vocabulary = pieces, vocabulary
        encoder = load_encoder(settings.encoder)
        table = encoder.get_input_embeddings().weight.detach()
        width = table.size(1)
        output = nn.Linear(width, len(vocabulary))
        output.weight.data = table[[pieces.of(word)[0] for word in vocabulary.words]].clone()
        head = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width), output)
        self.encoders = nn.ModuleList(deepcopy(encoder) for _ in range(styles))
        self.heads = nn.ModuleList(deepcopy(head) for _ in range(styles))

    def word_logits(self, rows: Sequence[Sequence[int]], style: int) -> Tensor:
        tokenizer = self.pieces.tokenizer
        tokens = pad(rows, next(self.parameters()).device, tokenizer.pad_token_id)
        states = self.encoders[style](tokens, tokens != tokenizer.pad_token_id).last_hidden_state
        return self.heads[style](states[tokens == tokenizer.mask_token_id])


class Masking(nn.Module):
    """Hides one known word of each row. Rows hold indices into `all_words`."""

    def __init__(self, network: Network, all_words: Vocabulary) -> None:
        super().__init__()
        self.network, self.all_words = network, all_words

    def forward(
        self, rows: Sequence[Sequence[int]], styles: Sequence[int]
    ) -> tuple[Tensor, Tensor]:
        masked: dict[int, list[tuple[list[int], int]]] = {}
        for row, style in zip(rows, styles, strict=True):
            words = [self.all_words.words[index] for index in row]
            known = [
                (i, w) for i, w in enumerate(self.network.vocabulary.encode(words)) if w != UNKNOWN
            ]
            # On dev the same word is hidden every time, so that evaluations compare.
            draw = int(torch.randint(len(known), ())) if self.training else sum(row) % len(known)
            place, word = known[draw]
            example = self.network.pieces.masked(words, place, place + 1), word
            masked.setdefault(style, []).append(example)
        logits = [
            self.network.word_logits([r for r, _ in examples], style)
            for style, examples in masked.items()
        ]
        hidden = [word for examples in masked.values() for _, word in examples]
        return torch.cat(logits), torch.tensor(hidden, device=logits[0].device)


@seeded
def fit(settings: MaskedFiller, corpus: Corpus, context: Context) -> Artifact:
    sentences, pieces = SplitCorpus(corpus), Pieces(settings)
    seen = sentences.vocabulary(50_000).words[len(SPECIALS) :]
    vocabulary = Vocabulary([*SPECIALS, *filter(pieces.is_whole, seen)])
    all_words = Vocabulary(sorted(set(chain.from_iterable(sentences.words.values()))))

    def maskable(split: Labelled) -> Labelled:
        has_known = [
            any(all_words.words[index] in vocabulary.indices for index in row) for row in split.rows
        ]
        return Labelled(
            list(compress(split.rows, has_known)), list(compress(split.labels, has_known))
        )

    training = maskable(sentences.labelled("train", all_words.encode))
    dev = maskable(sentences.labelled("dev", all_words.encode, settings.dev_sentences))
    network = Network(settings, pieces, vocabulary, len(corpus.styles)).to(context.device)
    objective = Infilling(Masking(network, all_words), training, dev, settings.recipe)
    return pack(network, vocabulary, train(objective, settings.recipe, context))


class MaskedWords:
    @seeded
    def __init__(self, settings: MaskedFiller, artifact: Artifact, context: Context) -> None:
        self.vocabulary, self.pieces = vocabulary_of(artifact), Pieces(settings)
        network = Network(settings, self.pieces, self.vocabulary, len(context.conventions.styles))
        self.network = restore(network, artifact, context)
        self.context = context

    def fill(
        self, sentences: Sequence[Words], gaps: Sequence[Sequence[Gap]], style: int
    ) -> list[str]:
        requests = [
            (
                self.pieces.masked(words, start, end),
                (*self.vocabulary.encode(words[start:end]), PAD)[0],
            )
            for words, places in zip(sentences, gaps, strict=True)
            for start, end in places
        ]
        with inference(self.context):
            return map_batches(partial(self._best, style), requests, 8192, lambda r: len(r[0]))

    def _best(self, style: int, requests: list[tuple[list[int], int]]) -> list[str]:
        rows, replaced = zip(*requests, strict=True)
        logits = self.network.word_logits(rows, style)
        best = best_other_words(logits, torch.tensor(replaced, device=logits.device), 1)
        return [self.vocabulary.words[word] for (word,) in best.tolist()]
