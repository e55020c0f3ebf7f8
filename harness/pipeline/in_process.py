"""Using one system or metric in this process. Ray starts only if a part must first be fitted."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from harness.core.part import Component, Context
from harness.engine.hardware import local_hardware
from harness.engine.in_process import callers_generator_kept, stored_artifact
from harness.engine.keys import Planner
from harness.engine.runner import explained, kernels_for
from harness.engine.served import is_served
from harness.errors import HarnessError
from harness.pipeline.session import Session, fatal


def fitted_context(session: Session, planner: Planner, name: str, component: Component) -> Context:
    async def fit() -> None:
        for part in component.parts():
            await session.steps.setup(planner, name, part)
        await session.steps.fit(planner, name, component)

    # A shipped judge is planned with no text.
    if reason := any(planner.corpus.train) and component.obstacle(planner.corpus):
        raise HarnessError(f"{name} cannot work on {planner.task}: {reason}")
    with fatal(f"{name} could not be fitted"):
        session.execute(fit)
    setup = planner.setup(name, component)
    if is_served(setup):
        return session.engine.served.context(setup)
    device = "cuda" if component.needs.gpu and local_hardware().gpus else "cpu"
    return setup.context(partial(stored_artifact, session.store), device)


@contextmanager
def running_here(name: str) -> Iterator[None]:
    """Around a call of a system or metric in this process. Its errors become one line."""
    try:
        with callers_generator_kept(), kernels_for(bool(local_hardware().gpus)):
            yield
    except Exception as error:
        raise HarnessError(f"{name} failed: {explained(error)}") from error
