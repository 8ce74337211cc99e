"""Parameters as users give them: typed after --params, in a --config file, or from Python."""

import re
from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

import yaml

from adapt_kedro.errors import InputError

# A comma starts the next parameter only if a name and an equals sign follow, so paths and lists may hold commas.
_NEXT = re.compile(r",(?=\s*(?:[A-Za-z_][^\s,=/\\]*\s*=|$))")
_PLAIN = {"null": None, "true": True, "false": False}


def parse_parameters(text: str) -> dict[str, Any]:
    """The argument of --params, such as seeds=2,mdn.epochs=30."""
    pairs = [item.partition("=") for item in _NEXT.split(text) if item.strip()]
    for name, equals, value in pairs:
        if not equals or not name.strip():
            raise InputError(f"--params takes name=value, with commas between, not {name}{equals}{value}.")
    return nested({name.strip(): _parse_value(name.strip(), value.strip()) for name, _, value in pairs})


def _parse_value(name: str, text: str) -> Any:
    """YAML would make 2024.1 of 2024.10 and 7 of 007, so text stays text unless nothing is lost.

    The parameter's own type then reads 0.10 or "yes" as it should.
    """
    is_path = name in ("auctions", "listings", "encoder") or name.endswith("_dir")
    if text == "null" or (not is_path and text.lower() in _PLAIN):
        return _PLAIN[text.lower()]
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    if is_quoted or is_path:
        return text[1:-1] if is_quoted else text
    try:
        value = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError):
        return text
    is_exact = isinstance(value, int | float) and str(value) == text
    is_collection = isinstance(value, list | dict) and text[0] in "[{"
    # A header may stand in brackets.
    return value if is_exact or not text or (is_collection and ".columns." not in name) else text


def nested(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """One tree from mappings whose keys may be dotted. Later values win."""
    tree: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            name, dot, rest = str(key).partition(".")
            value = {rest: value} if dot else value
            if isinstance(value, Mapping):
                value = nested(tree[name] if isinstance(tree.get(name), dict) else {}, value)
            tree[name] = fspath(value) if isinstance(value, PathLike) else value
    return tree


def merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    tree = dict(under)
    for name, value in over.items():
        are_blocks = isinstance(value, Mapping) and isinstance(tree.get(name), Mapping)
        tree[name] = merged(tree[name], value) if are_blocks else value
    return tree


def flat(value: Any, name: str = "") -> dict[str, Any]:
    """Each value in a tree, under its dotted name."""
    if not isinstance(value, Mapping) or not value:
        return {name: value}
    return {key: leaf for part, each in value.items() for key, leaf in flat(each, f"{name}.{part}".lstrip(".")).items()}


def literal(value: Any) -> Any:
    """With nothing in it that OmegaConf would interpolate."""
    if isinstance(value, dict):
        return {name: literal(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [literal(each) for each in value]
    return value.replace("${", r"\${") if isinstance(value, str) else value
