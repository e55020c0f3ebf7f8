"""The judge's network: a frozen encoder, a low-rank adapter (Hu et al. 2022) and three heads."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from torch import Tensor, nn

from harness.core.hub_client import fetching
from harness.core.pretrained import Pretrained
from tasks.judges.learned.deberta import PAD, Deberta

#: The most pieces that it reads of a style's description, and of a source or an output.
MOST_STYLE_PIECES, MOST_TEXT_PIECES = 40, 234
_FILES = ["config.json", "tokenizer.json", "model.safetensors"]
_START, _SEPARATOR = 1, 2


def checkpoint_folder(encoder: Pretrained) -> Path:
    """A file that is cached under the pinned commit is found with no request."""
    with fetching(encoder.name):
        paths = [hf_hub_download(encoder.name, name, revision=encoder.revision) for name in _FILES]
    return Path(paths[0]).parent


class Reader:
    """Lays a case out as the encoder learned inference: `style: source [SEP] output`."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        # Users' text that spells a special token, such as [SEP], stays text.
        self.tokenizer.encode_special_tokens = True

    def rows(self, cases: Sequence[Sequence[str]]) -> list[list[int]]:
        """From the style in words, the source and the output."""
        texts = list(dict.fromkeys([":", *(text for case in cases for text in case)]))
        encodings = self.tokenizer.encode_batch(texts, add_special_tokens=False)
        pieces = {
            text: [piece for piece in encoding.ids if piece > _SEPARATOR][:MOST_TEXT_PIECES]
            for text, encoding in zip(texts, encodings, strict=True)
        }
        return [
            [
                *(_START, *pieces[style][:MOST_STYLE_PIECES], *pieces[":"]),
                *(*pieces[source], _SEPARATOR, *pieces[output], _SEPARATOR),
            ]
            for style, source, output in cases
        ]


class Adapter(nn.Module):
    """All that is trained, and all that is shipped."""

    def __init__(self, encoder: Deberta, rank: int) -> None:
        super().__init__()
        projections = encoder.projections().values()
        self.down = nn.ParameterList(
            torch.randn(rank, p.in_features) / p.in_features**0.5 for p in projections
        )
        self.up = nn.ParameterList(torch.zeros(p.out_features, rank) for p in projections)
        self.heads = nn.Linear(3 * encoder.width, 3)
        nn.init.zeros_(self.heads.weight)

    def attach(self, encoder: Deberta, first_layer: int = 0) -> None:
        """For training: adds its change to each projection's output."""

        def adapted(index: int, _: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
            low = inputs[0].flatten(0, -2) @ self.down[index].T
            return output.flatten(0, -2).addmm(low, self.up[index].T).view_as(output)

        projections = list(encoder.projections().values())
        first = first_layer * len(projections) // len(encoder.layers)
        for index in range(first, len(projections)):
            projections[index].register_forward_hook(partial(adapted, index))


def merge(weights: dict[str, Tensor], encoder: Deberta) -> None:
    """For scoring: adds an adapter's change to the encoder's own weights."""
    for index, projection in enumerate(encoder.projections().values()):
        projection.weight.addmm_(weights[f"up.{index}"].float(), weights[f"down.{index}"].float())


def round_projections(encoder: Deberta, precision: str) -> None:
    """Both precisions get the weights that bfloat16 can hold, so that they score alike."""
    for projection in encoder.projections().values():
        projection.to(torch.bfloat16).to(getattr(torch, precision))


def features(encoder: Callable[[Tensor], Tensor], pieces: Tensor) -> Tensor:
    """What the heads see: the first vector, the source's mean and the output's mean."""
    states = encoder(pieces)
    in_source = (pieces == _SEPARATOR).cumsum(1) == 0
    means = [
        (states * within[..., None]).sum(1) / within.sum(1, keepdim=True)
        for within in (in_source, ~in_source & (pieces != PAD))
    ]
    return torch.cat([states[:, 0], *means], 1)
