"""The look that all charts share, and the way from a figure to the page."""

import base64
import io
from collections.abc import Callable
from typing import Any, ParamSpec

from matplotlib import rc_context
from matplotlib.figure import Figure

INK, MUTED, FAINT = "#1c2530", "#5b6775", "#e3e7ec"
# From the Okabe-Ito palette, which stays distinct under the common kinds of colour blindness.
BLUE, RED, ORANGE, PURPLE, GREEN = "#0072b2", "#d55e00", "#e69f00", "#cc79a7", "#009e73"

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # a joint's name is text, whatever it holds
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": "#aab3bd",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
}

Data = ParamSpec("Data")


def picture(draw: Callable[Data, Figure], *data: Data.args, **named: Data.kwargs) -> str:
    """The figure that `draw` makes, as the data URL of an SVG image."""
    svg = io.BytesIO()
    with rc_context(_STYLE):
        draw(*data, **named).savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def new_figure(height: float) -> Figure:
    """As wide as the page. `height` is in inches."""
    return Figure(figsize=(10, height), layout="constrained")
