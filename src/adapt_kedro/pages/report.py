"""Self-contained HTML reports that answer first. They make no request, and every piece of text is escaped."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import pandas as pd
from jinja2 import Environment, PackageLoader, Template
from markupsafe import Markup

from adapt_kedro.pages.tables import MOST_ROWS, Table, lay_out

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["MOST_ROWS", "Headline", "Section", "Table", "render_report"]

Part: TypeAlias = "str | list[str] | Figure | pd.DataFrame | Table"


@dataclass(frozen=True)
class Section:
    """A heading, then its paragraphs, lists, figures and tables in the order given."""

    title: str
    parts: Sequence[Part]
    folded: bool = False
    """Whether it is detail, which opens on a click."""


class Headline(NamedTuple):
    """A number that the verdict rests on, shown large."""

    label: str
    value: str
    note: str = ""


def render_report(
    title: str,
    data: str,
    sections: Sequence[Section],
    verdict: str | Sequence[str],
    headlines: Sequence[Headline] = (),
    terms: Mapping[str, str] | None = None,
) -> str:
    """The page. `data` says which data every result on it came from.

    `verdict` is the answer in plain words, a paragraph or several. `terms` explains each method and score. They are
    listed at the foot, and a table's heading or cell that is one of them shows its meaning when pointed at.
    """
    script = _asset("sorting.js")
    return _template().render(
        title=title,
        data=data,
        verdict=[verdict] if isinstance(verdict, str) else verdict,
        headlines=headlines,
        sections=[(section, [_render(part) for part in section.parts]) for section in sections],
        terms=terms or {},
        meanings={_plain(term): meaning for term, meaning in (terms or {}).items()},
        style=Markup(_asset("report.css")),
        script=Markup(script),
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _render(part: Part) -> dict[str, object]:
    if isinstance(part, str | list):
        return {"text": part} if isinstance(part, str) else {"points": part}
    if isinstance(part, pd.DataFrame | Table):
        return lay_out(part if isinstance(part, Table) else Table(part))
    # Matplotlib is slow to import, and a page may have no figure.
    from matplotlib.figure import Figure

    from adapt_kedro.pages.figures import svg

    if not isinstance(part, Figure):
        # A figure that has been through the catalog is PNG bytes, and would be shown as a list of numbers.
        raise TypeError(f"A report cannot show a {type(part).__name__}.")
    return {"wide": _base64(svg(part)), "narrow": _base64(svg(part, narrow=True)), "alt": part.get_suptitle()}


def _plain(term: str) -> str:
    return term.replace("_", " ").casefold()


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _asset(name: str) -> str:
    return files("adapt_kedro.pages").joinpath(name).read_text(encoding="utf-8")


@cache
def _template() -> Template:
    environment = Environment(loader=PackageLoader("adapt_kedro.pages", "."), autoescape=True, trim_blocks=True)
    environment.filters["plain"] = _plain
    return environment.get_template("report.html")
