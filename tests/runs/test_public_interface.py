"""A minor release of Kedro may change any private name."""

import ast
import inspect
from pathlib import Path

import adapt_kedro
from adapt_kedro.datasets.outputs import PathDataset
from adapt_kedro.runs.config import ConfigLoader
from adapt_kedro.runs.session import Session, SessionStore

# Kedro's guide to custom datasets has each one define these.
DOCUMENTED = {"_describe", "_exists"}


def names_in(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.FunctionDef | ast.alias):
            yield node.name


def test_no_private_name_of_kedros_is_used():
    from kedro.framework.context import KedroContext
    from kedro.io import DataCatalog
    from kedro.pipeline import Node, Pipeline

    ours = (PathDataset, ConfigLoader, Session, SessionStore)
    kinds = {kind for each in ours for kind in each.__mro__ if kind.__module__.startswith("kedro")}
    kedros = {
        name
        for kind in (*kinds, KedroContext, DataCatalog, Node, Pipeline)
        for name in names_in(inspect.getsource(kind))
    }
    private = {name for name in kedros if name.startswith("_") and not name.endswith("__")} - DOCUMENTED
    sources = {file: file.read_text(encoding="utf-8") for file in Path(adapt_kedro.__file__).parent.rglob("*.py")}
    assert len(private) > 100
    used = {(file.name, name) for file, text in sources.items() if "from kedro" in text for name in names_in(text)}
    assert {(file, name) for file, name in used if name in private} == set()
