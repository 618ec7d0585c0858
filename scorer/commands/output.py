"""Prints data so that text from a file stays text, in a terminal and in a spreadsheet."""

import csv
import io
import json
import math
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from scorer.core.errors import OutputError
from scorer.runtime.files import saving
from scorer.runtime.text import printable

# A signed number or a lone sign, as in the class labels -1 and +, is no formula.
_FORMULA = re.compile(r"\s*([=@]|[-+](?![\d.]*$))")


@contextmanager
def destination(output: Path | None) -> Iterator[TextIO]:
    """The file, written whole or not at all, or else stdout."""
    if output is not None:
        with saving(output) as stream:
            text = io.TextIOWrapper(stream, "utf-8", newline="")
            yield text
            text.detach()
        return
    if sys.stdout is None:
        raise OutputError("not_written", "it is closed; send it to a file or a pipe", "stdout")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        yield sys.stdout
        sys.stdout.flush()
    except OSError as error:
        # Python would try the unwritten rest again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise OutputError("not_written", f"{error.strerror}; free some space", "stdout") from None


def write_text(output: Path | None, text: str) -> None:
    with destination(output) as stream:
        stream.write(text)


def write_tsv(
    stream: TextIO, rows: Iterable[Iterable[object]], empty: str = "", style: str = "tsv"
) -> None:
    def cell(value: object) -> object:
        if isinstance(value, str):
            return ("'" if _FORMULA.match(value) else "") + printable(value)
        return empty if value is None or (isinstance(value, float) and math.isnan(value)) else value

    csv.writer(stream, delimiter="," if style == "csv" else "\t", lineterminator="\n").writerows(
        map(cell, row) for row in rows
    )


def write_table(stream: TextIO, rows: Sequence[Sequence[object]]) -> None:
    """For people: aligned, with numbers rounded. The first row is the header."""
    columns = []
    for column in zip(*rows, strict=True):
        numeric = any(isinstance(cell, float) for cell in column)
        texts = [
            f"{cell:.3f}" if isinstance(cell, float) else printable(str(cell or ""))
            for cell in column
        ]
        width = max(map(len, texts))
        columns.append([text.rjust(width) if numeric else text.ljust(width) for text in texts])
    stream.writelines("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def style_for(output: Path | None, *endings: str) -> str:
    """The default format: that of the file's ending if it is one of these, or by where it goes."""
    if output is None:
        return "table" if sys.stdout and sys.stdout.isatty() else "tsv"
    return ending if (ending := output.suffix.lower()[1:]) in endings else "tsv"


def write_json_list(stream: TextIO, items: Iterable[object]) -> None:
    """An item a line, each as soon as it comes."""
    stream.write("[")
    for at, item in enumerate(items):
        stream.write(f"{',' if at else ''}\n{json.dumps(item, allow_nan=False)}")
    stream.write("\n]\n")


def write_json(stream: TextIO, value: object) -> None:
    stream.write(json.dumps(value, indent=2, allow_nan=False) + "\n")


def summary_lines(summary: Mapping[str, str]) -> list[str]:
    return [f"{title:<13} {text}" for title, text in summary.items()]


def write_lines(stream: TextIO, lines: Iterable[str]) -> None:
    stream.writelines(printable(line) + "\n" for line in lines)
