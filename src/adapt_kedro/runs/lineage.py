"""What each stored result came from. Each folder of results has these records in its `.lineage.json`."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from adapt_kedro.storage.checksums import combined
from adapt_kedro.storage.store import Store


class Origin(BaseModel):
    """All that a node's outputs depend on, directly or through datasets in memory."""

    code: str = ""
    """A digest of the code that the node can reach."""
    parameters: dict[str, Any] = {}
    settings: dict[str, str] = {}
    """A digest of each validated parameter, and of each value from a node that is tagged `settings`."""
    choices: dict[str, Any] = {}
    """Such nodes' own parameters, which count only through those values."""
    inputs: dict[str, str | None] = {}
    """The checksum of each input from outside the results."""
    results: dict[str, str | None] = {}
    """The checksum of each stored result that it reads; None until that is made."""
    earlier: dict[str, str] = {}
    """The checksum of each earlier result that it builds on, and that its run replaces."""

    def given(self, checksums: Mapping[str, str]) -> Self:
        return self.model_copy(update={"results": {name: checksums.get(name) for name in self.results}})

    def is_same(self, now: "Origin") -> bool:
        counted = {"code", "parameters", "settings", "inputs", "results"}
        return self.model_dump(include=counted) == now.model_dump(include=counted)

    def differences(self, now: "Origin") -> list[str]:
        """Those in parameters and inputs, in words. A name that only one side reads is a change of code."""
        then_values, values = self.parameters, now.parameters
        if self.settings != now.settings:
            then_values, values = self.choices | then_values, now.choices | values
        blocks = {name.partition(".")[0] for name in then_values} & {name.partition(".")[0] for name in values}
        found = [
            f"{name} was {_spelt(then_values.get(name))} and is now {_spelt(values.get(name))}"
            for name in then_values | values
            if name.partition(".")[0] in blocks and then_values.get(name, {}) != values.get(name, {})
        ]
        found += [f"{name} has changed" for name, value in now.inputs.items() if self.inputs.get(name, value) != value]
        known = {name: value for name, value in now.results.items() if value}
        return found + [
            f"{name} has changed" for name, value in known.items() if self.results.get(name, value) != value
        ]


class Record(BaseModel):
    origin: Origin
    files: dict[str, str]
    """The SHA-256 of each file that was saved."""
    time: float

    @property
    def checksum(self) -> str:
        return checksum_of(self.files)


def checksum_of(files: Mapping[str, str]) -> str:
    """A single file's is its SHA-256."""
    return next(iter(files.values())) if len(files) == 1 else combined(files[name] for name in sorted(files))


def lineage_file(name: str) -> str:
    """Where the record of the result `name` is."""
    return f"{name.partition('/')[0]}/.lineage.json" if "/" in name else ".lineage.json"


def read_records(store: Store, names: Iterable[str]) -> dict[str, Record]:
    """Of every result in the folders of `names`. One whose record is damaged or of an earlier release has none."""
    records = {}
    for name, record in read_lineage(store, names).items():
        with suppress(ValidationError):
            records[name] = Record.model_validate(record)
    return records


def read_lineage(store: Store, names: Iterable[str]) -> dict[str, Any]:
    lineage: dict[str, Any] = {}
    for file in {lineage_file(name) for name in names}:
        content = store.read(file) or b"{}"
        with suppress(ValueError, TypeError):
            lineage |= dict(json.loads(content))
    return lineage


def _spelt(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
