"""A pretrained encoder-decoder, its tokeniser, and the weights that a fit changes."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import peft
import torch
import transformers
from torch import Tensor, nn

from harness.core.part import Artifact, Context
from harness.errors import HarnessError
from harness.learning.batches import pad
from harness.learning.hub import from_pretrained, load_tokenizer
from harness.learning.network import weights_of
from harness.learning.seeding import seeded
from harness.learning.special_tokens import break_special_tokens

if TYPE_CHECKING:
    from systems.finetune import TunedModel

Row = list[int]

#: The most tokens of a source or an output, for a model that does not allow fewer.
_MAX_TOKENS = 512


class Seq2seqModel:
    def __init__(self, settings: TunedModel, context: Context) -> None:
        config = from_pretrained(transformers.AutoConfig, settings.pretrained)
        if not config.is_encoder_decoder:
            raise HarnessError(
                f"{settings.pretrained.public} is not a sequence-to-sequence model. "
                "Name one that is, such as facebook/bart-base or google-t5/t5-small."
            )
        self.conventions, self.device = context.conventions, context.device
        self.tokenizer = load_tokenizer(settings.pretrained)
        self.max_tokens = min(_MAX_TOKENS, getattr(config, "max_position_embeddings", _MAX_TOKENS))
        # On sentences, plain attention is faster on a CPU than the fused kernel.
        self.network: Any = from_pretrained(
            transformers.AutoModelForSeq2SeqLM,
            settings.pretrained,
            dtype="float32",
            attn_implementation="eager",
        )
        start = self.network.generation_config.decoder_start_token_id
        self.start: int = self.tokenizer.pad_token_id if start is None else start
        if rank := settings.lora_rank:
            lora = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules="all-linear")
            self.network = peft.get_peft_model(self.network, lora)

    def trainable(self) -> nn.ParameterDict:
        """The parameters that a fit changes. The frozen ones need not be stored."""
        named = self.network.named_parameters()
        return nn.ParameterDict({name.replace(".", "/"): p for name, p in named if p.requires_grad})

    def source_rows(self, texts: Sequence[str], target: str) -> list[Row]:
        """Where a task has several targets, each source begins with the name of the one wanted."""
        prefix = f"{target}: " if len(self.conventions.targets) > 1 else ""
        return self.tokenizer(self._plain(prefix + text for text in texts))["input_ids"]

    def target_rows(self, texts: Sequence[str]) -> list[Row]:
        return self.tokenizer(text_target=self._plain(texts))["input_ids"]

    def _plain(self, texts: Iterable[str]) -> list[str]:
        specials = self.tokenizer.all_special_tokens
        return [break_special_tokens(text, specials) for text in texts]

    def encoder_inputs(self, rows: Sequence[Row]) -> dict[str, Tensor]:
        return {
            "input_ids": pad(rows, self.device, self.tokenizer.pad_token_id),
            "attention_mask": pad([[1] * len(row) for row in rows], self.device),
        }

    def decoder_states(self, sources: Sequence[Row], targets: Sequence[Row]) -> Tensor:
        """What the output layer reads before each target token, with no rows for padding."""
        states = []

        # Each architecture has its own last steps, so its forward pass runs up to the output
        # layer. That layer is then handed no positions.
        def intercept(layer: nn.Module, inputs: tuple[Tensor]) -> Tensor:
            states.append(inputs[0])
            return inputs[0][:, :0]

        previous = [[self.start, *row[:-1]] for row in targets]
        with self.network.get_output_embeddings().register_forward_pre_hook(intercept):
            # Padding follows the text, so the decoder needs no mask.
            self.network(
                **self.encoder_inputs(sources),
                decoder_input_ids=pad(previous, self.device, self.tokenizer.pad_token_id),
                use_cache=False,
            )
        return states[0][pad(targets, self.device, -1) >= 0]

    def output_layer(self) -> tuple[Tensor, Tensor]:
        """Its weight and bias. BART and Marian keep the bias outside the layer."""
        layer = self.network.get_output_embeddings()
        bias = getattr(self.network, "final_logits_bias", layer.bias)
        return layer.weight, layer.weight.new_zeros(
            len(layer.weight)
        ) if bias is None else bias.view(-1)


@seeded
def load(settings: TunedModel, artifact: Artifact, context: Context) -> Seq2seqModel:
    model = Seq2seqModel(settings, context)
    model.trainable().load_state_dict(weights_of(artifact))
    if settings.lora_rank:
        model.network = model.network.merge_and_unload()
    model.network.to(context.device, getattr(torch, context.precision)).eval()
    return model
