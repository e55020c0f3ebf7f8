"""span-edit's fitted parts. The infiller and the critic serve only to train the editor."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from annotated_types import Ge

from harness.core.bounds import Count, Share, Weight
from harness.core.part import Part, deferred
from harness.core.pretrained import Pretrained
from harness.core.recipe import Recipe
from harness.core.system import Transfer
from systems.editing import Guide

if TYPE_CHECKING:
    from systems.span_edit.critic import CriticNetwork
    from systems.span_edit.infiller import InfillerNetwork

#: No judge starts from this checkpoint.
E5 = Pretrained("intfloat/e5-small-v2")


@dataclass(frozen=True)
class Infiller(Part["InfillerNetwork"]):
    """Predicts what stands in a gap: a word, a two-word phrase, or nothing."""

    width: Count = 256
    words: Count = 4000
    phrases: Annotated[int, Ge(0)] = 500
    vectors: Pretrained = E5
    recipe: Recipe = Recipe(2300, 6, 128, 4e-3, evaluations=3)

    fit = deferred("systems.span_edit.infiller:fit")
    load = deferred("systems.span_edit.infiller:load")


@dataclass(frozen=True)
class Critic(Part["CriticNetwork"]):
    """A pretrained encoder, fine-tuned to tell each clause's style and to spot a bad edit."""

    encoder: Pretrained = E5
    layers: Count = 4
    recipe: Recipe = Recipe(1600, 4, 64, 4e-4, evaluations=2)
    dev_sentences: Count = 500

    fit = deferred("systems.span_edit.critic:fit")
    load = deferred("systems.span_edit.critic:load")


@dataclass(frozen=True)
class Weights:
    """The terms of the reward, which `reward.py` writes out. 0 turns a term off."""

    style: Weight = 0.4
    #: The guide's share of the style score. The rest is the critic's.
    guide: Share = 0.4
    clause: Weight = 0.4
    content: Weight = 8.5
    fluency: Weight = 0.5
    likelihood: Weight = 0.016
    change: Weight = 0.18
    topic: Weight = 0.9


@dataclass(frozen=True)
class Editor(Part[Transfer]):
    """Starts as the infiller, and learns from its own best drafts of training sentences."""

    infiller: Infiller = Infiller()
    critic: Critic = Critic()
    guide: Guide = Guide(
        vectors=None,
        layers=0,
        width=768,
        words=50_000,
        bigrams=2**19,
        recipe=Recipe(steps=3000, epochs=20, batch_size=256, learning_rate=6e-3),
    )
    weights: Weights = Weights()
    #: How many words and phrases it can write.
    fills: Count = 896
    #: Drafts of each sentence in training.
    drafts: Annotated[int, Ge(2)] = 8
    #: The gap in reward that makes a draft count e times as much, at the start.
    temperature: Annotated[float, Ge(1e-3)] = 0.05
    #: The bonus for entropy, at the start.
    exploration: Weight = 0.14
    recipe: Recipe = Recipe(1700, 4, 32, 1e-3, evaluations=3)
    dev_sentences: Count = 300

    fit = deferred("systems.span_edit.objective:fit")
    load = deferred("systems.span_edit.rewriting:Rewriter")
