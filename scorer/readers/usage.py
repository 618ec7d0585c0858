"""Checks the options that a user states, and names the file at fault."""

from collections.abc import Iterator
from contextlib import contextmanager

from scorer.core.errors import Message, SigError, UsageError
from scorer.core.scales import SCALES, Scale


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
