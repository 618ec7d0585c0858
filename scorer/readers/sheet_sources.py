"""The one place where a file, a DataFrame, a mapping or a list becomes a `SampleSheet`."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from scorer.core.errors import InputError, Message, UsageError
from scorer.core.identifiers import loose
from scorer.core.samples import Samples
from scorer.readers import row_ids
from scorer.readers.label_formats import as_table
from scorer.readers.sample_sheet import Cell, SampleSheet, find_column, without_unit
from scorer.readers.streams import open_bytes
from scorer.readers.tables.delimited import Delimited, Line, is_workbook, open_lines, table_lines
from scorer.readers.tables.headings import is_id_heading
from scorer.readers.usage import blame, refuse_unused

MAX_ROWS = 10**7

Order = Callable[[], Sequence[str]]


def as_sheet(
    given: Any,
    name: str,
    headings: Sequence[str],
    *,
    id_column: str | None = None,
    samples: Samples | None = None,
    order: Order | None = None,
) -> SampleSheet:
    """`headings` are the columns that will be read. A source with just one takes the first.

    `name` is what to call a source that is no file. `samples` are those in memory, if they are:
    only they have an order, by which rows without IDs can be theirs. A .cls file goes by `order`.
    """
    if isinstance(given, SampleSheet):
        return given
    if isinstance(given, str | os.PathLike):
        with blame(os.fspath(given)):
            return _of_file(given, headings, id_column, samples, order)
    with blame(name):
        if hasattr(given, "columns"):
            return _of_frame(given, name, headings, id_column, samples)
        refuse_unused("where there is no table", id_column=id_column)
        if hasattr(given, "items") and _is_one_row(given, headings, samples):
            given = {heading: [value] for heading, value in given.items()}
        if isinstance(given, dict) and given and all(map(_is_column, given.values())):
            return _of_columns(given, name, headings, samples)
        return _of_column(given, name, headings[0], samples)


def as_rows(given: Any, name: str) -> SampleSheet:
    """A file, a DataFrame or a mapping of lists, whose rows go by their numbers."""
    if isinstance(given, dict):
        lists = list(given.values())
        if len(set(map(len, lists))) != 1:
            raise UsageError("bad_sheet", "its lists differ in length; give one value a row", name)
        ids = list(map(str, range(1, len(lists[0]) + 1)))
        return SampleSheet(name, ids, list(map(str, given)), lambda at: _cells(ids, lists[at]))
    if not isinstance(given, str | os.PathLike):
        numbered = given.index.name is None and given.index.dtype.kind in "iu"
        frame = given if numbered else given.reset_index()
        ids, titles = list(map(str, range(1, len(frame) + 1))), list(map(str, frame.columns))
        return SampleSheet(name, ids, titles, lambda at: _cells(ids, frame.iloc[:, at]))
    with blame(source := os.fspath(given)):
        table, lines, exact = _table(given, "sample")
        rows = [(number, table.cells(number, text)) for number, text in lines]

    def cells(at: int) -> Iterable[Cell]:
        return [Cell(number, str(number), row[at].strip()) for number, row in rows]

    ids = [str(number) for number, _ in rows]
    return SampleSheet(source, ids, table.header, cells, table.saved_with, exact)


def _table(
    path: str | os.PathLike[str], title: str, order: Order | None = None
) -> tuple[Delimited, list[Line], bool]:
    """Also whether it is a workbook, whose sheet is the one that has the `title`."""
    with open_bytes(Path(path)) as stream:
        exact, key = is_workbook(stream), _key(title)
        given = table_lines(stream, None, lambda cell: _key(cell) == key)
        table = open_lines(as_table(given, title, order), loose(title))
        lines = list(islice(table.rows, MAX_ROWS + 1))
    if len(lines) > MAX_ROWS:
        raise InputError("too_large", f"there are over {MAX_ROWS} rows; keep the cohort's")
    return table, lines, exact


def is_table(given: Any) -> bool:
    """Whether it has columns to choose from."""
    return isinstance(given, str | os.PathLike) or hasattr(given, "columns")


def _of_file(
    path: str | os.PathLike[str],
    wanted: Sequence[str],
    id_column: str | None,
    samples: Samples | None,
    order: Order | None,
) -> SampleSheet:
    table, lines, exact = _table(path, wanted[0], order)
    id_at = 0 if id_column is None else find_column(table.header, id_column)
    headed = [at for at, heading in enumerate(table.header) if is_id_heading(heading)]
    if id_column is None and len(headed) == 1:
        # A first column of facts, or of a few values, holds no IDs.
        firsts = {table.cells(*line)[0] for line in lines}
        if _key(table.header[0]) in map(_key, wanted) or 2 * len(firsts) < len(lines):
            id_at = headed[0]
    if id_column is None and {"PATIENT_ID", "SAMPLE_ID"} <= set(table.header):
        id_at = table.header.index("SAMPLE_ID")  # cBioPortal's data goes by that
    ids = row_ids.as_given([table.cells(*line)[id_at] for line in lines], samples).ids
    # pandas saves its row numbers under no heading.
    numbered = not table.header[id_at].strip() and all(map(str.isdigit, ids))

    def cells(at: int) -> Iterable[Cell]:
        if at == id_at:
            detail = "{heading} is also the ID column; put the IDs first, or use {id_column}"
            raise UsageError("no_sample_id", Message(detail, heading=table.header[at]))
        rows = zip(lines, ids, strict=True)
        return [Cell(line[0], name, table.cells(*line)[at].strip()) for line, name in rows]

    source = os.fspath(path)
    return SampleSheet(
        source, _distinct(ids), table.header, cells, table.saved_with, exact, numbered
    )


def _of_frame(
    frame: Any, name: str, wanted: Sequence[str], id_column: str | None, samples: Samples | None
) -> SampleSheet:
    headings = list(map(str, frame.columns))
    if id_column is None:
        ids, numbered = row_ids.of_frame(frame.index, _others(frame, wanted), samples)
    else:
        ids, numbered = row_ids.as_given(frame.iloc[:, find_column(headings, id_column)], samples)
    return SampleSheet(
        name,
        _distinct(ids),
        headings,
        lambda at: _cells(ids, frame.iloc[:, at]),
        row_numbers=numbered,
    )


def _of_columns(
    columns: dict[Any, Any], name: str, wanted: Sequence[str], samples: Samples | None
) -> SampleSheet:
    """Each has IDs of its own, or they are lists of which one may hold the IDs."""
    if not any(hasattr(values, "items") for values in columns.values()):
        count = len(next(iter(columns.values())))
        if {len(values) for values in columns.values()} != {count}:
            raise UsageError("unmatched_labels", "the lists differ in length; give one value a row")
        rows = list(map(str, range(count)))
        if stated := row_ids.id_column(rows, _others(columns, wanted), samples):
            ids, lists = row_ids.as_given(stated, samples).ids, list(columns.values())
            headings = list(map(str, columns))
            return SampleSheet(name, _distinct(ids), headings, lambda at: _cells(ids, lists[at]))
    parts = [_of_column(values, name, str(key), samples) for key, values in columns.items()]
    return SampleSheet(
        name,
        _distinct(one for part in parts for one in part.ids),
        list(map(str, columns)),
        lambda at: parts[at].cells(0),
        row_numbers=any(part.row_numbers for part in parts),
    )


def _of_column(values: Any, name: str, heading: str, samples: Samples | None) -> SampleSheet:
    if hasattr(values, "to_frame") and hasattr(values, "index"):
        ids, numbered = row_ids.of_frame(values.index, (), samples)
    elif hasattr(values, "items"):
        (ids, numbered), values = row_ids.as_given(values.keys(), samples), list(values.values())
    else:
        values = np.ravel(np.array(values, dtype=object))
        ids, numbered = row_ids.by_position(len(values), samples)
    return SampleSheet(
        name, _distinct(ids), [heading], lambda _: _cells(ids, values), row_numbers=numbered
    )


def _others(table: Any, wanted: Sequence[str]) -> list[row_ids.Column]:
    read = set(map(_key, wanted))
    columns = (row_ids.Column(at, str(key), one) for at, (key, one) in enumerate(table.items()))
    return [column for column in columns if _key(column.heading) not in read]


def _is_one_row(given: Any, wanted: Sequence[str], samples: Samples | None) -> bool:
    """As {"age": 55} is, for one sample."""
    if samples is None or len(samples.names) != 1:
        return False
    scalars = {_key(str(key)) for key, value in given.items() if not _is_column(value)}
    return scalars.issuperset(map(_key, wanted))


def _key(heading: str) -> str:
    return loose(without_unit(heading))


def _is_column(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _distinct(ids: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, ids)))


def _cells(ids: Sequence[str], values: Iterable[object]) -> list[Cell]:
    def text(value: object) -> str:
        missing = value is None or (isinstance(value, float) and math.isnan(value))
        return "" if missing else str(value).strip()

    return [
        Cell(at, name, text(one)) for at, (name, one) in enumerate(zip(ids, values, strict=True))
    ]
