"""The one place where a file, a DataFrame, a mapping or a list becomes a `SampleSheet`."""

import math
import os
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from scorer.core.errors import InputError, Message, UsageError, blame, refuse_unused
from scorer.core.identifiers import loose
from scorer.core.samples import Samples
from scorer.readers.sample_sheet import Cell, SampleSheet, find_column, sample_key
from scorer.readers.streams import open_bytes
from scorer.readers.tables.delimited import is_id_heading, open_lines, table_lines

MAX_ROWS = 10**7


def as_sheet(
    given: Any,
    name: str,
    headings: Sequence[str],
    *,
    id_column: str | None = None,
    samples: Samples | None = None,
) -> SampleSheet:
    """`headings` are the columns that will be read. A source with just one takes the first.

    `name` is what to call a source that is no file. `samples` are those in memory, if they are:
    only they have an order, by which rows without IDs can be theirs.
    """
    if isinstance(given, SampleSheet):
        return given
    if isinstance(given, str | os.PathLike):
        with blame(os.fspath(given)):
            return _of_file(given, headings[0], id_column, samples)
    with blame(name):
        if hasattr(given, "columns"):
            return _of_frame(given, name, headings, id_column, samples)
        refuse_unused("where there is no table", id_column=id_column)
        if isinstance(given, dict) and given and all(map(_is_column, given.values())):
            parts = [_of_column(one, name, str(key), samples) for key, one in given.items()]
            return SampleSheet(
                name,
                _distinct(one for part in parts for one in part.ids),
                list(map(str, given)),
                lambda at: parts[at].cells(0),
                row_numbers=any(part.row_numbers for part in parts),
            )
        return _of_column(given, name, headings[0], samples)


def is_table(given: Any) -> bool:
    """Whether it has columns to choose from."""
    return isinstance(given, str | os.PathLike) or hasattr(given, "columns")


def _of_file(
    path: str | os.PathLike[str], heading: str, id_column: str | None, samples: Samples | None
) -> SampleSheet:
    with open_bytes(Path(path)) as stream:
        table = open_lines(table_lines(stream), loose(heading))
        lines = list(islice(table.rows, MAX_ROWS + 1))
    if len(lines) > MAX_ROWS:
        raise InputError("too_large", f"there are over {MAX_ROWS} rows; keep the cohort's")
    id_at = 0 if id_column is None else find_column(table.header, id_column)
    ids = _given_ids([table.cells(*line)[id_at] for line in lines], samples)

    def cells(at: int) -> Iterable[Cell]:
        if at == id_at:
            detail = "{heading} is also the ID column; use {id_column}"
            raise UsageError("no_sample_id", Message(detail, heading=table.header[at]))
        rows = zip(lines, ids, strict=True)
        return [Cell(line[0], name, table.cells(*line)[at].strip()) for line, name in rows]

    return SampleSheet(os.fspath(path), _distinct(ids), table.header, cells, table.saved_with)


def _of_frame(
    frame: Any, name: str, wanted: Sequence[str], id_column: str | None, samples: Samples | None
) -> SampleSheet:
    headings, index = list(map(str, frame.columns)), frame.index
    if id_column is None and headings and _leads_with_ids(frame, wanted, samples):
        index = frame.iloc[:, 0]
    elif id_column is not None:
        index = frame.iloc[:, find_column(headings, id_column)]
    ids, row_numbers = _pandas_ids(index, samples)
    return SampleSheet(
        name, _distinct(ids), headings, lambda at: _cells(ids, frame.iloc[:, at]), None, row_numbers
    )


def _leads_with_ids(frame: Any, wanted: Sequence[str], samples: Samples | None) -> bool:
    """Whether the first column holds the IDs, as in a file, since the index only counts rows."""
    first = str(frame.columns[0])
    if loose(first) in map(loose, wanted) or not _is_made_up(frame.index):
        return False
    if is_id_heading(first):
        return True
    # Numbers under another heading may be anything, so an index that the samples share wins.
    shared = samples is not None and samples.named_by == "index" and _all_in(samples, frame.index)
    return type(frame.index).__name__ == "RangeIndex" and not (shared and _from_zero(samples))


def _of_column(values: Any, name: str, heading: str, samples: Samples | None) -> SampleSheet:
    row_numbers = False
    if hasattr(values, "to_frame") and hasattr(values, "index"):
        ids, row_numbers = _pandas_ids(values.index, samples)
    elif hasattr(values, "items"):
        ids, values = _given_ids(values.keys(), samples), list(values.values())
    else:
        values = np.ravel(np.array(values, dtype=object))
        ids = _by_position(len(values), samples)
    return SampleSheet(
        name, _distinct(ids), [heading], lambda _: _cells(ids, values), None, row_numbers
    )


def _pandas_ids(index: Any, samples: Samples | None) -> tuple[list[str], bool]:
    """The rows' IDs, and whether they are mere row numbers that the join must be wary of."""
    if samples is not None and samples.named_by == "position":
        return _by_position(len(index), samples), False
    if not (_is_made_up(index) and 0 in index):
        return _given_ids(index, samples), False
    if samples is None:
        return _texts(index), True
    # Rows and samples that pandas numbered together stay aligned, however either was shuffled.
    if (samples.named_by == "index" or _from_zero(samples)) and _all_in(samples, index):
        return _texts(index), False
    if list(index) == list(range(len(index))) and len(index) == len(samples.names):
        return _by_position(len(index), samples), False
    return _texts(index), True


def _given_ids(given: Iterable[object], samples: Samples | None) -> list[str]:
    """Samples that are only numbered take IDs only if those count in the same way."""
    ids = _texts(given)
    if samples is None or samples.named_by == "id":
        return ids
    names, keys = samples.names, set(map(sample_key, filter(None, ids)))
    from_zero, from_one = ({sample_key(str(at + n)) for at in range(len(names))} for n in (0, 1))
    if samples.named_by == "position" and keys == from_zero:
        return [name and names[int(name)] for name in ids]
    if samples.named_by == "position":
        doubtful = keys != from_one
    else:
        doubtful = keys == from_one and set(map(sample_key, names)) == from_zero
    if doubtful:
        detail = Message("its rows have IDs, and the samples do not; name them with {samples}")
        raise UsageError("unmatched_labels", detail)
    return ids


def _by_position(count: int, samples: Samples | None) -> list[str]:
    if samples is None:
        raise UsageError("unmatched_labels", "files have no order; give each value a sample's ID")
    if count != len(samples.names):
        raise UsageError(
            "unmatched_labels",
            f"there are {count} rows for {len(samples.names)} samples; give one a sample, or give "
            "both the samples' IDs",
        )
    return _texts(samples.names)


def _is_made_up(index: Any) -> bool:
    return index.name is None and index.dtype.kind in "iu"


def _from_zero(samples: Samples | None) -> bool:
    return samples is not None and sample_key("0") in map(sample_key, samples.names)


def _all_in(samples: Samples, index: Any) -> bool:
    return set(map(sample_key, _texts(index))).issuperset(map(sample_key, samples.names))


def _is_column(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _texts(ids: Iterable[object]) -> list[str]:
    return [str(name).strip() for name in ids]


def _distinct(ids: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, ids)))


def _cells(ids: Sequence[str], values: Iterable[object]) -> list[Cell]:
    def text(value: object) -> str:
        missing = value is None or (isinstance(value, float) and math.isnan(value))
        return "" if missing else str(value).strip()

    return [
        Cell(at, name, text(one)) for at, (name, one) in enumerate(zip(ids, values, strict=True))
    ]
