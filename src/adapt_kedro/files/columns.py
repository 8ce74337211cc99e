"""The columns that a reader wants, and how they are found among a file's headers."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from adapt_kedro.errors import InputError

_SIGN_NAMES = str.maketrans({"$": "usd", "€": "eur", "£": "gbp", "¢": "cents", "#": "number", "%": "percent"})
_HEADERS_SHOWN = 30


def header_key(header: str) -> str:
    """What is left of a header without case, spaces and punctuation: `Bid Fee ($)` gives `bidfeeusd`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).casefold().translate(_SIGN_NAMES))


@dataclass(frozen=True)
class Column:
    """A column to read."""

    name: str
    kind: Literal[
        "text", "identifier", "number", "whole", "flag", "date", "category", "number or text", "number or flag"
    ]
    spellings: tuple[str, ...] = ()
    """Other headers for it. A file that has two of them must say which it means."""
    required: bool = True
    may_be_empty: bool = False
    fallbacks: tuple[str, ...] = ()
    """Vaguer headers, tried in order. An optional column found so is ignored if none of its cells is of its kind."""
    units: tuple[str, ...] = ()
    """Words that may follow any of its headers, such as `usd`."""
    incidental: bool = False
    """Few rows need it, so a cell that cannot be read is not a problem in itself."""
    vague: bool = False
    """Even its own name may mean something else, so every header counts as a fallback does."""
    exact: bool = False
    """Only its very name means it."""

    @cached_property
    def ranks(self) -> dict[str, int]:
        """Every header key that means this column: 0 for a spelling, and from 1 for the fallbacks."""
        ranked = [(0, self.name), *((0, spelling) for spelling in self.spellings), *enumerate(self.fallbacks, 1)]
        return {header_key(header + unit): rank for rank, header in reversed(ranked) for unit in ("", *self.units)}


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of table."""

    columns: Sequence[Column]
    one_of: tuple[str, ...] = ()
    """Optional columns of which at least one must be there."""


@dataclass(frozen=True)
class Header:
    """One row of a file, matched against a layout."""

    cells: list[str]
    candidates: dict[str, list[int]]
    """The positions that could hold each column found."""
    missing: list[str]
    vague: frozenset[str]
    """The columns that only a fallback found."""


@dataclass(frozen=True)
class HeaderSearch:
    """Finds a layout's columns, given the user's own mapping from our names to headers."""

    source: str
    layout: Layout
    mapping: Mapping[str, str] = field(default_factory=dict)
    may_lack: frozenset[str] = frozenset()
    """Names whose mapping may be meant for another file."""
    in_memory: bool = False
    """Whether the table was handed over in a call that takes no options."""
    takes_constants: bool = False
    supplied: frozenset[str] = frozenset()
    """Names that a constant gives if no header does."""
    keep_others: bool = False
    parameter: str = "reading"
    """Where users find the options, for advice in messages."""

    def match(self, row: Iterable[object]) -> Header:
        cells = [str(cell).strip() for cell in row]
        keys = [header_key(cell) for cell in cells]
        candidates = self._mapped(cells, keys)
        taken = {position for positions in candidates.values() for position in positions}
        vague = set()
        for column in self.layout.columns:
            if column.name in candidates or self._is_bound(column.name):
                continue
            ranks = {at: column.ranks[key] for at, key in enumerate(keys) if key in column.ranks and at not in taken}
            if column.exact:
                ranks = {at: 0 for at in ranks if cells[at] == column.name}
            if ranks:
                best = min(ranks.values())
                # In a file, `duration` beside `bids` may well be seconds; in a DataFrame our own name is meant.
                exact = [at for at in ranks if self.in_memory and cells[at] == column.name]
                candidates[column.name] = exact or [at for at, rank in ranks.items() if rank == best]
                taken.update(candidates[column.name])
                if best or column.vague:
                    vague.add(column.name)
        return Header(cells, candidates, self._missing(candidates), frozenset(vague))

    def best(self, rows: Iterable[Iterable[object]]) -> tuple[int, Header]:
        """The row that fits best as the header, and its position."""
        headers = [self.match(row) for row in rows] or [self.match([])]
        return max(enumerate(headers), key=lambda found: fit(found[1]))

    def positions(self, header: Header) -> dict[str, int]:
        """Where each column is. Stops if one is missing or could be in two places."""
        if header.missing and not any(header.cells):
            raise InputError(f"{self.source} is empty: it has no header row.")
        if header.missing:
            raise InputError(self._describe_missing(header))
        for name, positions in header.candidates.items():
            if len(positions) > 1:
                rivals = [header.cells[at] for at in positions]
                fix = self._fix(name) if len(set(rivals)) > 1 else "Rename or remove all but one."
                raise InputError(f"{self.source}: {name} could be {' or '.join(map(repr, rivals))}. {fix}")
        return {name: positions[0] for name, positions in header.candidates.items()}

    def wanted(self, header: Header) -> list[int]:
        """The positions whose cells must be loaded."""
        found = self.positions(header).values()
        return list(range(len(header.cells))) if self.keep_others else sorted(set(found))

    def _mapped(self, cells: list[str], keys: list[str]) -> dict[str, list[int]]:
        found = {}
        for column in self.layout.columns:
            if wanted := self.mapping.get(column.name, "").strip():
                exact = [at for at, cell in enumerate(cells) if cell == wanted]
                if positions := exact or [at for at, key in enumerate(keys) if key and key == header_key(wanted)]:
                    found[column.name] = positions
        return found

    def _is_bound(self, name: str) -> bool:
        """Whether the user's mapping rules out the ordinary spellings."""
        return name in self.mapping and name not in self.may_lack

    def _missing(self, found: Mapping[str, object]) -> list[str]:
        missing = [
            column.name
            for column in self.layout.columns
            if column.name not in found
            and (
                (column.required and column.name not in self.supplied)
                or (self._is_bound(column.name) and self.mapping[column.name])
            )
        ]
        if self.layout.one_of and not {*found, *missing, *self.supplied} & set(self.layout.one_of):
            missing.append(self.layout.one_of[0])
        return missing

    def _describe_missing(self, header: Header) -> str:
        wanted = []
        for name in header.missing:
            if self._is_bound(name):
                wanted.append(f"{name} ({self.parameter}.columns.{name} is {self.mapping[name]!r})")
            elif name in self.layout.one_of:
                wanted.append(f"{name} (or {' or '.join(self.layout.one_of[1:])})")
            else:
                wanted.append(name)
        present = [repr(cell[:40]) for cell in header.cells if cell]
        shown = ", ".join(present[:_HEADERS_SHOWN]) + (", ..." if len(present) > _HEADERS_SHOWN else "")
        constant = ""
        if self.takes_constants:
            constant = f" If it is the same in every row, give its value as reading.constants.{header.missing[0]}."
        return (
            f"{self.source} has no column for {', '.join(wanted)}.\n"
            f"Its headers are {shown}.\n{self._fix(header.missing[0])}{constant}"
        )

    def _fix(self, name: str) -> str:
        if self.in_memory:
            return f"Name the right column {name!r}."
        return f"Name the right column {name!r}, or set {self.parameter}.columns.{name} to its header."


def fit(header: Header) -> tuple[float, int]:
    """Orders candidate header rows. All complete ones tie, so that the first wins and no rows above one are lost."""
    if not header.missing:
        return math.inf, 0
    return len(header.candidates), 0 if header.candidates else sum(map(bool, header.cells))
