"""A hash of the code that a class or function can reach, found without importing any of it.

It follows names from one top-level definition to the next, through imports (those inside
functions too), and stops at installed libraries, whose versions stand for them. Comments,
docstrings, layout and definitions that are never reached change nothing.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from typing import Any

from harness.digest import digest

#: A module, and one of its top-level names.
Symbol = tuple[str, str]
_EVERYTHING = "*"
#: Stands for the statements that run on import and bind no name.
_ON_IMPORT = ""
#: Looking these up among all that is installed would take longer than the rest of a finished run.
_DISTRIBUTIONS = {"kenlm": "ufal-kenlm"}


def code_version(definition: Any) -> str:
    return _reachable_from(definition.__module__, definition.__qualname__.split(".")[0])


def module_version(module: str) -> str:
    return _reachable_from(module, _EVERYTHING)


@cache
def _reachable_from(module: str, name: str) -> str:
    own_package = module.partition(".")[0]
    reached: dict[Symbol, str] = {}
    pending = [(module, name)]
    while pending:
        symbol = pending.pop()
        package = symbol[0].partition(".")[0]
        if symbol in reached or package in sys.stdlib_module_names:
            continue
        if package != own_package and (version := _library_version(package)):
            reached[package, _EVERYTHING] = version
        else:
            reached[symbol], used = _read(symbol)
            pending += used
    return digest(sorted(reached.items()))


@cache
def _library_version(package: str) -> str | None:
    try:
        return metadata.version(_DISTRIBUTIONS.get(package, package))
    except metadata.PackageNotFoundError:
        return None


@cache
def _read(symbol: Symbol) -> tuple[str, list[Symbol]]:
    """A symbol's source, and the symbols that it uses."""
    module, name = symbol
    definitions = _definitions(module)
    if name == _EVERYTHING:
        return "", [(module, other) for other in definitions]
    if name not in definitions:
        return "", [(f"{module}.{name}", _EVERYTHING)] if name and _spec(f"{module}.{name}") else []
    used = [(module, _ON_IMPORT)]
    for node in (node for statement in definitions[name] for node in ast.walk(statement)):
        if isinstance(node, ast.Name) and node.id in definitions:
            used.append((module, node.id))
        elif reference := _deferred_reference(node):
            used.append(reference)
        elif isinstance(node, ast.Import):
            used += [(alias.name, _EVERYTHING) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            spec = _spec(module)
            origin = resolve_name(
                "." * node.level + (node.module or ""), spec.parent if spec else None
            )
            used += [(origin, alias.name) for alias in node.names]
    return "\n".join(map(ast.unparse, definitions[name])), used


def _deferred_reference(node: ast.AST) -> Symbol | None:
    match node:
        case ast.Call(
            func=ast.Name(id="deferred") | ast.Attribute(attr="deferred"),
            args=[ast.Constant(value=str(reference))],
        ):
            module, _, name = reference.partition(":")
            return module, name
    return None


@cache
def _definitions(module: str) -> dict[str, list[ast.stmt]]:
    spec = _spec(module)
    if not (spec and spec.origin and spec.origin.endswith(".py")):
        return {}
    with open(spec.origin, "rb") as file:
        # This level drops the docstrings.
        tree = ast.parse(file.read(), optimize=2)
    definitions = defaultdict(list)
    for name, statement in _bindings(tree.body):
        definitions[name].append(statement)
    return dict(definitions)


def _bindings(statements: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt]]:
    for statement in statements:
        match statement:
            case ast.If(test=ast.Name(id="TYPE_CHECKING")) | ast.Pass():
                pass
            case (
                ast.FunctionDef(name=name)
                | ast.AsyncFunctionDef(name=name)
                | ast.ClassDef(name=name)
            ):
                yield name, statement
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                yield name, statement
            case ast.Import(names=aliases):
                for alias in aliases:
                    yield alias.asname or alias.name.partition(".")[0], ast.Import([alias])
            case ast.ImportFrom(module=origin, names=aliases, level=level) if (
                aliases[0].name != "*"
            ):
                for alias in aliases:
                    yield alias.asname or alias.name, ast.ImportFrom(origin, [alias], level)
            case _:
                yield _ON_IMPORT, statement
                for node in ast.walk(statement):
                    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                        yield node.id, statement


@cache
def _spec(module: str) -> ModuleSpec | None:
    parent, _, _ = module.rpartition(".")
    if not parent:
        return find_spec(module)
    # importlib.util.find_spec would import the parent package.
    package = _spec(parent)
    folders = package and package.submodule_search_locations
    return PathFinder.find_spec(module, folders) if folders else None
