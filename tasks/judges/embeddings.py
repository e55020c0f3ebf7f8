"""Sentence-vector cosine (Reimers and Gurevych 2019) and BERTScore (Zhang et al. 2020)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from harness.core.hub_client import fetching
from harness.core.metric import Floats
from harness.core.part import Context
from harness.core.pretrained import MINILM, Pretrained
from harness.learning.batches import pad
from harness.learning.hub import PLAIN_KERNELS
from harness.learning.seeding import seeded
from tasks.judges.encoding import CachedEncoder
from tasks.judges.hub_encoder import Encoder, for_scoring, most_pieces
from tasks.judges.kinds import PairScorer

_CHARACTERS_AT_ONCE = 4096
#: Where sentence-transformers cuts this model's input.
_MINILM_PIECES = 256


@seeded
def cosine_scorer(model: Pretrained, context: Context) -> PairScorer:
    # sentence-transformers takes seconds to import, and the standards' model is a plain mean.
    vectors = (_mean_vectors if model.name == MINILM else _sentence_vectors)(model, context)

    def score(pairs: Sequence[tuple[str, str]]) -> Floats:
        found = np.stack(vectors([text for pair in pairs for text in pair]))
        return (found[::2] * found[1::2]).sum(1, dtype=np.float64)

    return score


def _mean_vectors(model: Pretrained, context: Context) -> CachedEncoder:
    encoder = Encoder(model)
    encoder.tokenizer.model_max_length = _MINILM_PIECES
    for_scoring(encoder, context)

    def unit_vectors(rows: list[list[int]]) -> Tensor:
        return normalize(encoder.pooled(pad(rows, context.device)))

    return CachedEncoder(f"sentence vectors of {model}", encoder.rows, unit_vectors, context)


def _sentence_vectors(model: Pretrained, context: Context) -> CachedEncoder:
    from sentence_transformers import SentenceTransformer

    with fetching(model.name):
        network = SentenceTransformer(
            model.name,
            revision=model.revision,
            device=context.device,
            model_kwargs=dict(PLAIN_KERNELS),
        )
    limit = most_pieces(network.tokenizer, network.transformers_model)
    network.max_seq_length = min(network.max_seq_length or limit, limit)
    for_scoring(network, context)

    def unit_vectors(texts: list[str]) -> Tensor:
        vectors = network.encode(
            texts, batch_size=len(texts), show_progress_bar=False, convert_to_tensor=True
        )
        return normalize(vectors.float())

    name = f"sentence vectors of {model}"
    return CachedEncoder(name, list, unit_vectors, context, _CHARACTERS_AT_ONCE)


@seeded
def matching_scorer(model: Pretrained, layer: int, context: Context) -> PairScorer:
    encoder = Encoder(model, layer)
    for_scoring(encoder, context)

    def piece_vectors(rows: list[list[int]]) -> list[Tensor]:
        # Half precision halves what is stored, and moves a cosine by about 0.00001.
        states = normalize(encoder(pad(rows, context.device)).float(), dim=2).half()
        return [vectors[: len(row)] for vectors, row in zip(states, rows, strict=True)]

    vectors = CachedEncoder(f"layer {layer} of {model}", encoder.rows, piece_vectors, context)

    def score(pairs: Sequence[tuple[str, str]]) -> Floats:
        found = vectors([text for pair in pairs for text in pair])
        # NumPy is slow to widen half precision.
        widened = (torch.from_numpy(pieces).float().numpy() for pieces in found)
        return np.array([_greedy_f1(a @ b.T) for a, b in zip(widened, widened, strict=True)])

    return score


def _greedy_f1(cosines: Floats) -> float:
    """The special token at each end weighs nothing, but can be matched."""
    if min(cosines.shape) <= 2:
        return 0.0
    precision, recall = cosines[1:-1].max(1).mean(), cosines[:, 1:-1].max(0).mean()
    return float(2 * precision * recall / (precision + recall))
