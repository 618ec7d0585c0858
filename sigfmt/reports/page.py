"""Fills templates. Whatever goes into one is escaped, so that text from a file stays text."""

from base64 import b64encode
from functools import cache
from typing import TYPE_CHECKING, Any

from scorer import __version__
from scorer.runtime import printable
from sigfmt.reports.charts import Plot

if TYPE_CHECKING:
    from jinja2 import Environment


def _visible(value: object) -> object:
    # Control characters could hide or reorder a sample's name.
    return printable(value) if type(value) is str else value


def _shortened(name: str, most: int) -> str:
    """Long names mostly differ at one end."""
    return (
        name
        if len(name) <= most
        else f"{name[: most // 2]}\N{HORIZONTAL ELLIPSIS}{name[1 - most // 2 :]}"
    )


def _base64(text: str) -> str:
    return b64encode(text.encode()).decode()


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"as": format, "shortened": _shortened, "base64": _base64}
    templates.globals["svg"] = svg
    return templates


def render(template: str, **shown: Any) -> str:
    return _templates().get_template(f"{template}.html").render(version=__version__, **shown)


def svg(plot: Plot, caption: str) -> str:
    """As a file of its own."""
    return render("plot", chart=plot, caption=caption, alone=True).lstrip() + "\n"
