"""Loading pretrained models at their pinned revision, quietly."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import transformers
from huggingface_hub import get_cached_repo_tree, snapshot_download
from huggingface_hub.errors import CachedRepoTreeNotFoundError, HTTPError, LocalEntryNotFoundError

from harness.core.hub_client import fetching
from harness.core.pretrained import Pretrained

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

#: On a GPU, transformers would fetch compiled kernels from the Hub, which no key covers.
PLAIN_KERNELS = {"use_kernels": False}

_VOCABULARIES = ["tokenizer.json", "vocab.txt", "vocab.json", "*.model"]
_TOKENIZER_FILES = [
    *_VOCABULARIES,
    "merges.txt",
    "tokenizer_config.json",
    "*_tokens*.json",
    "*.jinja",
]


def from_pretrained(auto_class: Any, model: Pretrained, **options: Any) -> Any:
    """Loads from the cache with no request, and asks the Hub only for what is missing."""
    options.setdefault("trust_remote_code", False)
    is_model = "AutoModel" in auto_class.__name__
    options = PLAIN_KERNELS | options if is_model else options
    load = partial(auto_class.from_pretrained, model.name, revision=model.revision, **options)
    with fetching(model.name):
        if Path(model.name).exists():
            return load()
        if "Tokenizer" in auto_class.__name__ and not _has_tokenizer(model):
            _tokenizer_folder(model, local_files_only=False)
            if not _has_tokenizer(model):
                raise HTTPError("the Hub gave no tokeniser")
            return load()
        offline: dict[str, Any] = {"local_files_only": True}
        if is_model:
            # It looks for an adapter first, with options of its own.
            offline["adapter_kwargs"] = {"local_files_only": True}
        with suppress(OSError):
            return load(**offline)
        return load()


def _has_tokenizer(model: Pretrained) -> bool:
    """Offline, transformers makes an empty tokeniser of missing files, and raises no error."""
    with suppress(LocalEntryNotFoundError, CachedRepoTreeNotFoundError):
        # This fails if the cached list of files names one that is still to come.
        folder = _tokenizer_folder(model, local_files_only=True)
        has_vocabulary = any(any(folder.glob(pattern)) for pattern in _VOCABULARIES)
        return has_vocabulary or bool(get_cached_repo_tree(model.name, revision=model.revision))
    return False


def _tokenizer_folder(model: Pretrained, local_files_only: bool) -> Path:
    folder = snapshot_download(
        model.name,
        revision=model.revision,
        allow_patterns=_TOKENIZER_FILES,
        ignore_patterns="*/*",
        local_files_only=local_files_only,
    )
    return Path(folder)


def load_tokenizer(model: Pretrained) -> Any:
    # Users' text that spells a special token, such as [MASK], stays text.
    return from_pretrained(transformers.AutoTokenizer, model, split_special_tokens=True)


def load_encoder(
    model: Pretrained, layers: int | None = None, auto_class: Any = transformers.AutoModel
) -> Any:
    """The model in float32, cut after its first `layers` layers."""
    config = from_pretrained(transformers.AutoConfig, model)
    config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
    if getattr(config, "activation_function", None) == "gelu_new":
        config.activation_function = "gelu_pytorch_tanh"  # The same function, as one kernel.
    # On sentences, plain attention trains twice as fast on a CPU as the fused kernel does.
    return from_pretrained(
        auto_class, model, config=config, dtype="float32", attn_implementation="eager"
    )
