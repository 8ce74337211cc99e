"""Self-contained HTML reports: no script, no request, and every piece of text escaped."""

import base64
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

MOST_ROWS = 500
NUMBER_OR_RANGE = re.compile(r"([-+<\d.,% ()]|to)*")
LONG_TEXT = 30


@dataclass(frozen=True)
class Section:
    """A heading, then its paragraphs, figures and tables in the order given."""

    title: str
    parts: Sequence[str | Figure | pd.DataFrame]


def render_report(title: str, data: str, sections: Sequence[Section]) -> str:
    """The page. `data` says which data every result on it came from."""
    environment = Environment(loader=PackageLoader("adapt_kedro.pages", "."), autoescape=True)
    rendered = [(section.title, [_render(part) for part in section.parts]) for section in sections]
    return environment.get_template("report.html").render(title=title, data=data, sections=rendered)


def _render(part: str | Figure | pd.DataFrame) -> dict[str, object]:
    if isinstance(part, Figure):
        image = io.BytesIO()
        part.savefig(image, format="png", dpi=110)
        return {"image": base64.b64encode(image.getvalue()).decode(), "caption": part.get_suptitle()}
    if isinstance(part, pd.DataFrame):
        cells = part.head(MOST_ROWS).astype(object).map(_cell)
        return {
            "columns": [(name, _style(cells[name])) for name in cells],
            "rows": list(cells.itertuples(index=False)),
            "hidden": len(part) - len(cells),
        }
    return {"text": part}


def _style(cells: pd.Series) -> str:
    if all(NUMBER_OR_RANGE.fullmatch(cell) for cell in cells):
        return "number"
    return "long" if max(map(len, cells)) > LONG_TEXT else "short"


def _cell(value: object) -> str:
    """Floats get three decimals; a table that needs another format passes text."""
    if pd.isna(value):
        return ""
    return f"{value:,.3f}" if isinstance(value, float) else str(value)
