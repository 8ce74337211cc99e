"""The frame of every figure: a title that says which data it shows, over a grid of panels."""

import copy
import io
import re
import textwrap
import warnings
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.text import Text

# Inches. On a phone, one panel of this width has text of about its nominal size.
PANEL_WIDTH = 4.8
_DOTS_AN_INCH = 120
# A cloud of more points than this is a picture inside the SVG, which keeps a page small.
_MOST_VECTOR_POINTS = 1000
_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")
_TITLE_CHARACTERS_AN_INCH = 11
_TITLE_LINE_HEIGHT = 0.2


class TitledFigure(Figure):
    """A figure that draws every text as it was typed: in any script, and with no `$` taken for a formula."""

    title: str
    data: str

    def write_title(self) -> None:
        width = int(_TITLE_CHARACTERS_AN_INCH * self.get_figwidth())
        source = textwrap.fill(f"Data: {self.data}", width, max_lines=3)
        self.suptitle(f"{textwrap.fill(self.title, width)}\n{source}", fontsize=11, parse_math=False)

    def draw(self, renderer: RendererBase) -> None:
        for panel in self.axes:
            panel.get_xticklabels(), panel.get_yticklabels()  # Ticks have no text until it is asked for.
        for text in self.findobj(Text):
            typed = text.get_text()
            if "$" in typed:
                text.set_parse_math(typed.startswith(r"$\mathdefault{"))  # Matplotlib's own powers of ten.
            if not typed.isascii():
                families = [*text.get_fontfamily(), *filter(None, map(_system_font_for, typed))]
                text.set_fontfamily(list(dict.fromkeys(families)))
        super().draw(renderer)


def panels(
    title: str, data: str, count: int = 1, columns: int | None = None, height: float = 3.8
) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns or count)
    rows, width = -(-count // columns), max(8, min(PANEL_WIDTH * columns, 13))
    figure = TitledFigure(figsize=(width, height * rows + 0.6), layout="constrained")
    figure.title, figure.data = title, data
    figure.write_title()
    axes = [figure.add_subplot(rows, columns, position + 1) for position in range(count)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
    return figure, axes


def png(figure: Figure, **options: Any) -> bytes:
    """The figure in the system's fonts. A character that none of them has is a box. `options` go to `savefig`."""
    usual: dict[str, Any] = {"format": "png", "pil_kwargs": {"compress_level": 3}}
    return _saved(figure, **usual | options)


def svg(figure: Figure, narrow: bool = False) -> bytes:
    """The figure with its text left for the browser to draw. `narrow` stacks its panels, for a phone."""
    shown = _stacked(figure) if narrow else figure
    for points in (collection for panel in shown.axes for collection in panel.collections):
        if max(np.size(points.get_offsets()) // 2, len(points.get_paths())) > _MOST_VECTOR_POINTS:
            points.set_rasterized(True)
    # With a fixed salt and no date, the same figure gives the same bytes.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "adapt-kedro"}):
        return _NOT_IN_XML.sub(b" ", _saved(shown, format="svg", metadata={"Date": None}))


def _saved(figure: Figure, dpi: float = _DOTS_AN_INCH, **options: Any) -> bytes:
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")
        figure.savefig(image, dpi=dpi, **options)
    # Laying out takes longer than drawing, and a figure is drawn both for its page and for the catalog.
    figure.set_layout_engine(None)
    return image.getvalue()


def _stacked(original: Figure) -> Figure:
    figure = copy.deepcopy(original)
    figure.set_layout_engine("constrained")
    placed = [(panel, place) for panel in figure.axes if (place := panel.get_subplotspec())]
    places = sorted({place.num1 for _, place in placed})  # Twin axes share a place.
    grid = GridSpec(len(places), 1, figure=figure)
    for panel, place in placed:
        panel.set_subplotspec(grid[places.index(place.num1)])
        for label in (panel.title, panel.xaxis.label):
            label.set_wrap("$" not in label.get_text())  # Wrapping measures such a text as a formula.
        if not place.is_first_col() and len(panel.get_shared_y_axes().get_siblings(panel)) > 1:
            panel.tick_params(labelleft=True)
    rows = placed[0][1].get_gridspec().nrows
    height = figure.get_figheight() / rows * len(places)
    figure.set_figwidth(PANEL_WIDTH)
    if isinstance(figure, TitledFigure):
        figure.write_title()
    height += _TITLE_LINE_HEIGHT * (figure.get_suptitle().count("\n") - original.get_suptitle().count("\n"))
    for legend in list(figure.legends):
        height += _narrow_legend(figure, legend)
    figure.set_figheight(height)
    return figure


def _narrow_legend(figure: Figure, legend: Legend) -> float:
    """Puts the legend in as many columns as fit, and returns the height in inches that it may need."""
    labels = [text.get_text() for text in legend.get_texts()]
    if not labels:
        return 0.0
    size = legend.prop.get_size_in_points()
    # In points: a letter is about 0.55 of the font's size wide, and a key with its gaps 5 times that size.
    columns = max(1, int(72 * PANEL_WIDTH / (size * (0.55 * max(map(len, labels)) + 5))))
    figure.legends.remove(legend)
    title = legend.get_title().get_text()
    # A legend keeps only one part of a key such as an error bar with a marker, so the panels' own come first.
    drawn = {label: key for panel in figure.axes for key, label in zip(*panel.get_legend_handles_labels(), strict=True)}
    kept = zip(labels, legend.legend_handles, strict=True)
    keys = [drawn.get(label) or key or Patch(visible=False) for label, key in kept]
    figure.legend(keys, labels, title=title, loc="outside lower center", ncols=columns, fontsize=size)
    return (len(labels) - 1) // columns * 1.5 * size / 72


@cache
def _system_font_for(character: str) -> str | None:
    """A family that has a character which Matplotlib's own font lacks. Matplotlib falls back only on named ones."""
    if _has(font_manager.findfont("DejaVu Sans"), character):
        return None
    upright = (font for font in font_manager.fontManager.ttflist if font.style == "normal")
    # Sans faces first, to match the rest. "Last Resort" has a box for every character.
    for font in sorted(upright, key=lambda font: ("Sans" not in font.name, font.name)):
        if not font.name.startswith("Last Resort") and _has(font.fname, character):
            return font.name
    return None


def _has(font: str, character: str) -> bool:
    try:
        return bool(font_manager.get_font(font).get_char_index(ord(character)))
    except (OSError, RuntimeError):  # Matplotlib's list outlives a font that is removed.
        return False
