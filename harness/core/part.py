"""Parts: the fitted pieces that systems and metrics are built from."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pkgutil import resolve_name
from typing import Any, ClassVar, Literal

from cachetools import LRUCache

from harness.core.corpus import Corpus
from harness.text.conventions import Conventions

Precision = Literal["float32", "bfloat16"]

_ENCODING_BYTES = 2**28


@dataclass(frozen=True)
class Needs:
    """What one actor must be given."""

    cpus: int = 1
    #: Its share of one GPU, where there is one. 0 means plain arithmetic on the CPU.
    gpu: float = 0.5
    gpu_required: bool = False
    #: Whether several actors may each hold a copy.
    replicated: bool = True


@dataclass(frozen=True)
class Component:
    """A part, system or metric: a frozen dataclass whose fields are its settings.

    Declare it without importing torch, and import the implementation inside its methods or name
    it with `deferred`. A run whose results are all stored then loads no heavy library.
    """

    needs: ClassVar[Needs] = Needs()

    def parts(self) -> list[Part]:
        """The parts that must be fitted first. By default, those among its settings."""
        settings = (getattr(self, setting.name) for setting in fields(self))
        return [setting for setting in settings if isinstance(setting, Part)]

    def obstacle(self, corpus: Corpus) -> str:
        """Why it cannot work on this corpus, or "". A run says so before it trains anything."""
        return next(filter(None, (part.obstacle(corpus) for part in self.parts())), "")


@dataclass
class Artifact:
    """What a fit leaves behind. It is stored as it stands, and never pickled."""

    files: dict[str, bytes] = field(default_factory=dict)
    #: Figures from held-out text, such as a judge's own accuracy. Boards show them.
    checks: dict[str, float] = field(default_factory=dict)
    curves: list[dict[str, float]] = field(default_factory=list)


@dataclass(frozen=True)
class Part[Loaded](Component, ABC):
    """Fitted once per data, settings and seed, whoever asks for it."""

    #: False where the seed changes nothing, so that all seeds share one fit.
    seeded: ClassVar[bool] = True
    #: Whether it may see which sentences are aligned.
    supervised: ClassVar[bool] = False

    @abstractmethod
    def fit(self, corpus: Corpus, context: Context) -> Artifact: ...

    @abstractmethod
    def load(self, artifact: Artifact, context: Context) -> Loaded: ...


def deferred(reference: str) -> Any:
    """A method that calls `module:name` with the same arguments, and imports it only then.

    Store keys follow the reference as they follow an import, so write it as a string literal.
    """
    return lambda *arguments: resolve_name(reference)(*arguments)


def _ignore(*_: object) -> None:
    pass


def _no_encodings() -> LRUCache[str, Any]:
    return LRUCache(_ENCODING_BYTES, lambda array: array.nbytes + 500)


@dataclass
class Context:
    """Where and how a component runs, and its access to its parts."""

    conventions: Conventions
    artifact: Callable[[Part], Artifact]
    seed: int = 0
    device: str = "cpu"
    precision: Precision = "float32"
    #: The state that an interrupted fit last passed to `save_checkpoint`.
    checkpoint: bytes | None = None
    save_checkpoint: Callable[[bytes], None] = _ignore
    progress: Callable[[float], None] = _ignore
    #: Called with False before work that `--timeout` must not end, and with True after it.
    timed: Callable[[bool], None] = _ignore
    #: The arrays that networks have lately made of texts, by network and text.
    encodings: LRUCache[str, Any] = field(default_factory=_no_encodings, init=False, repr=False)
    _loaded: dict[Part, Any] = field(default_factory=dict, init=False, repr=False)

    def use[Loaded](self, part: Part[Loaded]) -> Loaded:
        if part not in self._loaded:
            self._loaded[part] = part.load(self.artifact(part), self)
        return self._loaded[part]

    @classmethod
    def fitting(cls, corpus: Corpus, **options: Any) -> Context:
        """A context that fits each part on first use, in this process and with no store."""
        artifacts: dict[Part, Artifact] = {}

        def artifact(part: Part) -> Artifact:
            if part not in artifacts:
                artifacts[part] = part.fit(
                    corpus if part.supervised else corpus.unpaired(), context
                )
            return artifacts[part]

        context = cls(corpus.conventions, artifact, **options)
        return context
