"""ARAE's objective. With codes c = enc(x) and generated codes g = gen(z):

classifier  minimises  CE(u(c), style)
critic      minimises  f(g) - f(c) + penalty * (|grad f(mix of c and g)| - 1)^2
generator   minimises  -f(g)
autoencoder minimises  NLL(x | c + noise, style) + adversary * CE(u(c), other styles)
                                                 + critic_weight * f(c)
"""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from harness.core.corpus import Corpus
from harness.core.part import Artifact, Context
from harness.learning.batches import inference_batches, pad
from harness.learning.classification import Labelled, classification_loss, predicted_classes
from harness.learning.losses import TokenScores, total_nll
from harness.learning.network import pack, vocabulary_of, weights_of
from harness.learning.seeding import seeded
from harness.learning.sentences import SplitCorpus
from harness.learning.training import Objective, Update, adam, train
from harness.learning.vectors import word_vectors
from harness.learning.vocabulary import END, PAD, START, Vocabulary
from systems.arae.networks import NOISE_WIDTH, Networks

if TYPE_CHECKING:
    from systems.arae import Autoencoder

_DEV_SENTENCES_PER_STYLE = 500

#: One sentence of each style that has training text.
Group = tuple[Sequence[int], ...]


@seeded
def fit(settings: Autoencoder, corpus: Corpus, context: Context) -> Artifact:
    sentences = SplitCorpus(corpus)
    start = next(map(context.artifact, settings.parts()), None)
    vocabulary = vocabulary_of(start) if start else sentences.vocabulary(settings.words)
    styles = [style for style, texts in enumerate(corpus.train) if texts]
    networks = Networks(settings, len(vocabulary), len(styles))
    _initialise(networks, settings, vocabulary, start)

    def encode(words: list[str]) -> list[int]:
        return [*vocabulary.encode(words), END]

    training = _groups(sentences.labelled("train", encode), styles)
    dev = _groups(sentences.labelled("dev", encode, _DEV_SENTENCES_PER_STYLE), styles)
    objective = AraeObjective(networks.to(context.device), settings, training, dev, context.device)
    artifact = pack(networks, vocabulary, train(objective, settings.recipe, context))
    artifact.files["styles.json"] = json.dumps([corpus.styles[i] for i in styles]).encode()
    return artifact


def _initialise(
    networks: Networks, settings: Autoencoder, vocabulary: Vocabulary, start: Artifact | None
) -> None:
    table = networks.autoencoder.embedding.weight
    table.requires_grad_(not (settings.vectors and settings.freeze_vectors))
    if start:
        weights = weights_of(start).items()
        shared = {name: w for name, w in weights if name.startswith(("autoencoder", "classifier"))}
        networks.load_state_dict(shared, strict=False)
        return
    if settings.vectors:
        table.data = word_vectors(settings.vectors, vocabulary.words, settings.embedding)
    table.data *= 0.3


def gradient_penalty(networks: Networks, real: Tensor, generated: Tensor) -> Tensor:
    mixed = real.lerp(generated, torch.rand_like(real[:, :1])).requires_grad_()
    # Samples are scored alone, so the gradient of the sum holds each sample's own gradient.
    (gradients,) = torch.autograd.grad(
        networks.critic_scores(mixed).sum(), mixed, create_graph=True
    )
    return (gradients.norm(dim=1) - 1).square().mean()


def _with_word_noise(tokens: Tensor, per_style: int, share: float) -> Tensor:
    """Exchange some words for those at the same place in a sentence of another style."""
    others = tokens.roll(per_style, 0)
    exchanged = (
        (torch.rand(tokens.shape, device=tokens.device) < share) & (tokens > END) & (others > END)
    )
    return torch.where(exchanged, others, tokens)


def _groups(split: Labelled, styles: Sequence[int]) -> list[Group]:
    """Sentences matched by length alone. Batches then hold the styles evenly and come in few
    shapes, which matters because the CPU compiles a kernel for each new shape."""
    labelled = list(zip(split.rows, split.labels, strict=True))
    by_style = (sorted((row for row, label in labelled if label == s), key=len) for s in styles)
    return list(zip(*by_style, strict=True))


