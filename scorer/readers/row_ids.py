"""Whose row is whose, where pandas may have numbered the rows, the samples, or both.

Such numbers look like IDs, and a wrong reading gives each patient another's facts. So rows go by
ID where both sides have IDs, by position where one has none, and a doubtful case is refused.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from scorer.core.errors import Message, UsageError
from scorer.core.samples import Samples
from scorer.readers.sample_sheet import sample_key
from scorer.readers.tables.headings import is_id_heading

_ZERO = sample_key("0")


class Column(NamedTuple):
    position: int
    heading: str
    values: Any


class RowIds(NamedTuple):
    ids: list[str]  # one a row
    numbered: bool = False  # whether they may be mere row numbers, which the join is wary of


def of_frame(index: Any, columns: Sequence[Column], samples: Samples | None) -> RowIds:
    """From a pandas index, or from one of the `columns` that are not read as facts."""
    rows = _texts(index)
    made_up = index.name is None and index.dtype.kind in "iu"
    column = id_column(rows, columns, samples) if made_up else None
    if samples is None:
        return RowIds(rows, made_up) if column is None else RowIds(column)
    if samples.named_by == "position":
        # A matrix that was cut from this frame has its order. One that was not counts 1, 2, 3.
        stated = rows if column is None else column
        if _keys(stated) == _keys(samples.names) and stated != list(samples.names):
            raise _doubt("its rows are numbered like the samples, but in another order")
        return by_position(len(rows), samples)
    if column is not None or not made_up:
        return as_given(rows if column is None else column, samples)
    names, keys = _keys(samples.names), _keys(rows)
    # Rows and samples that pandas numbered together stay aligned, however either was shuffled.
    if names <= keys and (samples.named_by == "index" or _ZERO in names):
        return RowIds(rows)
    if rows == _texts(range(len(samples.names))):
        return by_position(len(rows), samples)
    return RowIds(rows if keys <= names else as_given(rows, samples).ids, numbered=True)


def id_column(
    rows: list[str], columns: Sequence[Column], samples: Samples | None
) -> list[str] | None:
    """The column that holds the IDs, if any, of a table whose `rows` have only numbers."""
    names = _keys(samples.names) if samples and samples.named_by != "position" else set()
    counted = "0" in rows
    claims = []
    for at, heading, values in columns:
        cells = _texts(values)
        keys = _keys(cells)
        if not all(map(str.isdigit, keys & names - {_ZERO})):
            return cells
        # As in a file, the first column needs no such heading, but it must look like IDs.
        measured = any(isinstance(value, float) and value % 1 > 0 for value in values)
        leads = at == 0 and (counted or keys & names) and not measured
        if (is_id_heading(heading) or leads) and 2 * len(keys) >= len(cells):
            claims.append((is_id_heading(heading), cells, keys))
    headed = [(cells, keys) for stated, cells, keys in claims if stated]
    if names and names <= _keys(rows) and (_ZERO in names or not counted):
        # The numbers are the samples' own.
        for cells, keys in headed:
            if counted and names <= keys:
                return cells
            if keys & names and cells != rows:
                raise _doubt("both its index and a column could hold the samples' IDs")
        return None
    if samples is None and not counted and headed and all(map(str.isdigit, headed[0][0])):
        raise _doubt("both its index and a column could hold the samples' IDs")
    if samples and samples.named_by == "position":
        return headed[0][0] if headed else None
    return claims[0][1] if claims else None


def as_given(given: Iterable[object], samples: Samples | None) -> RowIds:
    """Samples that are only numbered take IDs only if those count in the same way."""
    ids = _texts(given)
    if samples is None:
        return RowIds(ids)
    names, keys = _keys(samples.names), _keys(ids)
    if samples.named_by == "position":
        if keys == _keys(_texts(range(len(names)))):
            return RowIds([name and samples.names[int(name)] for name in ids])
        if keys != names:
            raise _doubt("its rows have IDs, and the samples do not")
    elif _ZERO in names - keys and keys & names and all(map(str.isdigit, samples.names)):
        raise _doubt("the samples are numbered from 0, and its rows are not")
    return RowIds(ids)


def by_position(count: int, samples: Samples | None) -> RowIds:
    if samples is None:
        raise UsageError("unmatched_labels", "files have no order; give each value a sample's ID")
    if count != len(samples.names):
        raise _doubt(f"there are {count} rows for {len(samples.names)} samples")
    return RowIds(_texts(samples.names))


def _doubt(cause: str) -> UsageError:
    detail = "{cause}; give both sides the samples' IDs, in a named index or with {samples}"
    return UsageError("unmatched_labels", Message(detail, cause=cause))


def _texts(ids: Iterable[object]) -> list[str]:
    return [str(name).strip() for name in ids]


def _keys(ids: Iterable[str]) -> set[str]:
    return set(map(sample_key, filter(None, ids)))
