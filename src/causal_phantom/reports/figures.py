"""The look of every chart, and how it gets into a page."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import wraps

import matplotlib as mpl
from matplotlib.figure import Figure

REAL, SYNTHETIC, NEUTRAL, LIMIT = "#2166ac", "#e08214", "#8a9099", "#b2182b"
WIDTH = 9.5
_STYLE = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "svg.fonttype": "none",
    "svg.hashsalt": "causal-phantom",
    "text.parse_math": False,  # a column called $x$ is text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
}


def chart[**P](draw: Callable[P, Figure]) -> Callable[P, str]:
    """The figure as a data address for an <img>."""

    @wraps(draw)
    def as_picture(*args: P.args, **kwargs: P.kwargs) -> str:
        # The browser sets the text, so a glyph that Matplotlib's own font lacks is no loss.
        with mpl.rc_context(_STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):  # type: ignore[arg-type]
            picture = io.BytesIO()
            draw(*args, **kwargs).savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
        return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()

    return as_picture


def figure(height: float) -> Figure:
    return Figure((WIDTH, height), layout="constrained")


def short(label: str, most: int = 28) -> str:
    label = "".join(filter(str.isprintable, label))
    return label if len(label) <= most else label[: most - 1] + "…"
