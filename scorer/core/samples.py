"""What readers give and signatures take: named samples with values by feature."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from scorer.core.arrays import Floats
from scorer.runtime.parallel import report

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

    def blocks(self, inputs: int, source: Rows | None = None) -> Iterator["Samples"]:
        """For a signature with that many `inputs`. Even an empty table gives one, to be checked."""
        width = max(inputs, len(self.features) or MAX_CELLS)
        count, size = len(self.names), max(1, BLOCK_VALUES // width)
        if count <= size and source is None and self.values.dtype == np.float64:
            yield self
            return
        for start in range(0, max(count, 1), size):
            yield self.part(start, start + size, source)
            if count > size:
                report("Samples", min(start + size, count), count)
