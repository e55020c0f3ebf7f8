"""Names of pretrained models, and the exact revisions that they stand for."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from harness.core.hub_client import explaining_failure, fetching
from harness.digest import digest_path

#: A repository has one of these: a model's, or that of an adapter to another model.
_CONFIGS = ("config.json", "adapter_config.json")


class Pretrained(str):
    """A setting that names a Hub model (`name` or `name@revision`), a folder or a file."""

    __slots__ = ()

    @property
    def name(self) -> str:
        return str(self) if Path(self).exists() else self.rsplit("@", 1)[0]

    @property
    def revision(self) -> str | None:
        return self.removeprefix(self.name).removeprefix("@") or None

    @property
    def public(self) -> str:
        """For boards, which name no folder of this machine."""
        name = Path(self.name).name if Path(self.name).exists() else self.name
        return f"{name}@{self.revision[:10]}" if self.revision else name

    def pinned(self) -> Pretrained:
        """The same model with its Hub commit, or with the hash of its files."""
        path = Path(self.name)
        if path.exists():
            return Pretrained(f"{path.resolve()}@{digest_path(path)}")
        return Pretrained(f"{self.name}@{_commit(self.name, self.revision)}")


@cache
def _commit(name: str, revision: str | None) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    with explaining_failure(name):
        # The cached revision wins, so a finished run repeats offline and without a request.
        for config in _CONFIGS:
            if isinstance(path := try_to_load_from_cache(name, config, revision=revision), str):
                return Path(path).parent.name
    with fetching(name):
        for config in _CONFIGS:
            with suppress(RemoteEntryNotFoundError):
                return Path(hf_hub_download(name, config, revision=revision)).parent.name
        raise FileNotFoundError(f"it has no {' or '.join(_CONFIGS)}")


MINILM = Pretrained("sentence-transformers/all-MiniLM-L6-v2")
BERT = Pretrained("google-bert/bert-base-uncased")
