"""Plain functions and classes as systems and metrics."""

import inspect
import json
from annotationlib import Format
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import msgspec
import numpy as np

from harness.core.contracts import ContractError
from harness.core.corpus import Corpus
from harness.core.metric import Column, Floats, Item, Measure, Metric, counted
from harness.core.part import Artifact, Context, Needs, Part
from harness.core.settings import Keywords, override
from harness.core.system import System, Transfer
from harness.errors import HarnessError, unknown_name
from harness.plugins.script import Script


class WrapsUsersCode:
    """Marks a class of ours that runs someone else's code."""


def _with_keywords(code: Any, keywords: Keywords) -> Any:
    """The function or class, with its settings as keyword arguments."""
    code = code.load() if isinstance(code, Script) else code
    if not callable(code):
        raise ContractError(f"it is a {type(code).__name__}, not a function or a class")
    if not keywords:
        return code
    # An annotation may name a type that only a type checker imports.
    parameters = inspect.signature(code, annotation_format=Format.FORWARDREF).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    arguments = {}
    for name, value in keywords:
        if name not in parameters and not takes_any:
            optional = [p.name for p in parameters.values() if p.default is not p.empty]
            raise unknown_name("keyword argument", name, optional)
        arguments[name] = _parsed(value, parameters.get(name))
    return partial(code, **arguments)


def _parsed(value: object, parameter: inspect.Parameter | None) -> object:
    """The command line gives text. It is read as JSON, unless the parameter takes text."""
    takes_text = parameter and (
        isinstance(parameter.default, str) or parameter.annotation in (str, "str")
    )
    if isinstance(value, str) and not takes_text:
        with suppress(ValueError):
            return json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    return value


@dataclass(frozen=True)
class FunctionSystem(System, WrapsUsersCode):
    """`function(texts, target_style)` returns one text for each."""

    function: Any = field(repr=False)
    keywords: Keywords = Keywords()

    def load(self, context: Context) -> Transfer:
        return _with_keywords(self.function, self.keywords)

    def supervision(self, corpus: Corpus) -> str:
        return "unknown"


@dataclass(frozen=True)
class TrainingText(Part[Corpus]):
    seeded = False
    supervised = True
    needs = Needs(gpu=0)

    def fit(self, corpus: Corpus, context: Context) -> Artifact:
        return Artifact({"corpus.json": msgspec.json.encode(corpus)})

    def load(self, artifact: Artifact, context: Context) -> Corpus:
        return msgspec.json.decode(artifact.files["corpus.json"], type=Corpus)


@dataclass(frozen=True)
class ClassSystem(System, WrapsUsersCode):
    """A class with `fit(corpus)` and `transfer(texts, target_style)`.

    The store takes no pickles, so it is fitted as it is loaded, on a single actor.
    """

    needs = Needs(replicated=False)

    definition: Any = field(repr=False)
    keywords: Keywords = Keywords()

    def parts(self) -> list[Part]:
        return [TrainingText()]

    @property
    def seeded(self) -> bool:
        return True

    def load(self, context: Context) -> Transfer:
        import torch

        definition = _with_keywords(self.definition, self.keywords)
        # The class may not import torch until it is fitted.
        torch.manual_seed(context.seed)
        instance = definition()
        transfer = getattr(instance, "transfer", instance)
        if not callable(transfer):
            raise ContractError("its class needs a method transfer(texts, target_style)")
        if hasattr(instance, "fit"):
            context.timed(False)
            instance.fit(context.use(TrainingText()))
            context.timed(True)
        return transfer

    def supervision(self, corpus: Corpus) -> str:
        return "pairs" if corpus.pairs else "unsupervised"


@dataclass(frozen=True)
class MeanMetric(Metric, WrapsUsersCode):
    """A metric whose score is the mean of a number per output, on that number's own scale."""

    references = "preferred"

    name: str = field(repr=False)
    better: Literal["higher", "lower", "neither"] = field(default="higher", kw_only=True)
    #: The ends of its scale. An empty output gets the worse one.
    least: float | None = field(default=None, kw_only=True)
    most: float | None = field(default=None, kw_only=True)

    def column(self, name: str, description: str) -> Column:
        return Column(name, description, self.better, range=(self.least, self.most))

    def empty_statistics(self, item: Item) -> Sequence[float]:
        return self.columns[0].worst, 1

    def score(self, sums: Floats) -> Floats:
        return sums[..., :1] / sums[..., 1:]


@dataclass(frozen=True)
class FunctionMetric(MeanMetric):
    """`function(items)` returns one number for each."""

    function: Any = field(repr=False)
    #: Whether the function gets each text as it was written, and not normalised.
    raw_text: bool = False
    keywords: Keywords = Keywords()

    @property
    def normalised(self) -> bool:  # type: ignore[override]
        return not self.raw_text

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.column(self.name, "mean of the user's function over the outputs"),)

    def load(self, context: Context) -> Measure:
        function = _with_keywords(self.function, self.keywords)

        def measure(items: Sequence[Item]) -> Floats:
            values = np.asarray(function(list(items)))
            if values.ndim != 1 or values.dtype.kind not in "biuf":
                raise ContractError("it must return a list with one number for each item")
            return counted(values)

        return measure


def metric[Function: Callable[..., Any]](
    *,
    better: Literal["higher", "lower", "neither"] = "higher",
    least: float | None = None,
    most: float | None = None,
    raw_text: bool = False,
) -> Callable[[Function], Function]:
    """Declares a metric function's direction and range, and whether it takes text as written."""

    def declare(function: Function) -> Function:
        declared = {"better": better, "least": least, "most": most, "raw_text": raw_text}
        vars(function)["harness_metric"] = declared
        return function

    return declare


def metric_from(name: str, code: Any) -> Metric:
    if inspect.isclass(code) and issubclass(code, Metric):
        return code()
    if isinstance(code, Script):
        declared = code.decorator_keywords("metric")
    elif callable(code):
        declared = getattr(code, "harness_metric", {})
    else:
        raise HarnessError(
            f"A metric is a name, a function or a Metric, not a {type(code).__name__}."
        )
    found = FunctionMetric(name, code)
    for key, value in declared.items():
        found = override(found, name, key, value)
    return found


def system_from(code: Any) -> System:
    if inspect.isclass(code) and issubclass(code, System):
        return code()
    if inspect.isclass(code) or (isinstance(code, Script) and code.is_class):
        return ClassSystem(code)
    if callable(code) or isinstance(code, Script):
        return FunctionSystem(code)
    raise HarnessError(
        f"A system is a name, a function, a class or a System, not a {type(code).__name__}."
    )


def find_system(reference: str) -> tuple[str, System] | None:
    script = Script.find(reference)
    return (script.name, system_from(script)) if script else None


def find_metric(reference: str) -> tuple[str, Metric] | None:
    script = Script.find(reference)
    return (script.name, metric_from(script.name, script)) if script else None
