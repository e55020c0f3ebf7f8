"""Users' functions and objects as they stand in the calling program: their hash, and their state.

An actor imports a user's module anew, and would miss what the program has since set in it, such
as `module.STRENGTH = 3`. So the module's data travels with the job, and is part of its key.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from importlib import import_module
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from harness.core.pretrained import Pretrained
from harness.engine.reads import is_installed, is_standard_library

#: Each value's hash and its pickle, by module and name.
ModuleData = Mapping[tuple[str, str], tuple[str, bytes]]

#: A larger value, such as a loaded model, is left for the module's own code to build again.
_LARGEST_SENT = 2**24


class _TooLargeError(Exception):
    pass


class _Hasher(cloudpickle.Pickler):
    """Hashes a pickle that is the same in every process, and lists the modules that it names."""

    def __init__(self, limit: float = float("inf")) -> None:
        self.hash, self.room = hashlib.sha256(), limit
        self.modules: set[str] = set()
        self._classes: set[type] = set()
        super().__init__(self)

    def write(self, data: bytes) -> None:
        self.room -= memoryview(data).nbytes
        if self.room < 0:
            raise _TooLargeError
        self.hash.update(data)

    def persistent_id(self, value: Any) -> object:
        if isinstance(value, Pretrained):
            # A model's revision stands for it, wherever its files lie.
            return value.revision or str(value)
        if type(value) in (set, frozenset):
            return sorted(_hashed(member).hash.hexdigest() for member in value)
        if inspect.ismodule(value):
            self.modules.add(value.__name__)
            return value.__name__
        if not (inspect.isfunction(value) or inspect.isclass(value)):
            return None
        if _is_importable(value):
            self.modules.add(value.__module__)
            self.modules |= _imported_inside(value.__code__) if inspect.isfunction(value) else set()
            return f"{value.__module__}.{value.__qualname__}"
        return self._class_by_value(value) if inspect.isclass(value) else None

    def _class_by_value(self, definition: type) -> object:
        """cloudpickle would give it a random identifier."""
        if definition in self._classes:
            return definition.__qualname__
        self._classes.add(definition)
        members = [
            (name, member)
            for name, member in vars(definition).items()
            if inspect.isfunction(member) or not name.startswith(("__", "_abc_"))
            # Python's own function for the annotations holds the whole namespace.
            if name != "__annotate_func__"
        ]
        return definition.__qualname__, definition.__bases__, members


def describe_live(value: object, skipped: Collection[str]) -> tuple[str, ModuleData]:
    """A hash of `value`, and the data of the user's modules that it reaches.

    `skipped` names packages that are no user's, wherever they lie.
    """
    hasher, data = _hashed(value), {}
    hashes, pending, seen = [hasher.hash.hexdigest()], sorted(hasher.modules), set()
    while pending:
        module = sys.modules.get(name := pending.pop())
        if (
            module is None
            or name in seen
            or name.partition(".")[0] in skipped
            or not _is_users(module)
        ):
            continue
        seen.add(name)
        for variable, member in sorted(vars(module).items()):
            # A bare object is a sentinel, which only its identity defines.
            if variable.startswith("__") or type(member) is object:
                continue
            # Nor can a client or a lock travel. Pickling raises errors of any class.
            with suppress(Exception):
                hasher = _hashed(member, _LARGEST_SENT)
                data[name, variable] = hasher.hash.hexdigest(), cloudpickle.dumps(member)
                hashes.append(f"{name}.{variable}={hasher.hash.hexdigest()}")
                pending += sorted(hasher.modules)
    return hashlib.sha256(" ".join(hashes).encode()).hexdigest(), data


def restore_module_data(data: ModuleData) -> None:
    """Sets only what the program has changed, and leaves the rest as the import has built it."""
    for (name, variable), (wanted, pickled) in data.items():
        try:
            module = import_module(name)
        except ModuleNotFoundError:
            continue  # This node was sent its functions whole, with the data that they use.
        with suppress(Exception):
            if _hashed(getattr(module, variable), _LARGEST_SENT).hash.hexdigest() == wanted:
                continue
        setattr(module, variable, pickle.loads(pickled))


def _hashed(value: object, limit: float = float("inf")) -> _Hasher:
    hasher = _Hasher(limit)
    hasher.dump(value)
    return hasher


def _is_importable(definition: Any) -> bool:
    found = sys.modules.get(definition.__module__) if definition.__module__ != "__main__" else None
    for name in definition.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is definition


def _imported_inside(code: CodeType) -> set[str]:
    """The loaded modules that a function may import as it runs."""
    return set(code.co_names) & sys.modules.keys()


def _is_users(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None) or ""
    is_program = module is sys.modules["__main__"]
    return (
        file.endswith(".py")
        and not is_program
        and not is_standard_library(file)
        and not is_installed(file)
    )
