"""A name in a user's Python file, written `path/to/file.py:name`.

The file's text is a setting. So editing it changes the keys, and it reaches every node with the
job. The same goes for the modules beside it that it imports. They are run from memory under their
own paths, so `__file__` is right and no copy is left behind.
"""

import ast
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.errors import HarnessError, unknown_name
from harness.files.formats import read_bytes

#: Each file's path below the script's folder and its text, the script first.
Sources = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Script:
    name: str = field(repr=False)
    folder: str = field(repr=False)
    sources: Sources = field(repr=False)

    @classmethod
    def find(cls, reference: str) -> Script | None:
        file, _, name = reference.rpartition(":")
        if reference.endswith(".py"):
            raise HarnessError(f"Say which function or class of the file to use: {reference}:NAME")
        if not file.endswith(".py"):
            return None
        path = Path(file).expanduser()
        sources: dict[str, str] = {}
        defined = set(_defined_names(_collect(path, path.parent, sources)))
        if name not in defined:
            raise unknown_name(f"function or class in {path} called", name, defined)
        return cls(name, str(path.parent.resolve()), tuple(sources.items()))

    @property
    def path(self) -> Path:
        return Path(self.folder, self.sources[0][0])

    @property
    def is_class(self) -> bool:
        return isinstance(self._definition(), ast.ClassDef)

    def decorator_keywords(self, decorator: str) -> dict[str, Any]:
        """The literal keyword arguments of one of its decorators, read without running it."""
        for call in getattr(self._definition(), "decorator_list", ()):
            if isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[-1] == decorator:
                try:
                    return {str(word.arg): ast.literal_eval(word.value) for word in call.keywords}
                except ValueError as error:
                    raise HarnessError(
                        f"Line {call.lineno} of {self.path}: give @{decorator} plain values."
                    ) from error
        return {}

    def load(self) -> Any:
        # In one program, an earlier script may have had a neighbour of the same name.
        for finder in [finder for finder in sys.meta_path if isinstance(finder, _Importer)]:
            finder.uninstall()
        return getattr(_Importer(self).install(), self.name)

    def _definition(self) -> ast.stmt | None:
        statements = ast.parse(self.sources[0][1]).body
        return next((s for s in statements[::-1] if getattr(s, "name", None) == self.name), None)


class _Importer(MetaPathFinder, Loader):
    """Imports a script and its neighbours from their texts."""

    def __init__(self, script: Script) -> None:
        self.script, self.sources = script, dict(script.sources)

    def install(self) -> ModuleType:
        sys.meta_path.insert(0, self)
        # For a neighbour that it imports by a computed name. Last, since it may be called tasks.py.
        sys.path.append(self.script.folder)
        spec = self._spec("harness_script", self.script.sources[0][0])
        module = sys.modules[spec.name] = module_from_spec(spec)
        self.exec_module(module)
        return module

    def uninstall(self) -> None:
        sys.meta_path.remove(self)
        if self.script.folder in sys.path:
            sys.path.remove(self.script.folder)
        for name, module in list(sys.modules.items()):
            if getattr(module, "__dict__", {}).get("__loader__") is self:
                del sys.modules[name]

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        for file in (f"{stem}/__init__.py", f"{stem}.py"):
            if file in self.sources:
                return self._spec(name, file)
        # A folder of modules with no __init__.py.
        if any(file.startswith(f"{stem}/") for file in self.sources) and not _is_installed(name):
            return self._spec(name, f"{stem}/__init__.py")
        return None

    def exec_module(self, module: ModuleType) -> None:
        file = str(module.__file__)
        text = self.sources.get(Path(file).relative_to(self.script.folder).as_posix(), "")
        exec(compile(text, file, "exec", dont_inherit=True), vars(module))

    def _spec(self, name: str, file: str) -> ModuleSpec:
        path = Path(self.script.folder, file)
        inside = [str(path.parent)] if path.name == "__init__.py" else None
        spec = spec_from_file_location(name, path, loader=self, submodule_search_locations=inside)
        assert spec
        return spec


def _is_installed(name: str) -> bool:
    """As in Python's own search, a package goes before a plain folder of its name."""
    spec = None if "." in name else PathFinder.find_spec(name)
    return bool(spec and spec.origin)


def _defined_names(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.ImportFrom):
            yield from (alias.asname or alias.name for alias in node.names)
    yield from (s.name for s in tree.body if isinstance(s, ast.FunctionDef | ast.ClassDef))


def _collect(path: Path, root: Path, sources: dict[str, str]) -> ast.Module:
    try:
        text = sources[str(path.relative_to(root))] = decode_source(read_bytes(path))
        tree = ast.parse(text)
    except (SyntaxError, ValueError) as error:
        raise HarnessError(f"{path} is not valid Python: {error}.") from error
    for node in ast.walk(tree):
        modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        modules += [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
        for top in (root / module.partition(".")[0] for module in modules):
            for neighbour in sorted([*root.glob(f"{top.name}.py"), *top.glob("**/*.py")]):
                if str(neighbour.relative_to(root)) not in sources:
                    _collect(neighbour, root, sources)
    return tree
