"""Opens files, gzipped or not, and turns the faults of reading into input errors."""

import codecs
import gzip
import io
import json
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from scorer.core.errors import InputError
from scorer.runtime.progress import report_progress

Stream: TypeAlias = "io.BufferedReader[Any]"
Watch = Callable[[bytes], None]

MAX_LINE = 2**26  # characters
MAX_LINES = 5 * 10**7
MAX_EXPANSION = 400  # a sparse table of single cells comes to about 100

# Excel saves a CSV as Windows-1252, whose letters are never valid UTF-8 by themselves.
_WINDOWS = "scorer.windows-1252"


def _as_windows(fault: Any) -> tuple[str, int]:
    return fault.object[fault.start : fault.end].decode("cp1252", "replace"), fault.end


codecs.register_error(_WINDOWS, _as_windows)


class _Watched(io.RawIOBase):
    """A file that shows its bytes to `watch` as they pass, and reports how far it is."""

    def __init__(self, file: Any, size: int, watch: Watch | None, sheet: str | None) -> None:
        self.file, self.watch, self.sheet = file, watch, sheet
        self.size, self.done = size >> 20, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self.file.readinto(buffer) or 0
        if self.watch:
            self.watch(buffer[:count])
        before, self.done = self.done, self.done + count
        if before >> 20 < self.done >> 20 <= self.size:
            report_progress("Megabytes read", self.done >> 20, self.size)
        return count


class _Inflated(gzip.GzipFile):
    """Refuses what expands as no measurements do."""

    def __init__(self, stream: Stream, stored: _Watched) -> None:
        super().__init__(fileobj=stream)
        self.stored, self.done = stored, 0

    def readinto(self, buffer: Any) -> int:
        self.done += (count := super().readinto(buffer))
        if self.done > MAX_EXPANSION * (self.stored.done + 2**16):
            raise InputError(
                "too_large",
                f"it unpacks to over {MAX_EXPANSION} times its size; check what it holds",
            )
        return count


@contextmanager
def open_bytes(path: Path, watch: Watch | None = None) -> Iterator[Stream]:
    """`watch` sees every byte as it is stored, even those that the reader leaves.

    A path may go on into an archive, or name a workbook's sheet, which `sheet_of` then gives.
    """
    in_book = (
        path.parent.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods") and path.parent.is_file()
    )
    try:
        with _stored(path.parent if in_book else path) as (file, size):
            stored = _Watched(file, size, watch, path.name if in_book else None)
            with io.BufferedReader(stored, 2**16) as stream:
                if stream.peek(2).startswith(b"\x1f\x8b"):
                    with io.BufferedReader(_Inflated(stream, stored), 2**16) as inflated:
                        yield inflated
                else:
                    yield stream
            while watch and (rest := file.read(2**20)):
                watch(rest)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(
            "damaged_file", "the gzip data is cut short or damaged; copy the file again"
        ) from None
    except IsADirectoryError:
        raise InputError("no_data", "the folder holds no files; check the path") from None
    except OSError as error:
        raise InputError("unreadable", f"{error.strerror}; check the path") from None


def sheet_of(stream: Stream) -> str | None:
    return stream.raw.sheet if isinstance(stream.raw, _Watched) else None


@contextmanager
def _stored(path: Path) -> Iterator[tuple[Any, int]]:
    """The open file, standard input or member of an archive, and its size."""
    piped = str(path) == "-"
    try:
        file = io.FileIO(sys.stdin.fileno() if piped else path, closefd=not piped)
    except (NotADirectoryError, FileNotFoundError):
        if not (archive := next(filter(Path.is_file, path.parents), None)):
            raise
    else:
        with file:
            yield file, os.fstat(file.fileno()).st_size
        return
    from scorer.readers.archives import open_member

    with open_member(archive, path.relative_to(archive).as_posix()) as member:
        yield member, 0


def numbered_lines(stream: Stream) -> Iterator[tuple[int, str]]:
    """The lines, counted from 1, without their ends."""
    with io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)), _WINDOWS) as text:
        text._CHUNK_SIZE = 2**16  # type: ignore[attr-defined]  # or else each 8 kB is a system call
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
            if number > MAX_LINES:
                raise InputError("too_large", f"there are over {MAX_LINES} lines; split the table")
            if len(line) == MAX_LINE:
                raise InputError(
                    "too_large", f"line {number} has over {MAX_LINE} characters; split the table"
                )
            if "\0" in line:
                raise InputError(
                    "damaged_file", f"line {number} holds binary data; give a TSV or CSV table"
                )
            yield number, line.rstrip("\n")
