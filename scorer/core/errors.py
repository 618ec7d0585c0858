"""The one family of errors, and the one table of exit codes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import NamedTuple


class Exit(IntEnum):
    DONE = 0
    OUTPUT = 1
    USAGE = 2
    SIGNATURE = 3
    INPUT = 4
    NO_CALL = 5
    # As a shell reports SIGINT and SIGPIPE.
    INTERRUPTED = 130
    CLOSED_PIPE = 141


class SigError(Exception):
    """A fault that the user can mend. `code` is stable; the message gives cause and remedy."""

    exit_code: Exit

    def __init__(self, code: str, message: str, file: str | None = None) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.file = file

    def __str__(self) -> str:
        return f"{self.file}: {self.message}" if self.file else self.message


class UsageError(SigError, ValueError):
    """Options that are missing, or that do not fit together."""

    exit_code = Exit.USAGE


class Finding(NamedTuple):
    code: str
    location: str  # a path in the file, and on into its manifest
    message: str


class SignatureError(SigError):
    """A signature that breaks the format."""

    exit_code = Exit.SIGNATURE

    def __init__(self, code: str, message: str, file: str | None = None) -> None:
        super().__init__(code, message, file)
        self.findings = [Finding(code, "", message)]


class InputError(SigError, ValueError):
    """Data or labels that cannot be used."""

    exit_code = Exit.INPUT


class OutputError(SigError):
    """A result that could not be saved."""

    exit_code = Exit.OUTPUT


@contextmanager
def blame(file: object) -> Iterator[None]:
    """Attach the file's name to errors, so that the code that raises them need not know it."""
    try:
        yield
    except SigError as error:
        error.file = error.file or str(file)
        raise


def some(names: Sequence[str], most: int = 5) -> str:
    """List the first few names for a message."""
    shown = ", ".join(
        name if len(name) <= 60 else f"{name[:20]}...{name[-37:]}" for name in names[:most]
    )
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def printable(text: str) -> str:
    """Spell out the characters that could drive a terminal, or hide in a page."""
    if text.isprintable():
        return text
    return "".join(
        letter if letter.isprintable() or letter == "\xa0" else ascii(letter)[1:-1]
        for letter in text
    )
