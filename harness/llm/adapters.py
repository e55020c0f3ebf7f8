"""PEFT adapters: finding the model that one adapts, and fetching its files."""

import json
from contextlib import suppress
from pathlib import Path

from harness.core.hub_client import fetching
from harness.core.pretrained import Pretrained
from harness.errors import HarnessError


def adapter_config(model: Pretrained) -> Path | None:
    """None for a whole model."""
    pinned = model if Path(model.name).exists() else model.pinned()
    return None if _file(pinned, "config.json") else _file(pinned, "adapter_config.json")


def base_of(model: Pretrained) -> Pretrained | None:
    """The model that an adapter names as its base, if any."""
    if not (path := adapter_config(model)):
        return None
    try:
        config = json.loads(path.read_bytes())
        name, revision = config.get("base_model_name_or_path"), config.get("revision")
    except (ValueError, AttributeError) as error:
        raise HarnessError(f"{path} is not a JSON object. Save the adapter again.") from error
    return Pretrained(f"{name}@{revision}" if revision else name) if name else None


def adapter_folder(adapter: Pretrained) -> Path:
    """A folder with a pinned adapter's weights, and its tokeniser if it has one."""
    from huggingface_hub import snapshot_download

    if Path(adapter.name).exists():
        return Path(adapter.name)
    wanted = ["adapter_model.*", "*.json", "*.jinja", "*.model", "*.txt"]

    def snapshot(offline: bool) -> Path:
        return Path(
            snapshot_download(
                adapter.name,
                revision=adapter.revision,
                allow_patterns=wanted,
                ignore_patterns="*/*",
                local_files_only=offline,
            )
        )

    with fetching(adapter.name):
        with suppress(OSError):
            if any((folder := snapshot(offline=True)).glob(wanted[0])):
                return folder
        return snapshot(offline=False)


def _file(model: Pretrained, name: str) -> Path | None:
    """Pinning a model of the Hub has cached its configuration, so this makes no request."""
    from huggingface_hub import try_to_load_from_cache

    if Path(model.name).exists():
        return path if (path := Path(model.name, name)).exists() else None
    cached = try_to_load_from_cache(model.name, name, revision=model.revision)
    return Path(cached) if isinstance(cached, str) else None
