"""The one training loop."""

import json
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import islice
from math import ceil, inf, isfinite

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from harness.core.contracts import is_out_of_memory
from harness.core.part import Context
from harness.core.recipe import Recipe
from harness.learning.batches import training_batches
from harness.learning.kernels import onednn_products, repeatable_cuda
from harness.learning.network import inference, mixed_precision, to_bytes
from harness.learning.seeding import seed_torch

CHECKPOINT_SECONDS = 30.0
#: A checkpoint larger than this is saved less often, in proportion.
_USUAL_CHECKPOINT_BYTES = 2**27


class DivergedError(RuntimeError):
    pass


#: A loss's name on the curves, its value, and the optimiser that takes a step on it.
Update = tuple[str, Tensor, Optimizer]


class Objective(ABC):
    """A network, its training examples, and what to minimise on them."""

    network: nn.Module
    optimisers: Sequence[Optimizer]
    #: The length of each training example.
    lengths: Sequence[int]
    #: A decoder must learn where sentences end, and a run of short or long batches misleads it.
    alternates_lengths = False

    @abstractmethod
    def updates(self, batch: list[int], progress: float) -> Iterator[Update]:
        """The losses of one step. Each is applied before the next is computed."""

    @abstractmethod
    def evaluate(self) -> dict[str, float]:
        """Figures on dev. The weights with the lowest `dev_loss` are kept. Leave it out while the
        objective is still changing, and these weights cannot be chosen."""


def adam(parameters: Iterable[Tensor], rate: float, beta: float = 0.9) -> Optimizer:
    trainable = [parameter for parameter in parameters if parameter.requires_grad]
    return torch.optim.Adam(trainable, lr=rate, betas=(beta, 0.999), fused=True)


@dataclass
class _State:
    step: int = 0
    curves: list[dict[str, float]] = field(default_factory=list)
    recent_losses: dict[str, list[float]] = field(default_factory=dict)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    #: How many pieces a batch must be cut into to fit in memory.
    pieces: int = 1

    def evaluations_since_best(self) -> int:
        losses = [point["dev_loss"] for point in self.curves if "dev_loss" in point]
        return losses[::-1].index(min(losses)) if losses else 0


def train(objective: Objective, recipe: Recipe, context: Context) -> list[dict[str, float]]:
    """Leave the network at its best weights on dev, and return the curves."""
    with _kernels(context):
        return _train(objective, recipe, context)


def _kernels(context: Context) -> AbstractContextManager[None]:
    if context.device != "cpu":
        return repeatable_cuda()
    # With only AVX2, MKL is as fast as oneDNN, and needs no call through Python.
    gains = context.precision == "float32" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return onednn_products() if gains else nullcontext()


def _train(objective: Objective, recipe: Recipe, context: Context) -> list[dict[str, float]]:
    network = objective.network
    total = recipe.total_steps(len(objective.lengths))
    state = _resume(objective, context.checkpoint) if context.checkpoint else _State()
    groups = [group for optimiser in objective.optimisers for group in optimiser.param_groups]
    rates = [group["lr"] for group in groups]
    batches = training_batches(
        objective.lengths, recipe.batch_size, context.seed, objective.alternates_lengths
    )
    save_at = time.monotonic() + CHECKPOINT_SECONDS

    network.train()
    for batch in islice(batches, state.step, total):
        # Seeding each step spares a checkpoint the generators' state, on any device.
        seed = np.random.SeedSequence([context.seed, state.step]).generate_state(1)[0]
        seed_torch(int(seed), context.device)
        for group, rate in zip(groups, rates, strict=True):
            group["lr"] = rate * recipe.rate_factor(state.step, total)
        for name, loss in _step_within_memory(objective, batch, state, recipe, context):
            state.recent_losses.setdefault(name, []).append(_finite(loss, name, state.step))
        state.step += 1
        context.progress(state.step / total)

        if state.step % ceil(total / recipe.evaluations) == 0 or state.step == total:
            _evaluate(objective, state, context)
            if state.evaluations_since_best() >= (recipe.patience or inf):
                break
        if time.monotonic() >= save_at:
            save_at = _save(_checkpoint(objective, state), context)

    network.load_state_dict(state.best_weights)
    network.eval()
    return state.curves


