"""Opens files, gzipped or not, and turns the faults of reading into input errors."""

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
from scorer.core.progress import report_progress

Stream: TypeAlias = "io.BufferedReader[Any]"
Watch = Callable[[bytes], None]

MAX_LINE = 2**26  # characters


class _Watched(io.RawIOBase):
    """A file that shows its bytes to `watch` as they pass, and reports how far it is."""

    def __init__(self, file: io.FileIO, watch: Watch | None) -> None:
        self.file, self.watch = file, watch
        self.size, self.done = os.fstat(file.fileno()).st_size >> 20, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.file.readinto(buffer) or 0
        if self.watch:
            self.watch(buffer[:count])
        before, self.done = self.done, self.done + count
        if before >> 20 < self.done >> 20 <= self.size:
            report_progress("Megabytes read", self.done >> 20, self.size)
        return count


@contextmanager
def open_bytes(path: Path, watch: Watch | None = None) -> Iterator[Stream]:
    """`watch` sees every byte as it is stored, even those that the reader leaves."""
    try:
        piped = str(path) == "-"
        with io.FileIO(sys.stdin.fileno() if piped else path, closefd=not piped) as file:
            with io.BufferedReader(_Watched(file, watch), 2**16) as stream:
                if stream.peek(2).startswith(b"\x1f\x8b"):
                    with io.BufferedReader(gzip.GzipFile(fileobj=stream), 2**16) as inflated:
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
    except UnicodeError:
        raise InputError(
            "not_text", "this is not UTF-8 or UTF-16 text; save it as CSV or TSV in UTF-8"
        ) from None


def numbered_lines(stream: Stream) -> Iterator[tuple[int, str]]:
    """The lines, counted from 1, without their ends."""
    with io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4))) as text:
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise InputError(
                    "too_large", f"line {number} has over {MAX_LINE} characters; split the table"
                )
            if "\0" in line:
                raise InputError(
                    "damaged_file", f"line {number} holds binary data; give a TSV or CSV table"
                )
            yield number, line.rstrip("\n")
