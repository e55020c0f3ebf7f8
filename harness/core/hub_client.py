"""Using the Hugging Face Hub's client: every wait ends, and a failure names its cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness.errors import HarnessError

#: The system's own timers overflow at 25 days, and people write more than that for "no limit".
_LONGEST_WAIT = 86_400


@contextmanager
def fetching(name: str) -> Iterator[None]:
    """Around whatever fetches or opens a model's files. A failure says what to do."""
    limit_waits()
    with explaining_failure(name):
        yield


@contextmanager
def explaining_failure(name: str) -> Iterator[None]:
    from huggingface_hub.errors import HFValidationError, HTTPError

    try:
        yield
    except (OSError, HTTPError, HFValidationError) as error:
        cause: BaseException = error
        while not isinstance(cause, HTTPError) and cause.__cause__:
            cause = cause.__cause__
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if status in (401, 403):
            advice = (
                "Check its name. If it is gated or private, ask for access on its Hub page and "
                "set HF_TOKEN to your access token."
            )
        elif isinstance(cause, HTTPError) and status != 404:
            advice = "Check the connection and any proxy, or give a folder that holds the model."
        else:
            advice = "Check its name, or give a folder that holds the model."
        reason = str(cause).strip().partition("\n")[0] or type(cause).__name__
        raise HarnessError(
            f"The pretrained model '{name}' could not be loaded from a local path or from the "
            f"Hugging Face Hub ({reason}). {advice}"
        ) from error


def limit_waits() -> None:
    from huggingface_hub import get_session

    hooks = get_session().event_hooks["request"]
    if _set_limits not in hooks:
        hooks.append(_set_limits)


def _set_limits(request: Any) -> None:
    """The client lists a repository's files with no time limit of its own."""
    from huggingface_hub.constants import HF_HUB_DOWNLOAD_TIMEOUT

    limits = request.extensions["timeout"]
    for step, seconds in limits.items():
        limits[step] = min(seconds or HF_HUB_DOWNLOAD_TIMEOUT, _LONGEST_WAIT)
