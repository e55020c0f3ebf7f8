"""Teacher-forced training, on a task's pairs or on mined ones."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, combinations, permutations
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import torch
from rapidfuzz.distance import Indel
from torch import Tensor

from harness.core.corpus import Corpus, Pair, Sides, shuffled
from harness.core.part import Artifact, Context
from harness.learning.batches import inference_batches
from harness.learning.losses import TokenScores, total_nll
from harness.learning.network import inference, pack
from harness.learning.seeding import seeded
from harness.learning.training import Objective, Update, adam, train
from harness.learning.vectors import word_vectors
from harness.learning.vocabulary import UNKNOWN, Vocabulary
from harness.text.words import split_words
from systems.seq2seq.mining import Miner, Words
from systems.seq2seq.network import END_WORD, Network

if TYPE_CHECKING:
    from systems.seq2seq import EncoderDecoder

_DEV_EXAMPLES = 1000


class Rewrite(NamedTuple):
    source: Words
    target: Words
    style: int


@seeded
def fit(settings: EncoderDecoder, corpus: Corpus, context: Context) -> Artifact:
    training, dev = _rewrites(settings, corpus, context)
    sentences = (words for rewrite in training for words in rewrite[:2])
    vocabulary = Vocabulary.of(sentences, settings.words)
    network = Network(settings, vocabulary, len(corpus.styles))
    vectors = word_vectors(settings.vectors, vocabulary.words, settings.width)
    # An uncased checkpoint gives "The" and "the" one vector. The noise tells them apart.
    network.words.weight.data = 0.45 * vectors + 0.2 * torch.randn_like(vectors)
    network.styles.weight.data *= 0.2
    dev = shuffled(dev, "dev")[:_DEV_EXAMPLES]
    objective = Translation(
        network.to(context.device), training, dev, settings.recipe.learning_rate
    )
    return pack(network, vocabulary, train(objective, settings.recipe, context))


def _rewrites(
    settings: EncoderDecoder, corpus: Corpus, context: Context
) -> tuple[list[Rewrite], list[Rewrite]]:
    def split(texts: Sequence[str]) -> list[Words]:
        return [split_words(text, corpus.conventions.cased) for text in texts]

    styles = [style for style, texts in enumerate(corpus.train) if texts]

    def both_ways(parallel: Callable[[str, str], Sequence[Pair]]) -> Iterator[Rewrite]:
        for first, second in combinations(styles, 2):
            every = list(map(split, parallel(corpus.styles[first], corpus.styles[second])))
            changed = [p for p in every if Indel.normalized_distance(*p) >= settings.least_change]
            # Where most pairs differ by little, that little is the style.
            for a, b in changed if len(changed) > 0.7 * len(every) else every:
                yield from (Rewrite(a, b, second), Rewrite(b, a, first))

    if corpus.pairs:
        return list(both_ways(corpus.parallel)), list(both_ways(corpus.dev_parallel))

    pools = [split(shuffled(side, "pool")[: 4 * settings.mined_pairs]) for side in corpus.train]
    miner = Miner(list(chain(*pools)), settings.vectors, context.device)

    def mined(sides: Sides) -> list[Rewrite]:
        sources = [split(shuffled(side, "mine")[: settings.mined_pairs]) for side in sides]
        with inference(context):
            return [
                Rewrite(*pair, target)
                for target, source in permutations(styles, 2)
                for pair in miner.pairs(sources[source], pools[target])
            ]

    return mined(corpus.train), mined(corpus.dev)


class Translation(Objective):
    network: Network
    alternates_lengths = True

    def __init__(
        self, network: Network, train: list[Rewrite], dev: list[Rewrite], rate: float
    ) -> None:
        self.network, self.train, self.dev = network, train, dev
        self.optimisers = [adam(network.parameters(), rate)]
        self.lengths = [max(len(rewrite.source), len(rewrite.target)) for rewrite in train]
        self.mean_length = fmean(len(rewrite.target) + 1 for rewrite in train)

    def updates(self, batch: list[int], progress: float) -> Iterator[Update]:
        logits, targets, spelling = self._predict([self.train[i] for i in batch])
        # A mean over the batch's own words would make those of short sentences count for more.
        loss = (total_nll(logits, targets) + spelling) / (len(batch) * self.mean_length)
        yield "train", loss, self.optimisers[0]

    def evaluate(self) -> dict[str, float]:
        words, spelling_nll = TokenScores(), 0.0
        for batch in inference_batches([len(rewrite.target) + 1 for rewrite in self.dev], 2048):
            logits, targets, spelling = self._predict([self.dev[i] for i in batch])
            words.add(logits, targets)
            spelling_nll += spelling.item()
        return {
            "dev_loss": (words.nll + spelling_nll) / words.count,
            "word_accuracy": words.accuracy,
            "word_perplexity": words.perplexity,
        }

    def _predict(self, rewrites: list[Rewrite]) -> tuple[Tensor, Tensor, Tensor]:
        """Word logits, their targets, and the total loss on spelling the unknown words."""
        network = self.network
        sources, targets, styles = zip(*rewrites, strict=True)
        states, _ = network(sources, targets, torch.tensor(styles, device=network.device))
        ended = [[*words, END_WORD] for words in targets]
        states, tokens = states.flatten(0, 1), network.tokens(ended).flatten()
        spelling = states.new_zeros((), dtype=torch.float32)
        unknown = [w for words in ended for w in words if w not in network.vocabulary.indices]
        if network.speller and unknown:
            spelling = network.speller.nll(states[tokens == UNKNOWN], unknown)
        return network.word_logits(states), tokens, spelling
