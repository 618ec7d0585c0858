"""Writes a file whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from scorer.core.errors import OutputError, UsageError


def require_folder(path: Path) -> None:
    """Refuse before long work what `saving` would refuse after it."""
    if not Path(os.path.realpath(path)).parent.is_dir():
        raise OutputError("not_written", "its folder does not exist; create it", str(path))


def require_no_input(output: Path, inputs: Iterable[Path]) -> None:
    """An input is a file, a folder of files, or "-" for what standard input reads."""
    for one in inputs:
        # A sheet or a member lies in the file that its path leads through.
        given = (
            Path("/dev/stdin") if str(one) == "-" else next(filter(Path.is_file, one.parents), one)
        )
        if given.exists() and any(map(given.samefile, (output, output.resolve().parent))):
            cause = "this is an input, or lies among them; choose another name"
            raise UsageError("would_overwrite", cause, str(output))


def open_descriptor(path: Path) -> int | None:
    """The descriptor by which the shell has this file open for us, as with /dev/stdout."""
    named = [int(path.name)] if path.parent.name == "fd" and path.name.isdecimal() else []
    for descriptor in (*named, 1, 2):
        with suppress(OSError, OverflowError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def saving(path: Path) -> Iterator[BinaryIO]:
    """Write under a temporary name, which becomes `path` once every byte is on the disk."""
    try:
        descriptor = open_descriptor(path)
        if descriptor is not None or (path.exists() and not path.is_file()):
            # A device or a pipe must be written to, not replaced; and a log is not begun anew.
            with (
                path.open("wb")
                if descriptor is None
                else os.fdopen(os.dup(descriptor), "wb") as stream
            ):
                yield stream
            return
        target = Path(os.path.realpath(path))
        temporary = target.with_name(f".{os.urandom(8).hex()}.part")
        try:
            with temporary.open("xb") as stream:
                if target.exists():
                    # Results name patients, so a private file stays private.
                    temporary.chmod(target.stat().st_mode)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except BrokenPipeError:
        raise  # the reader has left, which is no fault of this file
    except OSError as error:
        raise OutputError(
            "not_written", f"{error.strerror}; check the folder and its free space", str(path)
        ) from None
