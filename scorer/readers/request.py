"""What a reader is told of a file, and the choice among its columns that follows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from scorer.core.errors import InputError, some


@dataclass(frozen=True)
class Request:
    """What the caller knows of a file. The IDs of either kind show which way round a table is."""

    features: Collection[str] = ()  # given these, a reader may leave out all others
    samples: Collection[str] = ()
    column: str | None = None
    scale: str | None = None
    values: bool = True  # if not, a reader may give just the IDs


def choose(options: Mapping[str, str | None], request: Request, what: str) -> str:
    """One of several value columns, given their scales: that asked for, or else of that scale."""
    if request.column in options:
        return str(request.column)
    fitting = [
        name
        for name, scale in options.items()
        if len(options) == 1 or scale == request.scale is not None
    ]
    if len(fitting) != 1 or request.column:
        asked = f", but not {request.column}" if request.column else ""
        raise InputError(
            "ambiguous_column",
            f"this {what} file offers {some(list(options), 9)}{asked}; choose with --column",
        )
    return fitting[0]
