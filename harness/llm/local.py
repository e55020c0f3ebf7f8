"""Generating with a model of transformers, in this process."""

import random
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
import transformers
from torch import Tensor

from harness.core.part import Context
from harness.core.pretrained import Pretrained
from harness.errors import HarnessError
from harness.learning.hub import from_pretrained
from harness.llm.adapters import adapter_config, adapter_folder
from harness.llm.chat import Message, Reply, Request
from harness.llm.drafting import MODEL_TYPES, Generation, can_pack, decode_packed
from harness.llm.kernels import grouped_attention, pack_linear_layers

if TYPE_CHECKING:
    from harness.llm.models import LocalModel

#: All that is kept of a model's generation settings.
_TOKEN_SETTINGS = ("bos_token_id", "decoder_start_token_id", "forced_bos_token_id")
_OPEN_THOUGHT = re.compile(r"<think>\s*$")


class Generator:
    def __init__(self, settings: LocalModel, context: Context) -> None:
        self.settings, self.context = settings, context
        self.model, self.tokenizer = _load(settings, context)
        self.is_seq2seq = self.model.config.is_encoder_decoder
        self.is_chat = bool(self.tokenizer.chat_template) and not self.is_seq2seq
        added = self.tokenizer.added_tokens_decoder.values()
        self.special_tokens = sorted(
            {*self.tokenizer.all_special_tokens, *(t.content for t in added if t.special)}
        )
        shipped = self.model.generation_config
        ends = shipped.eos_token_id
        self.ends = {*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id}
        self.unwritten = {*self.ends, *self.tokenizer.all_special_ids}
        # `generate` fills whatever it is not told from these, a repetition penalty included.
        for name in shipped.to_diff_dict().keys() - {*_TOKEN_SETTINGS, "transformers_version"}:
            setattr(shipped, name, None)

    def prompt(self, messages: Sequence[Message]) -> str:
        if self.is_chat:
            return self.tokenizer.apply_chat_template(
                list(messages),
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=self.settings.thinking,
            )
        text = "\n".join(message["content"] for message in messages)
        return text if self.is_seq2seq else f"{text}\n"

    @torch.inference_mode()
    def complete(self, requests: Sequence[Request]) -> list[Reply]:
        prompts = [self.prompt(request.messages) for request in requests]
        generations = list(map(self._generation, requests, prompts, strict=True))
        if fitting := [generation for generation in generations if generation.limit > 0]:
            for done, _ in enumerate(self._decode(fitting), 1):
                self.context.progress(done / len(fitting))
        return list(map(self._reply, generations, prompts, strict=True))

    def _generation(self, request: Request, prompt: str) -> Generation:
        tokens = self.tokenizer.encode(prompt, add_special_tokens=not self.is_chat)
        limit, config = request.max_tokens, self.model.config.get_text_config(decoder=True)
        if positions := getattr(config, "max_position_embeddings", None):
            if self.is_seq2seq:
                limit = min(limit, positions - 1) if len(tokens) <= positions else 0
            else:
                limit = min(limit, positions - len(tokens))
        choose = partial(_choose, self.settings.temperature, request.seed(self.context.seed))
        source = self.tokenizer.encode(request.source, add_special_tokens=False)
        return Generation(tokens, source, limit, choose, self._is_finished)

    def _is_finished(self, tokens: list[int]) -> bool:
        if tokens and tokens[-1] in self.ends:
            return True
        # A model with no chat template writes on, so its reply ends with its first line.
        return not (self.is_chat or self.is_seq2seq) and "\n" in self._text(tokens).lstrip()

    def _text(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.decode([token for token in tokens if token not in self.unwritten])

    def _reply(self, generation: Generation, prompt: str) -> Reply:
        size, tokens = len(generation.prompt), generation.tokens
        if generation.limit <= 0:
            return Reply(ending="failed", error=f"{size:,} tokens are too many for the model")
        # Some templates open the reasoning themselves.
        opening = "<think>" if self.is_chat and _OPEN_THOUGHT.search(prompt) else ""
        is_finished = self._is_finished(tokens)
        text = opening + self._text(tokens)
        return Reply(text, "finished" if is_finished else "cut off", size, len(tokens))

    def _decode(self, generations: Sequence[Generation]) -> Iterator[None]:
        """Yields once for each generation that is over."""
        size = self.settings.batch_size
        longest = max(len(generation.prompt) + generation.limit for generation in generations)
        is_wrapped = not isinstance(self.model, transformers.PreTrainedModel)
        if not is_wrapped and can_pack(self.model.config, longest):
            with grouped_attention(self.model):
                yield from decode_packed(self.model, generations, size)
            return
        # PEFT's virtual tokens go before any padding, which would shift the prompt's positions.
        size = 1 if is_wrapped and not self.is_seq2seq else size
        by_length = sorted(generations, key=lambda generation: len(generation.prompt))
        for start in range(0, len(by_length), size):
            self._decode_padded(batch := by_length[start : start + size])
            yield from [None] * len(batch)

    def _decode_padded(self, batch: Sequence[Generation]) -> None:
        """`generate` runs the model, and each generation chooses its tokens and its end."""
        padding = self.tokenizer.pad_token_id

        def choose(_: Tensor, logits: Tensor) -> Tensor:
            forced = torch.full_like(logits, -torch.inf)
            for row, generation in enumerate(batch):
                if not generation.is_over:
                    generation.tokens.append(generation.choose(logits[row], len(generation.tokens)))
                forced[row, generation.tokens[-1]] = 0
            return forced

        def are_over(ids: Tensor, *_: Any, **__: Any) -> Tensor:
            return torch.tensor([generation.is_over for generation in batch], device=ids.device)

        inputs = self.tokenizer.pad(
            {"input_ids": [generation.prompt for generation in batch]},
            padding_side="right" if self.is_seq2seq else "left",
            return_attention_mask=True,
            return_tensors="pt",
        )
        self.model.generate(
            **inputs.to(self.context.device),
            max_new_tokens=max(generation.limit for generation in batch),
            pad_token_id=padding,
            logits_processor=[choose],
            stopping_criteria=[are_over],
        )


def _choose(temperature: float, seed: int, logits: Tensor, position: int) -> int:
    """Each position has one random number, so a sample depends on no batch and on no draft."""
    if not temperature:
        return int(logits.argmax())
    cumulative = (logits.double() / temperature).softmax(-1).cumsum(-1)
    drawn = random.Random(f"{seed} {position}").random() * cumulative[-1]
    return int(torch.searchsorted(cumulative, drawn))


def _load(settings: LocalModel, context: Context) -> tuple[Any, Any]:
    """The model with any adapter applied, and its tokeniser."""
    adapter = adapter_folder(settings.model) if adapter_config(settings.model) else None
    if bool(adapter) != bool(settings.base):
        raise HarnessError("An adapter needs the setting base=MODEL, and a whole model takes none.")
    whole, trust = settings.base or settings.model, settings.trust_remote_code
    config = from_pretrained(transformers.AutoConfig, whole, trust_remote_code=trust)
    is_seq2seq = config.is_encoder_decoder
    kind = transformers.AutoModelForSeq2SeqLM if is_seq2seq else transformers.AutoModelForCausalLM
    model = from_pretrained(kind, whole, dtype=context.precision, trust_remote_code=trust)
    if adapter and (adapter / "tokenizer_config.json").exists():
        whole = Pretrained(adapter)
    tokenizer = from_pretrained(transformers.AutoTokenizer, whole, trust_remote_code=trust)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    if adapter:
        import peft

        if len(tokenizer) > model.get_input_embeddings().num_embeddings:
            model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
        model = peft.PeftModel.from_pretrained(model, str(adapter), torch_device="cpu")
        # Plain LoRA lives inside the model's layers. Other kinds need PEFT's wrapper to run.
        lora = model.active_peft_config
        if isinstance(lora, peft.LoraConfig) and not lora.alora_invocation_tokens:
            model = model.get_base_model()
    model.to(context.device).eval()
    if model.config.model_type in MODEL_TYPES and isinstance(model, transformers.PreTrainedModel):
        pack_linear_layers(model)
    return model, tokenizer
