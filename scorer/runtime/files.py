"""Writes a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from scorer.core.errors import OutputError


def require_folder(path: Path) -> None:
    """Refuse before long work what `saving` would refuse after it."""
    if not path.resolve().parent.is_dir():
        raise OutputError("not_written", "its folder does not exist; create it", str(path))


@contextmanager
def saving(path: Path) -> Iterator[BinaryIO]:
    """Write under a temporary name, which becomes `path` once every byte is on the disk."""
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe must be written to, not replaced.
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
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
