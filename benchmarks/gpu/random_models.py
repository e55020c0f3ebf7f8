"""The pretrained models' shapes, with random weights, for a machine that has no network."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from harness import Pretrained

#: The learned judge expects the first three in this order.
_SPECIALS = {"pad": "[PAD]", "cls": "[CLS]", "sep": "[SEP]", "unk": "[UNK]", "mask": "[MASK]"}
_WORDS = 30_000
_TOKENS = {"vocab_size": _WORDS, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
_SMALL_BERT = partial(transformers.BertConfig, hidden_size=384, intermediate_size=1536)
_BART_SIDE = {"layers": 6, "attention_heads": 12, "ffn_dim": 3072}

#: By a word of the model's name: what loads it, and its configuration.
_SHAPES = {
    "MiniLM": (transformers.AutoModel, partial(_SMALL_BERT, num_hidden_layers=6)),
    "e5-small": (transformers.AutoModel, _SMALL_BERT),
    "distilbert-base": (transformers.AutoModel, transformers.DistilBertConfig),
    "bert-base": (transformers.AutoModel, transformers.BertConfig),
    "distilgpt2": (transformers.AutoModelForCausalLM, partial(transformers.GPT2Config, n_layer=6)),
    "DeBERTa": (
        transformers.AutoModelForSequenceClassification,
        partial(
            transformers.DebertaV2Config,
            hidden_size=768,
            intermediate_size=3072,
            num_hidden_layers=12,
            num_attention_heads=12,
            relative_attention=True,
            position_buckets=256,
            norm_rel_ebd="layer_norm",
        ),
    ),
    "bart-base": (
        transformers.AutoModelForSeq2SeqLM,
        partial(
            transformers.BartConfig,
            d_model=768,
            **{f"{s}_{k}": n for s in ("encoder", "decoder") for k, n in _BART_SIDE.items()},
        ),
    ),
    "SmolLM2": (
        transformers.AutoModelForCausalLM,
        partial(
            transformers.LlamaConfig,
            hidden_size=576,
            intermediate_size=1536,
            num_hidden_layers=30,
            num_attention_heads=9,
            num_key_value_heads=3,
        ),
    ),
}


def random_models(folder: Path, texts: Iterable[str]) -> Callable[[Pretrained], Pretrained]:
    """From a model's name to a stand-in in `folder`, whose tokeniser knows these texts' words."""
    tokenizer = _tokenizer(texts)
    transformers.logging.disable_progress_bar()

    @cache
    def written(name: str) -> Pretrained:
        auto_class, config = _SHAPES[name]
        transformers.set_seed(0)
        auto_class.from_config(config(**_TOKENS)).save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
        return Pretrained(folder / name)

    return lambda model: written(next(name for name in _SHAPES if name in model))


def _tokenizer(texts: Iterable[str]) -> transformers.PreTrainedTokenizerFast:
    split = pre_tokenizers.BertPreTokenizer()
    seen = sorted({word for text in texts for word, _ in split.pre_tokenize_str(text.lower())})
    words = [*_SPECIALS.values(), *seen, *(f"word{n}" for n in range(_WORDS))][:_WORDS]
    tokenizer = Tokenizer(models.WordPiece({w: n for n, w in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), split
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        bos_token="[CLS]",
        eos_token="[SEP]",
        model_input_names=["input_ids", "attention_mask"],
        **{f"{role}_token": token for role, token in _SPECIALS.items()},
    )
