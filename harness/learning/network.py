"""Saving, loading and running networks at the run's precision."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import safetensors.torch
import torch
from torch import Tensor, nn

from harness.core.part import Artifact, Context
from harness.learning.vocabulary import Vocabulary


def to_bytes(tensors: Mapping[str, Tensor]) -> bytes:
    # The copy also unties shared weights, which safetensors refuses.
    copies = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(copies)


def pack(
    network: nn.Module, vocabulary: Vocabulary | None, curves: list[dict[str, float]]
) -> Artifact:
    files = {"weights.safetensors": to_bytes(network.state_dict())}
    if vocabulary:
        files["words.json"] = vocabulary.to_bytes()
    return Artifact(files, curves=curves)


def vocabulary_of(artifact: Artifact) -> Vocabulary:
    return Vocabulary.from_bytes(artifact.files["words.json"])


def weights_of(artifact: Artifact) -> dict[str, Tensor]:
    return safetensors.torch.load(artifact.files["weights.safetensors"])


def restore[Network: nn.Module](network: Network, artifact: Artifact, context: Context) -> Network:
    return with_weights(network, weights_of(artifact), context)


def with_weights[Network: nn.Module](
    network: Network, weights: Mapping[str, Tensor], context: Context
) -> Network:
    """`restore`, for a caller that has read the weights already to learn their shapes."""
    network.load_state_dict(weights)
    return network.to(context.device).eval()


def mixed_precision(context: Context) -> torch.autocast:
    enabled = context.precision == "bfloat16"
    return torch.autocast(torch.device(context.device).type, torch.bfloat16, enabled=enabled)


@contextmanager
def inference(context: Context) -> Iterator[None]:
    # Unlike inference_mode, no_grad lets autocast keep its cast weights between batches.
    with torch.no_grad(), mixed_precision(context):
        yield
