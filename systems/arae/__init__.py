"""The adversarially regularised autoencoder (Zhao et al. 2018), as varied by Mo et al. 2019."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from harness.core.bounds import Count, Share, Weight
from harness.core.corpus import Corpus
from harness.core.part import Context, Part, deferred
from harness.core.presets import ByPreset
from harness.core.pretrained import MINILM, Pretrained
from harness.core.recipe import Recipe
from harness.core.system import System, Transfer
from systems.obstacles import needs_two_styles

if TYPE_CHECKING:
    from systems.arae.decoding import Decoder


@dataclass(frozen=True)
class Autoencoder(Part["Decoder"]):
    """The defaults are the paper's."""

    code: Count = 128
    embedding: Count = 128
    hidden: Count = 128
    words: Count = 30_000
    vectors: Pretrained | None = None
    freeze_vectors: bool = False
    encoder: Literal["lstm", "cnn"] = "lstm"
    generator: Literal["mlp", "cnn"] = "mlp"
    critic: Literal["mlp", "cnn", "cnn-fc", "none"] = "mlp"
    activation: Literal["leaky_relu", "gelu"] = "leaky_relu"
    channels: Count = 256
    critic_steps: Count = 5
    #: How many codes of the batch one critic step sees.
    critic_batch: Count = 64
    critic_weight: Weight = 0.01
    gradient_penalty: Weight = 0.1
    critic_rate: Weight = 1e-4
    #: The weight of the encoder's loss toward the wrong styles. 0 turns the adversary off.
    adversary: Weight = 1.0
    classifier_steps: Count = 1
    #: How many recent codes per style the classifier draws its batches from.
    classifier_memory: Count = 64
    classifier_rate: Weight = 1e-4
    noise: Weight = 0.1
    #: The share of the noise that is left at the end of the fit.
    final_noise: Share = 0.7
    #: The share of words that the encoder reads wrong in training.
    word_noise: Share = 0.0
    #: The share of a fit from scratch over which word noise and the adversary ramp up.
    easing: Share = 0.0
    optimiser: Literal["sgd", "adam"] = "sgd"
    #: A batch holds `batch_size` sentences of each style.
    recipe: Recipe = Recipe(epochs=25, batch_size=64, learning_rate=1, anneal=False, evaluations=25)
    #: If set, training starts from a fit by this recipe with no critic, which variants share.
    warm_start: Recipe | None = None

    def parts(self) -> list[Part]:
        if self.warm_start is None:
            return []
        unused = ["generator", "activation", "channels", "gradient_penalty"]
        unused += ["critic_steps", "critic_batch", "critic_weight", "critic_rate"]
        defaults = {name: getattr(Autoencoder, name) for name in unused}
        return [replace(self, critic="none", recipe=self.warm_start, warm_start=None, **defaults)]

    fit = deferred("systems.arae.objective:fit")
    load = deferred("systems.arae.decoding:Decoder")


@dataclass(frozen=True)
class Arae(System):
    """An autoencoder whose code hides the style, decoded by the target style's decoder."""

    model: Autoencoder = Autoencoder()

    def load(self, context: Context) -> Transfer:
        return context.use(self.model).transfer

    def obstacle(self, corpus: Corpus) -> str:
        return needs_two_styles(corpus)

    def sample(self, context: Context, count: int, style: str, seed: int) -> list[str]:
        return context.use(self.model).sample(count, style, seed)


#: By the code's width: the `cpu` fit that follows the warm start. A narrow code recovers slowly.
_WITH_CRITIC = {
    128: Recipe(steps=900, epochs=1, learning_rate=1.5e-3, evaluations=2),
    256: Recipe(steps=300, epochs=1, learning_rate=7e-4, evaluations=2),
}


def _variant(code: int = 256, paper_epochs: int = 25, **design: Any) -> ByPreset[Arae]:
    paper = Autoencoder(code=code, hidden=code, **design)
    paper = replace(paper, recipe=replace(paper.recipe, epochs=paper_epochs))
    cpu = replace(
        paper,
        hidden=256,
        words=4000,
        channels=8,
        critic_batch=16,
        critic_rate=1e-3,
        adversary=0.6,
        classifier_steps=4,
        classifier_memory=2048,
        classifier_rate=2e-3,
        noise=0.03,
        word_noise=0.3,
        easing=0.5,
        optimiser="adam",
        warm_start=Recipe(steps=3000, epochs=12, learning_rate=5e-3),
        recipe=_WITH_CRITIC[code],
    )
    smoke = replace(
        cpu,
        embedding=16,
        hidden=16,
        words=500,
        critic_steps=1,
        warm_start=Recipe(steps=4, batch_size=16, evaluations=1),
        recipe=Recipe(steps=2, batch_size=16, evaluations=1),
    )
    return {"paper": Arae(paper), "cpu": Arae(cpu), "smoke": Arae(smoke)}


BASE = _variant(code=128)
LARGE = _variant(paper_epochs=50)
PRETRAINED = _variant(vectors=MINILM)
MLP_GELU = _variant(activation="gelu")
CNN = _variant(critic="cnn")
CNN_GELU = _variant(critic="cnn", activation="gelu")
CNN_GELU_FC = _variant(critic="cnn-fc", activation="gelu")
