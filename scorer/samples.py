"""What readers give and signatures take: named samples with values by feature."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from scorer.arrays import Floats
from scorer.errors import InputError, UsageError, some

MAX_VALUES = 10**9
MAX_CELLS = 2**24  # the largest chips have 7 million


class Reason(NamedTuple):
    """Why a sample has no call: a stable code, then what was observed and the limit."""

    code: str
    detail: str

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


class Chip(NamedTuple):
    type: str
    columns: int
    rows: int

    @property
    def cells(self) -> int:
        return self.columns * self.rows

    def __str__(self) -> str:
        return f"{self.type or 'an unnamed chip'} ({self.columns} x {self.rows})"


class Lane(NamedTuple):
    """The quality figures of an nCounter lane."""

    imaging: float  # the share of fields of view that were counted
    binding_density: float
    linearity: float | None  # of the positive controls, if they are a titration


@dataclass(frozen=True)
class Samples:
    names: Sequence[str]
    features: Sequence[str]
    values: Floats  # samples x features; NaN is missing
    # Samples that could not be read, by position. One bad cell does not void the others.
    faults: Mapping[int, Reason] = field(default_factory=dict)
    scale: str | None = None  # where the format implies one
    chip: Chip | None = None  # if set, the values are its cells, and there are no feature IDs
    lanes: Sequence[Lane] = ()  # none, or one a sample
    housekeeping: Sequence[str] = ()
    column: str | None = None  # which value column was read, where the file has several


@dataclass(frozen=True)
class Request:
    """What the caller knows of a file. The IDs of either kind show which way round a table is."""

    features: Collection[str] = ()  # given these, a reader may leave out all others
    samples: Collection[str] = ()
    column: str | None = None
    scale: str | None = None


def choose(options: Mapping[str, str | None], request: Request, what: str) -> str:
    """One of several value columns, given their scales: that asked for, or else of that scale."""
    if request.column in options:
        return str(request.column)
    fitting = [
        name
        for name, scale in options.items()
        if len(options) == 1 or scale == request.scale is not None
    ]
    if len(fitting) != 1 or request.column:
        asked = f", but not {request.column}" if request.column else ""
        raise InputError(
            "ambiguous_column",
            f"this {what} file offers {some(list(options), 9)}{asked}; choose with --column",
        )
    return fitting[0]


def as_samples(
    values: Any, features: Iterable[object] | None, samples: Iterable[object] | None
) -> Samples:
    """Wrap a samples x features matrix, one sample's vector, or a pandas DataFrame or Series."""
    if hasattr(values, "to_frame") and values.ndim == 1:
        values = values.to_frame().T
    if hasattr(values, "columns"):
        if features is not None:
            raise UsageError("features_twice", "a DataFrame names its features; omit features=")
        features = values.columns
        samples = getattr(values, "index", None) if samples is None else samples
    if features is None:
        raise UsageError("no_feature_ids", "features match by ID; pass features= or a DataFrame")
    try:
        # A plain conversion would uncover the values under a mask.
        matrix = np.atleast_2d(np.ma.filled(np.ma.asarray(values, dtype=np.float64), np.nan))
    except (TypeError, ValueError) as error:
        raise InputError("not_a_number", f"{error}; give numbers, and NaN for missing") from None
    ids = list(map(str, features))
    names = list(map(str, range(1, len(matrix) + 1) if samples is None else samples))
    if matrix.shape != (len(names), len(ids)):
        raise InputError(
            "wrong_shape",
            f"the values have shape {matrix.shape}, for {len(names)} samples and {len(ids)} "
            "features; give a row a sample and a column a feature",
        )
    return Samples(names, ids, np.asarray(matrix))
