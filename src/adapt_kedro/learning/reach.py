"""The code that a function or a class can reach, found by following the names in its source.

Comments and layout do not count. A library is known by its version, and its source is not read.
"""

import ast
import hashlib
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, NamedTuple

EVERYTHING = "*"
# Statements that bind no name run on import, so whatever uses the module depends on them.
ON_IMPORT = ""


class Name(NamedTuple):
    module: str
    name: str


@dataclass(frozen=True)
class Definition:
    code: str
    """The syntax of the statements that bind the name."""
    uses: set[Name]
    texts: set[str]
    """Its strings, which may name a template or another file beside the module."""


def reachable_code(function: Any) -> str:
    """A digest of the definition of `function`, and of every definition that it names, directly or not."""
    function = inspect.unwrap(function)
    module, name = function.__module__ or "builtins", function.__qualname__.partition(".")[0]
    parts, seen, waiting = {f"{module}.{function.__qualname__}"}, set(), [Name(module, name)]
    while waiting:
        if (current := waiting.pop()) in seen:
            continue
        seen.add(current)
        if (file := _own_file(current.module)) is None:
            parts.add(_library(current.module.partition(".")[0]))
            continue
        definitions = _definitions(current.module, file, file.stat().st_mtime_ns)
        if current.name not in definitions and _own_file(submodule := ".".join(current)):
            waiting.append(Name(submodule, EVERYTHING))
        elif current.name in definitions:
            definition = definitions[current.name]
            parts.add(f"{current}: {definition.code}")
            parts.update(_files_named(definition.texts, file.parent))
            waiting += [*definition.uses, Name(current.module, ON_IMPORT)]
        elif current.name != ON_IMPORT:
            waiting += [Name(current.module, each) for each in definitions]
    return hashlib.sha256("\n".join(sorted(parts)).encode()).hexdigest()


def _own_file(module: str) -> Path | None:
    """The source of a module of this package or of the user's, found without importing it."""
    return _find(module, tuple(sys.path))


@cache
def _find(module: str, search_path: tuple[str, ...]) -> Path | None:
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names:
        return None
    spec, folders = None, list(search_path)
    for part in module.split("."):
        if (spec := PathFinder.find_spec(part, folders)) is None:
            return None
        # A folder without __init__.py has no loader, and its path object needs the parent to be imported.
        folders = [str(Path(each, part)) for each in folders if Path(each, part).is_dir()]
    file = Path(spec.origin) if spec and spec.origin else None
    if file is None or file.suffix != ".py":
        return None
    is_installed = {"site-packages", "dist-packages"} & set(file.parts)
    return None if is_installed and top != __name__.partition(".")[0] else file


@cache
def _library(package: str) -> str:
    try:
        return f"{package} {metadata.version({'sklearn': 'scikit-learn'}.get(package, package))}"
    except (metadata.PackageNotFoundError, ValueError):
        return package


def _files_named(texts: set[str], folder: Path) -> Iterator[str]:
    for name in texts & _data_files(folder):
        content = (folder / name).read_bytes()
        yield hashlib.sha256(content).hexdigest()
        # A template may include others.
        yield from _files_named({other for other in _data_files(folder) - texts if other.encode() in content}, folder)


def _data_files(folder: Path) -> set[str]:
    return {file.name for file in folder.glob("*.*") if file.suffix != ".py"}


@cache
def _definitions(module: str, file: Path, modified: int) -> dict[str, Definition]:
    tree = ast.parse(file.read_bytes())
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    statements, imported = defaultdict(list), {}
    for node in ast.walk(tree):  # also those inside functions
        if isinstance(node, ast.Import | ast.ImportFrom):
            imported |= _imported(node, package)
    for statement in tree.body[ast.get_docstring(tree) is not None :]:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            for name in _bound(statement):
                statements[name].append(statement)
    definitions = {name: Definition("", {target}, set()) for name, target in imported.items()}
    for name, group in statements.items():
        nodes = [node for statement in group for node in ast.walk(statement)]
        known = {each: Name(module, each) for each in statements} | imported
        texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
        definitions[name] = Definition("".join(map(ast.dump, group)), _uses(nodes, known), texts)
    return definitions


def _imported(node: ast.Import | ast.ImportFrom, package: str) -> dict[str, Name]:
    if isinstance(node, ast.Import):
        return {each.asname or each.name.partition(".")[0]: Name(each.name, EVERYTHING) for each in node.names}
    source = resolve_name("." * node.level + (node.module or ""), package)
    # Anything in a module may use what `import *` brings.
    return {ON_IMPORT if each.name == "*" else each.asname or each.name: Name(source, each.name) for each in node.names}


def _bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return {node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)}
    return {ON_IMPORT}


def _uses(nodes: list[ast.AST], known: dict[str, Name]) -> set[Name]:
    uses = {known[node.id] for node in nodes if isinstance(node, ast.Name) and node.id in known}
    return uses | ({known[ON_IMPORT]} if ON_IMPORT in known else set())
