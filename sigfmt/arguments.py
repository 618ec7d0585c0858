"""What the public calls share in taking their arguments."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from scorer import InputError, SigError, Signature, load
from scorer.readers import FilePath

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


def takes(*groups: Any) -> Callable[[Callable[Arguments, Outcome]], Callable[Arguments, Outcome]]:
    """For a call whose `**options` are these typed groups. It refuses others, and documents these.

    Each group's docstring lists its own options, and takes the place of the line `**options`.
    """
    known = {name for group in groups for name in group.__annotations__}

    def decorate(call: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
        allowed = known | inspect.signature(call).parameters.keys() - {"options", "reading"}

        @wraps(call)
        def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Outcome:
            for name in keywords.keys() - allowed:
                raise TypeError(f"{call.__name__}() got an unexpected keyword argument {name!r}")
            return call(*arguments, **keywords)

        listed = "\n".join(inspect.getdoc(group) or "" for group in groups)
        checked.__doc__ = (inspect.getdoc(call) or "").replace("**options", listed)
        return checked

    return decorate


@contextmanager
def known_as(**keywords: str) -> Iterator[None]:
    """Errors name these options by other keywords, as a second table's scale is `paired_scale`."""
    try:
        yield
    except SigError as error:
        error.aliases |= keywords
        raise


def either_way(read: Callable[[Any], Outcome], first: Any, second: Any) -> Outcome:
    """For a second table, which may or may not be laid out as the options say of the main one."""
    try:
        return read(first)
    except InputError as error:
        if first == second:
            raise
        try:
            return read(second)
        except InputError:
            if error.code in ("unknown_column", "unknown_sheet", "unused_option"):
                raise
        raise error from None


def as_signature(given: Signature | FilePath) -> Signature:
    return given if isinstance(given, Signature) else load(given)