def _save(checkpoint: bytes, context: Context) -> float:
    """Returns the time at which the next is due."""
    context.save_checkpoint(checkpoint)
    return time.monotonic() + CHECKPOINT_SECONDS * max(1, len(checkpoint) / _USUAL_CHECKPOINT_BYTES)


def _step_within_memory(
    objective: Objective, batch: list[int], state: _State, recipe: Recipe, context: Context
) -> list[tuple[str, float]]:
    progress = state.step / recipe.total_steps(len(objective.lengths))
    while True:
        pieces = [batch[start :: state.pieces] for start in range(min(state.pieces, len(batch)))]
        try:
            return list(_step(objective, pieces, progress, recipe, context))
        except (MemoryError, RuntimeError) as error:
            # With several optimisers, one may have taken its step already.
            can_split = len(objective.optimisers) == 1 and len(pieces) < len(batch)
            if not (can_split and is_out_of_memory(error)):
                raise
        objective.optimisers[0].zero_grad()
        state.pieces *= 2


def _step(
    objective: Objective, pieces: list[list[int]], progress: float, recipe: Recipe, context: Context
) -> Iterator[tuple[str, float]]:
    """Gradients add up over the batch's pieces. Yields each loss, by name."""
    for piece in pieces:
        updates, share = objective.updates(piece, progress), len(piece) / sum(map(len, pieces))
        while update := _next_update(updates, context):
            name, loss, optimiser = update
            parameters = [p for group in optimiser.param_groups for p in group["params"]]
            loss.backward(torch.full_like(loss, share), inputs=parameters)
            if piece is pieces[-1]:
                nn.utils.clip_grad_norm_(parameters, recipe.clip, foreach=True)
                optimiser.step()
                optimiser.zero_grad()
            yield name, loss.item()


def _next_update(updates: Iterator[Update], context: Context) -> Update | None:
    with mixed_precision(context):
        return next(updates, None)


def _finite(value: float, name: str, step: int) -> float:
    if not isfinite(value):
        raise DivergedError(
            f"The {name} loss became {value} at step {step}. "
            "Lower the learning_rate with --set, or use --precision float32."
        )
    return value


def _evaluate(objective: Objective, state: _State, context: Context) -> None:
    objective.network.eval()
    with inference(context):
        figures = objective.evaluate()
    objective.network.train()
    _finite(figures.get("dev_loss", 0), "dev", state.step)
    losses = {f"{name}_loss": float(np.mean(seen)) for name, seen in state.recent_losses.items()}
    state.recent_losses.clear()
    state.curves.append({"step": state.step, **losses, **figures})
    if state.evaluations_since_best() == 0:
        weights = objective.network.state_dict()
        state.best_weights = {name: tensor.clone() for name, tensor in weights.items()}


def _checkpoint(objective: Objective, state: _State) -> bytes:
    sections = {"network": objective.network.state_dict(), "best": state.best_weights}
    for number, optimiser in enumerate(objective.optimisers):
        for parameter, moments in optimiser.state_dict()["state"].items():
            sections[f"optimiser:{number}:{parameter}"] = moments
    history = json.dumps([state.step, state.curves, state.recent_losses]).encode()
    sections["loop"] = {"history": torch.frombuffer(bytearray(history), dtype=torch.uint8)}
    return to_bytes(
        {
            f"{section}/{name}": tensor
            for section, tensors in sections.items()
            for name, tensor in tensors.items()
        }
    )


def _resume(objective: Objective, checkpoint: bytes) -> _State:
    sections: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for path, tensor in safetensors.torch.load(checkpoint).items():
        section, name = path.split("/", 1)
        sections[section][name] = tensor
    objective.network.load_state_dict(sections["network"])
    for number, optimiser in enumerate(objective.optimisers):
        prefix = f"optimiser:{number}:"
        moments = {
            int(section.removeprefix(prefix)): tensors
            for section, tensors in sections.items()
            if section.startswith(prefix)
        }
        optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
    step, curves, recent_losses = json.loads(sections["loop"]["history"].numpy().tobytes())
    return _State(step, curves, recent_losses, sections["best"])
