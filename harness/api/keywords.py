"""Makes the API's keyword options show in `help()`, and a wrong one a plain message."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from dataclasses import MISSING, fields
from functools import wraps

from harness.errors import HarnessError, unknown_name
from harness.pipeline.options import Options


def takes_options[**Parameters, Returned](
    function: Callable[Parameters, Returned],
) -> Callable[Parameters, Returned]:
    """For a function whose `**options` are the fields of `Options`."""
    declared = inspect.signature(function, annotation_format=Format.FORWARDREF)
    *named, _ = declared.parameters.values()
    options = [option for option in fields(Options) if option.name not in declared.parameters]
    keywords = [
        inspect.Parameter(
            option.name,
            inspect.Parameter.KEYWORD_ONLY,
            default={} if option.default is MISSING else option.default,
            annotation=option.type,
        )
        for option in options
    ]
    signature = declared.replace(parameters=[*named, *keywords])

    @wraps(function)
    def checked(*arguments: Parameters.args, **given: Parameters.kwargs) -> Returned:
        for name in given:
            if name not in signature.parameters:
                kind = f"keyword of harness.{function.__name__} called"
                raise unknown_name(kind, name, signature.parameters)
        try:
            signature.bind(*arguments, **given)
        except TypeError as error:
            raise HarnessError(f"harness.{function.__name__}: {error}.") from error
        return function(*arguments, **given)

    lines = [f"    {option.name}: {option.metadata['help']}" for option in options]
    checked.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Options:", *lines])
    checked.__signature__ = signature  # type: ignore[attr-defined]
    return checked
