"""CRF-edit (Yang 2022): a search over one-word edits, steered by a guide and a language model."""

from dataclasses import dataclass, replace
from typing import Literal

from harness.core.bounds import Count, Share, Weight
from harness.core.corpus import Corpus
from harness.core.part import deferred
from harness.core.presets import ByPreset
from harness.core.pretrained import MINILM
from harness.core.recipe import Recipe
from harness.core.system import System
from systems.crf_edit.parts import LanguageModel, MaskedFiller, RecurrentFiller
from systems.editing import Guide
from systems.obstacles import needs_two_styles


@dataclass(frozen=True)
class CrfEdit(System):
    """Edits one word at a time until it reaches the target style. The defaults are the paper's."""

    search: Literal["greedy", "viterbi"] = "greedy"
    filler: MaskedFiller | RecurrentFiller = MaskedFiller()
    guide: Guide = Guide(
        vectors=MINILM,
        layers=4,
        width=768,
        words=50_000,
        bigrams=0,
        recipe=Recipe(epochs=10, learning_rate=1e-4, evaluations=10),
    )
    language_model: LanguageModel = LanguageModel()
    style_weight: Weight = 1.0
    fluency_weight: Weight = 0.01
    threshold: Share = 0.95
    max_edits: Count = 20
    #: Viterbi keeps only this many of the best states at each step. None keeps them all.
    live_states: Count | None = None

    load = deferred("systems.crf_edit.search:load")

    def obstacle(self, corpus: Corpus) -> str:
        return needs_two_styles(corpus)

    def remark(self) -> str:
        capped = self.search == "viterbi" and self.live_states
        cap = f" Keeps at most {self.live_states} live states." if capped else ""
        return f"Optimises an n-gram model like the one behind perplexity.{cap}"


_CPU = CrfEdit(
    filler=RecurrentFiller(),
    guide=replace(
        CrfEdit.guide,
        vectors=None,
        layers=0,
        bigrams=2**19,
        recipe=Recipe(steps=3000, epochs=20, batch_size=256, learning_rate=6e-3),
    ),
    fluency_weight=0.001,
    threshold=0.6,
)
_SMOKE = CrfEdit(
    filler=RecurrentFiller(16, 300, recipe=Recipe(steps=8, batch_size=32, evaluations=1)),
    guide=replace(_CPU.guide, bigrams=2**12, recipe=Recipe(40, learning_rate=0.2, evaluations=1)),
    language_model=LanguageModel(order=2),
    max_edits=3,
)
GREEDY: ByPreset[CrfEdit] = {"paper": CrfEdit(), "cpu": _CPU, "smoke": _SMOKE}
VITERBI: ByPreset[CrfEdit] = {
    "paper": CrfEdit("viterbi"),
    "cpu": replace(_CPU, search="viterbi", live_states=16),
    "smoke": replace(_SMOKE, search="viterbi", live_states=3),
}
