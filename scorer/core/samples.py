"""What readers give and signatures take: named samples with values by feature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from scorer.core.arrays import Floats
from scorer.core.errors import Reason
from scorer.core.scales import Scale

MAX_CELLS = 2**24  # the largest chips have 7 million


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
    """The QC figures of an nCounter lane. One that does not apply to its assay is None."""

    imaging: float  # the fraction of fields of view that were counted
    binding_density: float
    linearity: float | None  # of the positive controls
    detection: float | None = None  # how many of the negatives' deviations POS_E is above them
    over_background: float | None = None  # the RNA probes' root mean square, over the negatives
    housekeeping: float | None = None  # the geometric mean of those probes
    codeset: str | None = None
    sprint: bool = False  # whether a SPRINT counted it


class Matrix(Protocol):
    """Samples x features, which may be sparse or on disk."""

    def __getitem__(self, samples: slice, /) -> NDArray[Any]: ...


@dataclass(frozen=True)
class Samples:
    """Samples with their `names`, the IDs of their `features`, and their `values`."""

    names: Sequence[str]
    features: Sequence[str]
    matrix: Matrix
    # Whether the names are IDs, the labels of a pandas index of integers, or just 1, 2, 3.
    named_by: Literal["id", "index", "position"] = "id"
    # The samples that get no call whatever their values, as when a cell could not be read.
    faults: Mapping[int, Reason] = field(default_factory=dict)
    lanes: Sequence[Lane] = ()  # none, or one a sample
    roles: Sequence[str] = ()  # likewise, where the format marks controls; "" for a patient
    scale: Scale | None = None  # where the format implies one
    chip: Chip | None = None  # if set, the values are its cells, and there are no feature IDs
    housekeeping: Sequence[str] = ()
    column: str | None = None  # which value column was read, where there was a choice
    file: str | None = None
    digest: str | None = None  # the file's SHA-256, if that was asked for

    @property
    def values(self) -> Floats:
        """Samples x features, with NaN for missing, and infinity for a Ct that never came."""
        return np.asarray(self.matrix[0 : len(self.names)], np.float64)
