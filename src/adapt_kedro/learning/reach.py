"""The code that a function or a class can reach, found by following the names in its source.

Comments and layout do not count. A library is known by its version, and its source is not read.
"""

import ast
import hashlib
import inspect
import sys
from collections import defaultdict
from functools import cache, cached_property
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any, NamedTuple

EVERYTHING = "*"
# Statements that bind no name run on import, so whatever uses the module depends on them.
ON_IMPORT = ""


class Name(NamedTuple):
    module: str
    name: str


class Reach(NamedTuple):
    digest: str
    files: set[Path]
    """The digest holds for as long as none of these changes."""


def reach(function: Any) -> Reach:
    """The definition of `function`, and every definition that it names, directly or not."""
    function = inspect.unwrap(function)
    start = Name(function.__module__ or "builtins", function.__qualname__.partition(".")[0])
    parts, files = {f"{start.module}.{function.__qualname__}"}, set()
    home = Path(path) if (path := getattr(inspect.getmodule(function), "__file__", None)) else None
    seen, waiting = set(), [start]
    while waiting:
        if (current := waiting.pop()) in seen:
            continue
        seen.add(current)
        if (file := home if current.module == start.module else _find(current.module)) is None:
            continue
        files.add(file)
        if _is_library(current.module, file):
            parts.add(_version(current.module.partition(".")[0]))
            continue
        definitions = _definitions(current.module, file, file.stat().st_mtime_ns)
        if current.name in definitions:
            definition = definitions[current.name]
            parts.add(f"{current} {definition.syntax}")
            files |= definition.data_files
            parts |= {hashlib.sha256(each.read_bytes()).hexdigest() for each in definition.data_files}
            waiting += [*definition.uses, Name(current.module, ON_IMPORT)]
        elif current.name not in (ON_IMPORT, EVERYTHING) and _find(submodule := ".".join(current)):
            waiting.append(Name(submodule, EVERYTHING))
        elif current.name != ON_IMPORT:
            waiting += [Name(current.module, each) for each in definitions]
    return Reach(hashlib.sha256("\n".join(sorted(parts)).encode()).hexdigest(), files)


class Definition:
    """The statements that bind one name of a module. `names` says what each name in that module stands for."""

    def __init__(self, statements: list[ast.stmt], names: dict[str, Name], folder: Path) -> None:
        self.statements, self.names, self.folder = statements, names, folder

    @cached_property
    def syntax(self) -> str:
        return hashlib.sha256("".join(map(ast.dump, self.statements)).encode()).hexdigest()

    @cached_property
    def uses(self) -> set[Name]:
        # Anything in a module may use what `import *` brings.
        used = {EVERYTHING, *(node.id for node in self._nodes if isinstance(node, ast.Name))}
        return {self.names[name] for name in used & self.names.keys()}

    @cached_property
    def data_files(self) -> set[Path]:
        """Those beside the module that a string names, such as a template, and those that they name."""
        texts = {node.value for node in self._nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
        if not any("." in text and " " not in text for text in texts):
            return set()
        beside = {file for file in self.folder.glob("*.*") if file.suffix != ".py" and file.is_file()}
        named = {file for file in beside if file.name in texts}
        return named | {other for file in named for other in beside if other.name.encode() in file.read_bytes()}

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return [node for statement in self.statements for node in ast.walk(statement)]


@cache
def _definitions(module: str, file: Path, modified: int) -> dict[str, Definition]:
    tree = ast.parse(file.read_bytes())
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    statements, imported = defaultdict(list), dict[str, Name]()
    for node in ast.walk(tree):  # also those inside functions
        if isinstance(node, ast.Import | ast.ImportFrom):
            imported |= _imported(node, package)
    for statement in tree.body[ast.get_docstring(tree) is not None :]:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            for name in _bound(statement):
                statements[name].append(statement)
    names = {name: Name(module, name) for name in statements} | imported
    # An imported name is defined as a use of itself, so that one which is passed on is followed to its home.
    passed_on: dict[str, list[ast.stmt]] = {name: [ast.Expr(ast.Name(name, ast.Load()))] for name in imported}
    return {name: Definition(group, names, file.parent) for name, group in (passed_on | statements).items()}


def _imported(node: ast.Import | ast.ImportFrom, package: str) -> dict[str, Name]:
    if isinstance(node, ast.Import):
        return {each.asname or each.name.partition(".")[0]: Name(each.name, EVERYTHING) for each in node.names}
    source = resolve_name("." * node.level + (node.module or ""), package)
    return {each.asname or each.name: Name(source, each.name) for each in node.names}


def _bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return {node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)}
    return {ON_IMPORT}


def _find(module: str) -> Path | None:
    """A module's file, found without importing it. None for Python's own, and for one that has no file."""
    top, *inner = module.split(".")
    try:
        spec = None if top in sys.stdlib_module_names else find_spec(top)
    except ValueError:  # A module that was made in memory.
        return None
    if spec and inner:
        folders = [str(Path(each, *inner[:-1])) for each in spec.submodule_search_locations or ()]
        spec = PathFinder.find_spec(inner[-1], folders)
    return Path(spec.origin) if spec and spec.origin else None


def _is_library(module: str, file: Path) -> bool:
    is_installed = bool({"site-packages", "dist-packages"} & set(file.parts))
    return file.suffix != ".py" or (is_installed and module.partition(".")[0] != __name__.partition(".")[0])


@cache
def _version(package: str) -> str:
    try:
        return f"{package} {metadata.version({'sklearn': 'scikit-learn'}.get(package, package))}"
    except metadata.PackageNotFoundError:
        return package
