"""Attentional sequence-to-sequence models, over words or over characters."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from harness.core.bounds import Count, Share, Weight
from harness.core.corpus import Corpus
from harness.core.part import Context, Part, deferred
from harness.core.presets import ByPreset
from harness.core.pretrained import MINILM, Pretrained
from harness.core.recipe import Recipe
from harness.core.system import System, Transfer
from systems.obstacles import needs_two_styles

if TYPE_CHECKING:
    from systems.seq2seq.decoding import Translator


@dataclass(frozen=True)
class EncoderDecoder(Part["Translator"]):
    """One model for all directions. The defaults are the paper's."""

    supervised: ClassVar[bool] = True

    #: Embed words from their characters, and spell out those that the decoder does not know.
    characters: bool = False
    width: Count = 256
    words: Count = 30_000
    dropout: Share = 0.3
    vectors: Pretrained = MINILM
    #: How many sentences per style look for a neighbour, where the task has no pairs.
    mined_pairs: Count = 100_000
    #: Pairs whose sides differ in less than this share of their words teach only copying.
    least_change: Share = 0.0
    recipe: Recipe = Recipe(epochs=30, anneal=False, clip=5, evaluations=60, patience=5)

    fit = deferred("systems.seq2seq.objective:fit")
    load = deferred("systems.seq2seq.decoding:Translator")


@dataclass(frozen=True)
class Seq2seq(System):
    """An LSTM encoder and decoder with attention, decoded by beam search."""

    model: EncoderDecoder = EncoderDecoder()
    beam: Count = 5
    #: Log probability charged for each word by which an output is shorter than its source.
    brevity: Weight = 0.0
    #: And for each repeat of a word beyond the source's own.
    repetition: Weight = 0.0

    def load(self, context: Context) -> Transfer:
        translator = context.use(self.model)
        return lambda texts, target: translator.translate(texts, target, self)

    def obstacle(self, corpus: Corpus) -> str:
        for target in corpus.conventions.targets if corpus.pairs else ():
            if not any(row[corpus.styles.index(target)] for row in corpus.pairs):
                return f"it trains on the task's pairs, and none has a {target} side"
        return needs_two_styles(corpus)

    def supervision(self, corpus: Corpus) -> str:
        return "pairs" if corpus.pairs else "mined pairs"


def _presets(paper: EncoderDecoder, least_change: float, brevity: float) -> ByPreset[Seq2seq]:
    recipe = Recipe(steps=2000, epochs=8, batch_size=128, learning_rate=4e-3, clip=5, patience=3)
    cpu = replace(
        paper,
        width=192,
        words=3000,
        dropout=0.2,
        mined_pairs=15_000,
        least_change=least_change,
        recipe=recipe,
    )
    recipe = Recipe(steps=4, batch_size=16, evaluations=1)
    smoke = replace(paper, width=16, words=300, mined_pairs=200, recipe=recipe)
    return {
        "paper": Seq2seq(paper),
        "cpu": Seq2seq(cpu, brevity=brevity, repetition=1.5),
        "smoke": Seq2seq(smoke),
    }


WORDS = _presets(EncoderDecoder(), least_change=0.16, brevity=1.0)
CHARACTERS = _presets(EncoderDecoder(characters=True), least_change=0.1, brevity=0.6)
