"""The colours and titles that all auction figures share. It imports no experiment, so that a forecast starts fast."""

import textwrap

from matplotlib.axes import Axes

BLUE, GREEN, YELLOW, RED, PURPLE, GREY = "#4477aa", "#228833", "#ccaa22", "#cc4455", "#773399", "#888888"


def title_with(panel: Axes, product: str, detail: str) -> None:
    panel.set_title(f"{textwrap.fill(product, 48, max_lines=1)}\n{detail}", fontsize=9)
