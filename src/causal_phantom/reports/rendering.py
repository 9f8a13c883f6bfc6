"""Templates in which users' text stays text, in HTML and in Markdown."""

import math
import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from causal_phantom.core.small_cells import is_hidden, public_count, public_share
from causal_phantom.reports.wording import excess_text


def _markdown_text(value: object) -> str:
    """Underscores inside a word are inert, and are left readable."""
    text = " ".join(str(value).split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)


def _number(value: float | None, digits: int = 2) -> str:
    return "n/a" if value is None or math.isnan(value) else f"{value:,.{digits}f}"


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "people": public_count,
        "share": public_share,
        "excess": excess_text,
        "text": _markdown_text,
        "number": _number,
    }
    environment.tests["hidden"] = is_hidden
    return environment.get_template(template).render(**values)
