"""Applies the settings of `--set` and of a task file to the systems and metrics of a run."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

from harness.core.metric import Metric
from harness.core.multilingual import for_language
from harness.core.part import Component
from harness.core.settings import flatten, full_path, override, pinned
from harness.core.task import Task
from harness.errors import HarnessError, unknown_name
from harness.plugins import registry

#: Values by `OWNER.KEY`, where the owner is a system or a metric.
Overrides = Mapping[str, object]


def configure[Configured: Component](
    declared: Configured,
    name: str,
    task: Task,
    overrides: Overrides,
    variant: Overrides | None = None,
    pin: bool = True,
) -> tuple[Configured, dict[str, Any]]:
    """Apply the task's settings, the user's, and last those given in brackets after the name.

    Also returns what the user's changed. Pinning a model's revision may need the network.
    """
    if name in registry.names("system") or name in registry.names("metric"):
        # A model that the user has named stays as it is.
        declared = for_language(declared, task.language)
    usual = _with_settings(declared, name, _owned_by(name, task.settings))
    chosen = _with_settings(usual, name, _owned_by(name, overrides))
    chosen = _with_settings(chosen, name, (variant or {}).items())
    before = flatten(usual)
    changed = {path: value for path, value in flatten(chosen).items() if value != before.get(path)}
    if isinstance(chosen, Metric):
        chosen = cast(Configured, chosen.for_task(task.language, registry.is_built_in(task)))
    return pinned(chosen) if pin else chosen, changed


def check_overrides(running: Iterable[str], task: Task, overrides: Overrides) -> None:
    """A setting whose owner is misspelt would change nothing, in silence."""
    running = list(running)
    _check_owners(overrides, running, "system or metric in this run called")
    # A task file may hold settings for systems that this run leaves out.
    installed = [*running, *registry.names("system"), *registry.names("metric")]
    _check_owners([key for key in task.settings if ":" not in key], installed, "system or metric")


def _belongs_to(key: str, owner: str) -> bool:
    return key.lower().startswith(f"{owner.lower()}.")


def _owned_by(owner: str, overrides: Overrides) -> list[tuple[str, object]]:
    return [
        (key[len(owner) + 1 :], value)
        for key, value in overrides.items()
        if _belongs_to(key, owner)
    ]


def _with_settings[Configured: Component](
    component: Configured, name: str, settings: Iterable[tuple[str, object]]
) -> Configured:
    given: dict[str, str] = {}
    for key, value in settings:
        component = override(component, name, key, value)
        path = full_path(component, name, key)
        if path in given:
            raise HarnessError(f"{name}.{given[path]} and {name}.{key} are one setting. Keep one.")
        given[path] = key
    return component


def _check_owners(keys: Iterable[str], owners: Sequence[str], kind: str) -> None:
    for key in keys:
        if not any(_belongs_to(key, owner) for owner in owners):
            raise HarnessError(
                f"The setting {key}: {unknown_name(kind, key.split('.')[0], owners)}"
            )