class AraeObjective(Objective):
    network: Networks
    alternates_lengths = True
    #: The share of the word noise and of the adversary's weight that is in force.
    ramp = 1.0

    def __init__(
        self,
        networks: Networks,
        settings: Autoencoder,
        train: list[Group],
        dev: list[Group],
        device: str,
    ) -> None:
        self.network, self.settings, self.device = networks, settings, device
        self.train, self.dev = train, dev
        self.styles = len(networks.autoencoder.decoders)
        self.lengths = [max(map(len, group)) for group in self.train]
        trainable = [p for p in networks.autoencoder.parameters() if p.requires_grad]
        rate = settings.recipe.learning_rate
        self.optimisers = [
            adam(trainable, rate)
            if settings.optimiser == "adam"
            else torch.optim.SGD(trainable, rate),
            adam(networks.classifier.parameters(), settings.classifier_rate, beta=0.5),
            adam(networks.critic.parameters(), settings.critic_rate, beta=0.5),
            adam(networks.generator.parameters(), settings.critic_rate, beta=0.5),
        ]

    def updates(self, batch: list[int], progress: float) -> Iterator[Update]:
        networks, settings = self.network, self.settings
        for_autoencoder, for_classifier, *_ = self.optimisers
        tokens, styles = self._tensors(self.train, batch)
        # An autoencoder learns to copy far sooner if noise and adversary start weak.
        ramps = settings.easing and not settings.warm_start
        ramp = self.ramp = min(1.0, progress / settings.easing) ** 2 if ramps else 1.0
        codes = networks.autoencoder.encode(
            _with_word_noise(tokens, len(batch), ramp * settings.word_noise)
        )

        if settings.critic != "none":
            yield from self._prior_updates(codes.detach())

        noise = settings.noise * settings.final_noise**progress
        logits, targets = self._reconstruct(codes + noise * torch.randn_like(codes), tokens)
        loss = total_nll(logits, targets) / (targets != PAD).sum()
        loss = loss + ramp * settings.adversary * self._adversary_loss(codes, styles)
        if settings.critic != "none":
            loss = loss + settings.critic_weight * networks.critic_scores(codes).mean()
        yield "autoencoder", loss, for_autoencoder

        # The classifier trains second, so that the encoder never faces one that has seen the batch.
        networks.store_codes(codes.detach())
        for _ in range(settings.classifier_steps):
            yield "classifier", self._style_loss(*networks.sample_codes(len(batch))), for_classifier

    def _prior_updates(self, codes: Tensor) -> Iterator[Update]:
        networks, settings = self.network, self.settings
        *_, for_critic, for_generator = self.optimisers
        for _ in range(settings.critic_steps):
            real = codes[torch.randperm(len(codes))[: settings.critic_batch]]
            generated = self._generated(len(real)).detach()
            scores = networks.critic_scores(torch.cat([generated, real])).view(2, -1).mean(1)
            penalty = settings.gradient_penalty * gradient_penalty(networks, real, generated)
            yield "critic", scores[0] - scores[1] + penalty, for_critic
        generated = self._generated(settings.critic_batch)
        yield "generator", -networks.critic_scores(generated).mean(), for_generator

    def evaluate(self) -> dict[str, float]:
        words, adversary_loss, right_styles = TokenScores(), 0.0, 0
        for batch in inference_batches([max(map(len, group)) for group in self.dev], 1024):
            tokens, styles = self._tensors(self.dev, batch)
            codes = self.network.autoencoder.encode(tokens)
            words.add(*self._reconstruct(codes, tokens))
            adversary_loss += self._adversary_loss(codes, styles).item() * len(codes)
            predicted = predicted_classes(self.network.style_logits(codes))
            right_styles += int((predicted == styles).sum())
        sentences = self.styles * len(self.dev)
        loss = words.mean_nll + self.settings.adversary * adversary_loss / sentences
        return {
            **({"dev_loss": loss} if self.ramp == 1 else {}),
            "reconstruction_accuracy": words.accuracy,
            "reconstruction_perplexity": words.perplexity,
            "latent_classifier_accuracy": 100 * right_styles / sentences,
        }

    def _tensors(self, groups: list[Group], batch: list[int]) -> tuple[Tensor, Tensor]:
        """The sentences, style by style, and their styles."""
        tokens = pad([groups[i][style] for style in range(self.styles) for i in batch], self.device)
        return tokens, torch.arange(self.styles, device=self.device).repeat_interleave(len(batch))

    def _generated(self, count: int) -> Tensor:
        return self.network.generate(torch.randn(count, NOISE_WIDTH, device=self.device))

    def _style_loss(self, codes: Tensor, styles: Tensor) -> Tensor:
        return classification_loss(self.network.style_logits(codes), styles)

    def _adversary_loss(self, codes: Tensor, styles: Tensor) -> Tensor:
        """The classifier's loss if each code had any style but its own, all equally likely."""
        if self.styles == 2:
            return self._style_loss(codes, 1 - styles)
        return self._style_loss(codes, (1 - one_hot(styles, self.styles)) / (self.styles - 1))

    def _reconstruct(self, codes: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and targets, with each sentence decoded by its style's decoder."""
        autoencoder = self.network.autoencoder
        previous = torch.cat([torch.full_like(tokens[:, :1], START), tokens[:, :-1]], 1)
        by_style = enumerate(
            zip(codes.chunk(self.styles), previous.chunk(self.styles), strict=True)
        )
        states = torch.cat([autoencoder.decode(*inputs, style)[0] for style, inputs in by_style])
        return autoencoder.word_logits(states).flatten(0, 1), tokens.flatten()
