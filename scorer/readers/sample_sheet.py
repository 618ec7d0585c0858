"""Reads one label a sample, from a table or from Python."""

import math
import os
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from scorer.core.errors import InputError, UsageError, blame, some
from scorer.core.identifiers import loose, match
from scorer.readers.names import RAW_ENDING, sample_name
from scorer.readers.streams import open_bytes
from scorer.readers.tables.delimited import Delimited, open_lines, table_lines
from scorer.readers.tables.numbers import NumberReader, is_missing, is_number

MAX_ROWS = 10**7


class LabelFile:
    """A file's lines, read once for all its columns, since it may be a pipe."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        with blame(self.path), open_bytes(Path(path)) as stream:
            self.lines = list(islice(table_lines(stream), MAX_ROWS + 1))
            if len(self.lines) > MAX_ROWS:
                raise InputError("too_large", f"there are over {MAX_ROWS} rows; keep the cohort's")

    def table(self, column: str) -> Delimited:
        """The header is the line that names `column`."""
        return open_lines(iter(self.lines), loose(column))


def opened(labels: Any) -> Any:
    """Labels in any form, ready to have several columns read."""
    return LabelFile(labels) if isinstance(labels, str | os.PathLike) else labels


def read_labels(
    labels: Any, target: str | None, id_column: str | None, names: Sequence[str] | None
) -> dict[str, str]:
    """Each labelled sample's label as text.

    `labels` is a file, a DataFrame, a mapping or Series by sample, or a list in order of `names`.
    """
    if isinstance(labels := opened(labels), LabelFile):
        if target is None:
            raise UsageError("no_target", "name the column of the labels with target=")
        with blame(labels.path):
            return _by_sample(_read_file(labels.table(target), target, id_column))
    if hasattr(labels, "columns"):
        header = headings(labels, target)
        if (
            id_column is None
            and type(labels.index).__name__ == "RangeIndex"
            and header[0] != target
        ):
            id_column = header[0]  # as in a file
        ids = labels.index if id_column is None else labels.iloc[:, find_column(header, id_column)]
        pairs = zip(ids, labels.iloc[:, find_column(header, str(target))], strict=True)
    elif hasattr(labels, "items"):
        pairs = labels.items()
    elif names is not None and np.size(labels) == len(names):
        pairs = zip(names, np.ravel(np.array(labels, dtype=object)), strict=True)
    else:
        raise UsageError("unmatched_labels", "give one label a sample, or a mapping by sample ID")
    return _by_sample((str(name), _text(label)) for name, label in pairs)


def headings(labels: Any, target: str | None) -> list[str]:
    """The columns of a table of labels, which has `target` among them."""
    if isinstance(labels, LabelFile):
        return labels.table(target or "").header
    return list(map(str, getattr(labels, "columns", ())))


def _read_file(table: Delimited, target: str, id_column: str | None) -> list[tuple[str, str]]:
    label_at = find_column(table.header, target)
    id_at = 0 if id_column is None else find_column(table.header, id_column)
    if id_at == label_at:
        raise UsageError("no_sample_id", f"{target} is also the ID column; use --id-column")
    cells = ((number, table.cells(number, line)) for number, line in table.rows)
    rows = [(number, own[id_at], own[label_at].strip()) for number, own in cells]
    if not all(is_number(label) for _, _, label in rows if not is_missing(label)):
        return [(name, label) for _, name, label in rows]
    numbers = NumberReader(table.saved_with)
    for number, _, label in rows:
        numbers.observe(number, label)
    numbers.finish()
    return [(name, label.replace(",", ".")) for _, name, label in rows]


def sample_key(name: str) -> str:
    """What spellings of one sample's ID share. A spreadsheet drops leading zeros."""
    name = loose(name)
    return name.lstrip("0") if name.isdigit() else name


def listed_key(name: str) -> str:
    """A table of labels may name a raw file with its folder and extensions. 1234/21 is no path."""
    bare = sample_name(name)
    return sample_key(bare if RAW_ENDING.search(name) or not bare.isdigit() else name)


def label_key(label: str) -> tuple[float, str]:
    """What labels of one class share, whatever their case or their way of writing a number."""
    number = is_number(label) and "," not in label
    return (float(label), "") if number else (math.inf, loose(label))


def find_column(header: Sequence[str], name: str) -> int:
    (found,) = match([name], header)
    if len(found) != 1:
        how_many = "more than one" if found else "no"
        raise InputError(
            "unknown_column", f"there is {how_many} column {name!r}; choose from {some(header, 12)}"
        )
    return found[0]


def _text(label: object) -> str:
    return "" if label is None or (isinstance(label, float) and math.isnan(label)) else str(label)


def _by_sample(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for name, label in pairs:
        if name.strip() and not is_missing(label):
            first = labels.setdefault(name.strip(), label.strip())
            if loose(first) != loose(label):
                raise InputError(
                    "conflicting_labels", f"{name} is both {first!r} and {label!r}; keep one"
                )
    if not labels:
        raise InputError("no_labels", "no sample has a label; check the target column")
    return labels
