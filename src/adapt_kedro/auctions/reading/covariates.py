"""The further columns that a model may use, which the user names."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from adapt_kedro.auctions.reading.layouts import HISTORY, LISTINGS, NAMES, SEQUENCE, UTC_OFFSET
from adapt_kedro.errors import InputError
from adapt_kedro.files import Column, Layout, Table
from adapt_kedro.files.columns import header_key
from adapt_kedro.files.numbers import holds_numbers

logger = logging.getLogger(__name__)

Covariates = Iterable[str] | Mapping[str, Literal["number", "text"]]
"""Names, or each name with the kind that it had in the history. Without a kind, its cells decide."""

_KINDS: dict[str | None, Any] = {"number": "number or flag", "text": "category", None: "number or text"}
_OUTCOME_NAMES = ("duration", "final_price", "displayed_price", "finished", "censored", "cancelled")
_OUTCOMES = {key for column in HISTORY.columns if column.name in _OUTCOME_NAMES for key in column.ranks} | {
    *("winner", "revenue", "profit", "bidders", "numberofbidders", "placedbids", "freebids")
}
_OURS = {
    key: column.name
    for column in (*HISTORY.columns, *LISTINGS.columns, SEQUENCE, UTC_OFFSET)
    for key, rank in column.ranks.items()
    if rank == 0 and column.name not in ("status", "slug")
}


def covariate_columns(covariates: Covariates, required: bool, headers: Mapping[str, str] | None = None) -> list[Column]:
    """`headers` is the user's mapping from our names to the file's."""
    if isinstance(covariates, str):
        covariates = [covariates]
    kinds = covariates if isinstance(covariates, Mapping) else dict.fromkeys(covariates)
    headers = headers or {}
    mapped = {header_key(header): name for name, header in headers.items() if header and name in NAMES}
    seen = set()
    for name in kinds:
        if not isinstance(name, str) or not (key := header_key(name)):
            raise InputError(f"{name!r} cannot be a covariate: name each by its column's header.")
        ours = _OURS.get(key) or mapped.get(header_key(headers.get(name, name)))
        if ours in _OUTCOME_NAMES or (key in _OUTCOMES and name not in headers):
            raise InputError(
                f"{name!r} cannot be a covariate: it is an outcome, which is not known before an auction starts."
            )
        if ours:
            raise InputError(f"{name!r} cannot be a covariate: it is read as {ours} already.")
        if key in seen:
            raise InputError(f"The covariate {name!r} is named twice.")
        seen.add(key)
    return [Column(name, _KINDS[kind], required=required, may_be_empty=True) for name, kind in kinds.items()]


def with_covariates(layout: Layout, covariates: list[Column]) -> Layout:
    """They come first, so that no vague spelling of another column takes their headers."""
    return replace(layout, columns=(*covariates, *layout.columns))


def covariate_values(table: Table, covariates: list[Column]) -> dict[str, Any]:
    values = {column.name: table[column.name] for column in covariates if column.name in table}
    for name, cells in values.items():
        if cells.dtype.kind != "f" and holds_numbers(pd.Series(cells.unique())):
            values[name] = pd.Categorical(cells)  # As plain text, these would be numbers when next checked.
    return values


def warn_of_slips(table: Table, names: Iterable[str]) -> None:
    """A slip of the keyboard turns a whole column of numbers into categories."""
    for name in (name for name in names if name in table and table[name].dtype.kind != "f"):
        counts = pd.Series(table[name]).value_counts()
        labels = counts.index.to_series()
        words = labels[~labels.str.fullmatch(r"[-+]?[\d.,]+")]
        if 0 < 2 * counts[words].sum() < counts.sum():
            row = table.rows[(table[name] == words.iloc[0]).argmax()]
            message = "%s, row %d: %s is %r, so the whole column was read as categories, not numbers."
            logger.warning(message, table.source, row, name, words.iloc[0])
