"""The one error class that users meet."""

import difflib
from collections.abc import Iterable


class HarnessError(Exception):
    """A mistake in a command or its input. The message names it and says how to fix it."""


class UnavailableError(HarnessError):
    """Data that cannot be had here. A run goes on without it."""


class WriteError(HarnessError):
    """A full disk or a folder that cannot be written. It ends the run."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> HarnessError:
    choices = sorted(known)
    closest = difflib.get_close_matches(name.lower(), choices, n=1, cutoff=0.5)
    guess = f" Did you mean '{closest[0]}'?" if closest else ""
    return HarnessError(
        f"There is no {kind} '{name}'.{guess} Choose from: {', '.join(choices) or 'none'}."
    )
