"""Checks the options that a user states, and names the file at fault."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from scorer.core.errors import ERROR, InputError, Message, SigError, UsageError
from scorer.core.scales import SCALES, Scale

if TYPE_CHECKING:
    from scorer.core.trace import InputTrace


@contextmanager
def blame(file: object) -> Iterator[None]:
    """Attach the file's name to errors, so that the code that raises them need not know it."""
    try:
        yield
    except SigError as error:
        error.file = error.file or str(file)
        raise


def refuse_unused(where: str | Message, **options: object) -> None:
    """An option that would change nothing shows that the user expects what will not happen."""
    for name, value in options.items():
        if value is not None and value is not False:
            option = Message(f"{{{name}}}")
            raise UsageError(
                "unused_option",
                Message("{option} has no effect {where}; omit it", option=option, where=where),
            )


def scale_named(name: str | None) -> Scale | None:
    """The scale that a user declared, if any."""
    if name is not None and name not in SCALES:
        raise UsageError("unknown_scale", f"the scale {name!r} is none of {', '.join(SCALES)}")
    return None if name is None else SCALES[name]


def require_no_error(trace: "InputTrace") -> None:
    """For work that gives no row a sample, and so cannot go on past an error."""
    for row, (code, detail, status) in trace.reasons.items():
        if status == ERROR:
            name = trace.samples.names[row]
            raise InputError(code, Message("sample {name}: {cause}", name=name, cause=detail))
