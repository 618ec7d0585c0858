"""Opens files, gzipped or not, and turns the faults of reading into input errors."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from scorer.errors import InputError

Stream: TypeAlias = "io.BufferedReader[Any]"

MAX_LINE = 2**26  # characters


def _raw(path: Path) -> io.RawIOBase:
    return io.FileIO(sys.stdin.fileno(), closefd=False) if str(path) == "-" else io.FileIO(path)


@contextmanager
def open_bytes(path: Path) -> Iterator[Stream]:
    try:
        with io.BufferedReader(_raw(path), 2**16) as stream:
            if stream.peek(2).startswith(b"\x1f\x8b"):
                with io.BufferedReader(gzip.GzipFile(fileobj=stream), 2**16) as inflated:
                    yield inflated
            else:
                yield stream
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
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise InputError(
                    "too_large", f"line {number} has over {MAX_LINE} characters; split the table"
                )
            if "\0" in line:
                raise InputError(
                    "damaged_file", f"line {number} holds binary data; give a TSV or CSV table"
                )
            yield number, line.rstrip("\n")
