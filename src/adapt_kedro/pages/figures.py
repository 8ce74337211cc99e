"""The frame of every figure: a title that says which data it shows, over a grid of panels."""

import copy
import io
import textwrap
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.text import Text

from adapt_kedro.pages.fonts import fonts_for

# Inches. On a phone, one panel of this width has text of about its nominal size.
PANEL_WIDTH = 4.8
_DOTS_AN_INCH, _PHONE_DOTS_AN_INCH = 120, 150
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
            if fonts := fonts_for(typed):
                text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *map(_family, fonts)])))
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


def png(figure: Figure, narrow: bool = False) -> bytes:
    """The finished figure, drawn once however often it is asked for. `narrow` stacks its panels, for a phone."""
    drawn = vars(figure).setdefault("_drawn", {})
    if narrow not in drawn:
        image = io.BytesIO()
        shown, dots = (_stacked(figure), _PHONE_DOTS_AN_INCH) if narrow else (figure, _DOTS_AN_INCH)
        shown.savefig(image, format="png", dpi=dots, pil_kwargs={"compress_level": 3})
        drawn[narrow] = image.getvalue()
    return drawn[narrow]


def _stacked(original: Figure) -> Figure:
    figure = copy.deepcopy(original)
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
def _family(path: Path) -> str:
    font_manager.fontManager.addfont(path)
    return font_manager.get_font(path).family_name
