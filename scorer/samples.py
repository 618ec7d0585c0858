"""What readers give and signatures take: named samples with values by feature."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from scorer.arrays import Floats
from scorer.errors import InputError, UsageError, some
from scorer.memo import remember_last
from scorer.parallel import report

# Samples go through in blocks of about this many values, which stay in the processor's cache.
BLOCK_VALUES = 2**18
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


class Rows(Protocol):
    """Samples x features, which need not be in memory."""

    def __getitem__(self, samples: slice, /) -> Floats: ...


@dataclass(frozen=True)
class Samples:
    """Named samples with values by feature."""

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
    file: str | None = None
    digest: str | None = None  # the file's SHA-256, if that was asked for

    def part(self, start: int, stop: int, source: Rows | None = None) -> "Samples":
        """A run of the samples, in double precision. `source` has the values, if they do not."""
        values = (self.values if source is None else source)[start:stop]
        return replace(
            self,
            names=self.names[start:stop],
            values=np.asarray(values, np.float64),
            faults={at - start: self.faults[at] for at in range(start, stop) if at in self.faults},
            lanes=self.lanes[start:stop],
        )

    def blocks(self, source: Rows | None = None) -> Iterator["Samples"]:
        """At least one, so that even an empty table has its features checked."""
        count, size = len(self.names), max(1, BLOCK_VALUES // (len(self.features) or MAX_CELLS))
        if count <= size and source is None and self.values.dtype == np.float64:
            yield self
            return
        for start in range(0, max(count, 1), size):
            yield self.part(start, start + size, source)
            if count > size:
                report("Samples", min(start + size, count), count)


@dataclass(frozen=True)
class Request:
    """What the caller knows of a file. The IDs of either kind show which way round a table is."""

    features: Collection[str] = ()  # given these, a reader may leave out all others
    samples: Collection[str] = ()
    column: str | None = None
    scale: str | None = None
    values: bool = True  # if not, a reader may give just the IDs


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


@remember_last
def _as_texts(ids: list[object]) -> tuple[str, ...]:
    return tuple(map(str, ids))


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
    matrix = values.to_numpy() if hasattr(values, "to_numpy") else values
    # An array of numbers may be huge, so it is converted later, a block at a time.
    if type(matrix) not in (np.ndarray, np.memmap) or matrix.dtype.kind not in "fiu":
        try:
            matrix = np.where(values.isna(), np.nan, matrix) if hasattr(values, "isna") else matrix
            # A plain conversion would uncover the values under a mask.
            matrix = np.ma.filled(np.ma.asarray(matrix, dtype=np.float64), np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(
                "not_a_number", f"{error}; give numbers, and NaN for missing"
            ) from None
    matrix = matrix.reshape(1, -1) if matrix.ndim < 2 else matrix
    ids = _as_texts(features.tolist() if hasattr(features, "tolist") else list(features))
    names = list(map(str, range(1, len(matrix) + 1) if samples is None else samples))
    if matrix.shape != (len(names), len(ids)):
        raise InputError(
            "wrong_shape",
            f"the values have shape {matrix.shape}, for {len(names)} samples and {len(ids)} "
            "features; give a row a sample and a column a feature",
        )
    return Samples(names, ids, np.asarray(matrix))
