"""The look that all charts share, and the way from a figure to a page or a file."""

import base64
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec

from matplotlib import rc_context
from matplotlib.figure import Figure

from robopg.errors import InputError
from robopg.files import write_file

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

_NO_METADATA = {"png": ["Software"], "svg": ["Creator", "Date", "Format", "Type"], "pdf": ["CreationDate"]}

Data = ParamSpec("Data")


def picture(draw: Callable[Data, Figure], *data: Data.args, **named: Data.kwargs) -> str:
    """The figure that `draw` makes, as the data URL of an SVG image."""
    return "data:image/svg+xml;base64," + base64.b64encode(_image("svg", lambda: draw(*data, **named))).decode()


def write_picture(path: Path, draw: Callable[Data, Figure], *data: Data.args, **named: Data.kwargs) -> None:
    write_file(path, _image(kind_of_plot(path), lambda: draw(*data, **named)))


def kind_of_plot(path: Path) -> str:
    if (kind := path.suffix[1:].lower()) not in _NO_METADATA:
        raise InputError(f"{path}: a plot's name ends in .png, .svg or .pdf.")
    return kind


def _image(kind: str, draw: Callable[[], Figure]) -> bytes:
    image = io.BytesIO()
    with rc_context(_STYLE):
        draw().savefig(image, format=kind, dpi=110, metadata=dict.fromkeys(_NO_METADATA[kind]))
    return image.getvalue()


def new_figure(height: float) -> Figure:
    """As wide as the page. `height` is in inches."""
    return Figure(figsize=(10, height), layout="constrained")
