"""Random numbers that depend on the run's seed alone."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import torch


def seed_torch(seed: int, device: str) -> None:
    # torch.manual_seed would also queue a call for every backend that is not in use.
    torch.default_generator.manual_seed(seed)
    if device != "cpu":
        torch.cuda.manual_seed(seed)


def seeded[Function: Callable[..., Any]](function: Function) -> Function:
    """Decorates a `fit` or `load`, whose last argument is the context.

    It starts from the context's seed, and leaves the caller's torch generators as they were.
    """

    @wraps(function)
    def run(*arguments: Any) -> Any:
        context = arguments[-1]
        gpus = [] if context.device == "cpu" else [torch.cuda.current_device()]
        with torch.random.fork_rng(gpus):
            seed_torch(context.seed, context.device)
            return function(*arguments)

    return cast(Function, run)
