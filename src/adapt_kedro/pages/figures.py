"""The frame of every figure: a title that says which data it shows, over a grid of panels."""

import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def panels(
    title: str, data: str, count: int = 1, columns: int | None = None, height: float = 3.8
) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns or count)
    rows, width = -(-count // columns), max(8, min(4.8 * columns, 13))
    figure = Figure(figsize=(width, height * rows + 0.6), layout="constrained")
    source = textwrap.fill(f"Data: {data}", int(11 * width), max_lines=2)
    figure.suptitle(f"{title}\n{source}", fontsize=11, parse_math=False)
    axes = [figure.add_subplot(rows, columns, position + 1) for position in range(count)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
    return figure, axes
