"""The settings of `hf:MODEL` and `openai:MODEL`, and of whatever is built on either."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Annotated, ClassVar
from urllib.parse import urlsplit

from annotated_types import Ge, Gt, Interval

from harness.core.bounds import Count, Weight
from harness.core.corpus import Corpus
from harness.core.part import Component, Context, Needs
from harness.core.pretrained import Pretrained
from harness.core.settings import operational
from harness.errors import HarnessError
from harness.llm.adapters import base_of
from harness.llm.chat import Chat, Complete

_THINKING_TOKENS = 4096


@dataclass(frozen=True, kw_only=True)
class Decoding:
    """The settings that local and served models share. None is taken from the model's files."""

    #: 0 is greedy.
    temperature: Weight = 0.0
    #: By default what the answer may need, and more for thinking.
    max_tokens: Count | None = None
    #: Whether a model that can reason before it answers does so.
    thinking: bool = False

    def token_limit(self, for_answer: int) -> int:
        return self.max_tokens or for_answer + _THINKING_TOKENS * self.thinking

    def usage(self, input_tokens: float, output_tokens: float) -> dict[str, float]:
        """What a row counts of these tokens."""
        return {"input tokens": input_tokens, "output tokens": output_tokens}


@dataclass(frozen=True)
class LocalModel(Decoding):
    """A model or a PEFT adapter, from the Hub or a folder."""

    needs: ClassVar[Needs] = Needs(gpu=1)

    model: Pretrained
    #: For an adapter, the model that it adapts.
    base: Pretrained | None = None
    batch_size: Count = 32
    #: Whether to run Python code that comes with the model.
    trust_remote_code: bool = False

    def load(self, context: Context) -> Chat:
        from harness.llm.local import Generator

        generator = Generator(self, context)
        return Chat(generator.complete, generator.special_tokens)


@dataclass
class ServedContext(Context):
    """A context whose owner sends the requests, and keeps their answers."""

    complete: Complete = field(kw_only=True)


@dataclass(frozen=True)
class ServedModel(Decoding):
    """A model behind an OpenAI-compatible server."""

    needs: ClassVar[Needs] = Needs(gpu=0)

    #: Kept off boards, since it may be a path on the server.
    model: str = field(repr=False)
    #: A JSON object of further fields for each request. A null removes a field.
    extra_body: str = "{}"
    #: Per million tokens.
    input_price: Weight = 0.0
    output_price: Weight = 0.0
    base_url: str = operational("")
    #: The environment variable that holds the key.
    api_key_env: str = operational("OPENAI_API_KEY")
    concurrency: Annotated[int, Interval(ge=1, le=1000)] = operational(16)
    #: Seconds for one attempt at one request.
    timeout: Annotated[float, Gt(0)] = operational(300.0)
    retries: Annotated[int, Ge(0)] = operational(5)
    #: `base_url` with no user, password or query. It enters store keys, and no board.
    address: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "address", _without_secrets(self.base_url))
        try:
            is_object = isinstance(json.loads(self.extra_body), dict)
        except ValueError:
            is_object = False
        if not is_object:
            raise HarnessError('extra_body must be a JSON object, such as {"top_k": 20}.')

    def check_address(self) -> None:
        if not self.address:
            raise HarnessError(
                f"openai:{self.model} needs its server's address, such as "
                "http://localhost:8000/v1. Set OPENAI_BASE_URL, or the setting base_url."
            )

    def usage(self, input_tokens: float, output_tokens: float) -> dict[str, float]:
        cost = (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6
        return super().usage(input_tokens, output_tokens) | ({"cost": cost} if cost else {})

    def load(self, context: Context) -> Chat:
        from harness.llm.dispatch import Dispatcher

        self.check_address()
        if isinstance(context, ServedContext):
            return Chat(context.complete)
        return Chat(lambda requests: Dispatcher().complete(self, requests, context.seed))


def _without_secrets(url: str) -> str:
    """A URL that cannot be read gives "", so that nothing repeats what may be a password."""
    try:
        parts = urlsplit(url.strip())
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return ""
    # A slash in a password ends the host early, and leaves the rest of it in the path.
    if not is_web or "@" in parts.path + parts.query + parts.fragment:
        return ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


@dataclass(frozen=True)
class UsesLanguageModel(Component):
    """A system or metric that asks a language model. Its requests depend on no earlier reply."""

    llm: LocalModel | ServedModel

    @property
    def needs(self) -> Needs:  # type: ignore[override]
        return self.llm.needs

    def obstacle(self, corpus: Corpus) -> str:
        # A missing address is a mistake in the command, so it ends the run.
        if isinstance(self.llm, ServedModel):
            self.llm.check_address()
        return super().obstacle(corpus)


def find_model(reference: str) -> tuple[str, LocalModel | ServedModel] | None:
    """The name to show for `hf:MODEL` or `openai:MODEL`, and its default settings."""
    kind, colon, name = reference.partition(":")
    if not colon or kind not in ("hf", "openai"):
        return None
    if not name:
        raise HarnessError(f"Name the model, as in {kind}:HuggingFaceTB/SmolLM2-135M-Instruct.")
    if kind == "openai":
        shown = PurePosixPath(name).name if name.startswith(("/", ".", "~")) else name
        return f"openai:{shown}", ServedModel(name, base_url=os.environ.get("OPENAI_BASE_URL", ""))
    model = Pretrained(os.path.expanduser(name))
    shown = Path(model).resolve().name if Path(model).exists() else name
    return f"hf:{shown}", LocalModel(model, base_of(model))
