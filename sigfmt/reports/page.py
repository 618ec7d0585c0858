"""Fills templates. Whatever goes into one is escaped, so that text from a file stays text."""

from functools import cache
from typing import TYPE_CHECKING, Any

from scorer import __version__
from scorer.runtime import printable

if TYPE_CHECKING:
    from jinja2 import Environment


def _visible(value: object) -> object:
    # Control characters could hide or reorder a sample's name.
    return printable(value) if type(value) is str else value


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
    templates.filters["as"] = format
    return templates


def render(template: str, **shown: Any) -> str:
    return _templates().get_template(f"{template}.html").render(version=__version__, **shown)
