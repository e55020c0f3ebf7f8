"""Making one system write."""

from collections.abc import Sequence
from typing import Unpack

from harness.api.keywords import takes_options
from harness.core.contracts import transfer_texts
from harness.core.part import Context
from harness.core.system import Result, System
from harness.core.task import Task
from harness.errors import HarnessError, unknown_name
from harness.files.lines import sentence
from harness.llm.models import ServedContext
from harness.pipeline.in_process import fitted_context, running_here
from harness.pipeline.options import OptionKeywords, Options
from harness.pipeline.overrides import check_overrides, configure
from harness.pipeline.selection import choose_systems
from harness.pipeline.session import Session
from harness.plugins import registry


@takes_options
def transfer(
    task: str | Task, system: str, to: str, texts: Sequence[str], **options: Unpack[OptionKeywords]
) -> list[Result]:
    """Rewrite `texts` in the style `to`, fitting the system first if need be."""
    found = registry.task(task)
    target = found.style_named(to)
    if (
        target not in (targets := [style for _, style in found.directions])
        and len(found.styles) > 2
    ):
        raise unknown_name(f"target style of {found.name} called", target, set(targets))
    texts = [texts] if isinstance(texts, str) else texts
    for number, text in enumerate(texts, 1):
        sentence(text, "the input", number)
    session, name, component, context = _fitted(found, system, options)
    if found.content_warning:
        session.progress.say(found.content_warning)
    # A server gets all at once, so that its requests are announced together and overlap.
    size = max(1, len(texts)) if isinstance(context, ServedContext) else session.options.shard_size
    results = []
    with running_here(name), session.progress.bar(f"{name} transfers") as bar:
        loaded = component.load(context)
        for start in range(0, len(texts), size):
            results += transfer_texts(loaded, texts[start : start + size], target)
            bar.update(len(results) / len(texts))
    return results


@takes_options
def sample(
    task: str | Task,
    system: str,
    style: str,
    count: int = 10,
    seed: int = 0,
    **options: Unpack[OptionKeywords],
) -> list[str]:
    """Sentences decoded from noise, by a system that has a prior."""
    found = registry.task(task)
    style = found.style_named(style)
    if not hasattr(choose_systems([system], "cpu")[0].system, "sample"):
        able = [
            name
            for name in registry.names("system")
            if hasattr(registry.system(name, "cpu")[1], "sample")
        ]
        raise HarnessError(f"{system} has no prior to sample from. Choose from: {', '.join(able)}.")
    _, name, component, context = _fitted(found, system, options)
    with running_here(name):
        return component.sample(context, count, style, seed)  # type: ignore[attr-defined]


def _fitted(
    task: Task, system: str, options: OptionKeywords
) -> tuple[Session, str, System, Context]:
    session = Session(Options(**options))
    chosen, *others = choose_systems([system], session.preset)
    if others:
        raise HarnessError("Name one system.")
    name, settings = chosen.name, session.options.settings
    check_overrides([name], task, settings)
    component, _ = configure(
        chosen.system, name, task.in_preset(session.preset), settings, chosen.request.settings
    )
    planner = session.planner(task, session.training_corpus(session.load(task).corpus))
    return session, name, component, fitted_context(session, planner, name, component)
