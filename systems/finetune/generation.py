"""Decoding with a fine-tuned model, in batches of similar length."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
import transformers

from harness.core.part import Context
from harness.core.system import Result
from harness.learning.batches import map_batches
from systems.finetune.model import Row

if TYPE_CHECKING:
    from systems.finetune import Finetuned

#: Source tokens in one batch, counted once for each hypothesis of the beam.
_TOKENS_AT_ONCE = 1024
_EXTRA_TOKENS = 12


class Generator:
    def __init__(self, settings: Finetuned, context: Context) -> None:
        self.model, self.beam = context.use(settings.model), settings.beam
        # A checkpoint's own defaults suit another task: BART's forbid any repeated trigram.
        self.model.network.generation_config = transformers.GenerationConfig(
            decoder_start_token_id=self.model.start,
            eos_token_id=self.model.tokenizer.eos_token_id,
            pad_token_id=self.model.tokenizer.pad_token_id,
        )

    def __call__(self, texts: Sequence[str], target: str) -> list[Result]:
        rows, most = self.model.source_rows(texts, target), self.model.max_tokens
        fitting = [row for row in rows if len(row) <= most]
        outputs = iter(map_batches(self._generate, fitting, _TOKENS_AT_ONCE // self.beam))
        too_long = Result("", error=f"the source has more than the model's {most} tokens")
        return [Result(next(outputs)) if len(row) <= most else too_long for row in rows]

    @torch.no_grad()
    def _generate(self, rows: list[Row]) -> list[str]:
        # Each sentence has its own limit, so that a long one does not lengthen another's output.
        limits = [min(len(row) * 3 // 2 + _EXTRA_TOKENS, self.model.max_tokens - 1) for row in rows]
        generated = self.model.network.generate(
            **self.model.encoder_inputs(rows), num_beams=self.beam, max_new_tokens=max(limits)
        )
        kept = [row[1 : 1 + limit] for row, limit in zip(generated.tolist(), limits, strict=True)]
        texts = self.model.tokenizer.batch_decode(
            kept, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return [" ".join(text.split()) for text in texts]
