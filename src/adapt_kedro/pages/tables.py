"""A table as a page shows it: each cell's text, and the number by which it sorts."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

MOST_ROWS = 500
# A longer table may not fit its box, and then looks as if it ended there.
_LONG_TABLE = 12
_LONG_TEXT = 24
# A number, a range or an interval, as a report writes them. A code such as 00417 is none.
_NUMBER = r"[-+−]?(?!0\d)\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?"
_FIGURES = re.compile(rf"[<>≤≥×(\[ ]*({_NUMBER})(?:[-+−±<>×/\d.,% ()\[\]]|to)*")
_NO_VALUE = ("", "-", "–", "—")


@dataclass(frozen=True)
class Table:
    """A DataFrame with directions for showing it. A bare DataFrame is shown with none."""

    rows: pd.DataFrame
    formats: Mapping[Any, str | Callable[[Any], str]] = field(default_factory=dict)
    """For a column, a format such as `"{:,.2f}"` or a function. Other floats get three decimals."""
    caption: str = ""
    emphasised: Sequence[bool] | np.ndarray | pd.Series = ()
    """Which rows stand out, by position."""
    rest: str = "the catalog table"
    """Where to find the rows that the page has no room for."""
    bars: Sequence[Any] = ()
    """Columns whose numbers have a bar behind them, from 0 and all on one scale."""


class Cell(NamedTuple):
    text: str
    number: float | None
    bar: tuple[float, float] | None = None
    """Where its bar starts and ends, in percent of the cell's width."""


class Heading(NamedTuple):
    text: str
    style: str


def lay_out(table: Table) -> dict[str, object]:
    shown = table.rows.head(MOST_ROWS)
    columns = [
        [_cell(value, table.formats.get(name)) for value in shown.iloc[:, at].tolist()] for at, name in enumerate(shown)
    ]
    barred = [at for at, name in enumerate(shown) if name in table.bars]
    numbers = [0.0, *(cell.number for at in barred for cell in columns[at] if cell.number)]
    least, most = min(numbers), max(numbers)
    for at in barred:
        columns[at] = [_with_bar(cell, least, most) for cell in columns[at]]
    styles = [_style(cells) for cells in columns]
    if styles:
        # The column that names the rows stays in view while the others scroll.
        styles[next((at for at, style in enumerate(styles[:3]) if style != "number"), 0)] += " key"
    emphasised = list(table.emphasised) or [False] * len(shown)
    return {
        "headings": [Heading(str(name), style) for name, style in zip(shown, styles, strict=True)],
        "rows": list(zip(zip(*columns, strict=True), emphasised, strict=False)),
        "caption": table.caption,
        "long": len(shown) > _LONG_TABLE,
        "hidden": len(table.rows) - len(shown),
        "rest": table.rest,
    }


def _cell(value: Any, form: str | Callable[[Any], str] | None) -> Cell:
    if pd.isna(value) is True:
        return Cell("", None)
    text = _text(value) if form is None else form.format(value) if isinstance(form, str) else form(value)
    if isinstance(value, datetime):
        return Cell(text, pd.Timestamp(value).timestamp())
    if isinstance(value, Real) and not isinstance(value, bool):
        return Cell(text, float(np.nan_to_num(float(value))))
    found = _FIGURES.fullmatch(text)
    is_date = re.match(r"\d+-\d", text)
    return Cell(text, float(found[1].replace(",", "").replace("−", "-")) if found and not is_date else None)


def _with_bar(cell: Cell, least: float, most: float) -> Cell:
    if not cell.number:
        return cell
    start, end = np.interp(sorted([0, cell.number]), [least, most], [0, 100]).round(1)
    return cell._replace(bar=(start, end))


def _text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d}" if value.time() == time() else f"{value:%Y-%m-%d %H:%M}"
    return f"{value:,.3f}" if isinstance(value, float) else str(value)


def _style(cells: list[Cell]) -> str:
    if all(cell.number is not None or cell.text in _NO_VALUE for cell in cells):
        return "number"
    return "long" if max(len(cell.text) for cell in cells) > _LONG_TEXT else "short"
