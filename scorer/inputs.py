"""The input that a signature takes, and how samples are lined up with it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer import identifiers
from scorer.arrays import Floats, Indices
from scorer.container.manifest import Json
from scorer.container.store import ArrayStore, require
from scorer.errors import InputError, some
from scorer.samples import MAX_CELLS, Chip, Samples


@dataclass(frozen=True)
class TableInput:
    """Values by feature ID."""

    kind = "table"
    scale: str
    features: tuple[str, ...]
    duplicates: str  # "sum", "mean" or "refuse"

    @classmethod
    def read(cls, entry: Json, store: ArrayStore) -> Self:
        return cls(entry["scale"], store.ids(entry["features"]), entry["duplicates"])

    def __len__(self) -> int:
        return len(self.features)

    def __str__(self) -> str:
        return f"table of {self.scale} values"

    def name(self, positions: Indices) -> str:
        return some([self.features[position] for position in positions])

    def select(self, samples: Samples, required: Indices) -> Floats:
        """Samples x this input's features, with NaN for those that are absent."""
        if samples.chip is not None:
            raise InputError(
                "wrong_input",
                f"this is a raw array, but the signature takes a {self}",
            )
        found = identifiers.match(self.features, samples.features)
        if not any(found):
            mismatch = identifiers.explain_mismatch(self.features, samples.features)
            raise InputError("no_matching_features", f"no feature ID matches: {mismatch}")
        counts = np.array(list(map(len, found)))
        if self.duplicates == "refuse" and len(twice := required[counts[required] > 1]):
            raise InputError(
                "duplicate_feature",
                f"more than one entry for {self.name(twice)}, and the signature has no rule "
                "for that; keep one of each",
            )
        values = samples.values.take([places[0] if places else 0 for places in found], axis=1)
        values[:, counts != 1] = np.nan
        for position in np.flatnonzero(counts > 1) if self.duplicates != "refuse" else ():
            # Sorted, so that the order of the twins cannot change the rounding.
            twins = np.sort(samples.values.take(found[position], axis=1), axis=1)
            merged = twins.sum(axis=1) / (counts[position] if self.duplicates == "mean" else 1)
            # A negative count must not hide in a sum.
            negative = (twins[:, 0] < 0) & (self.scale == "counts")
            values[:, position] = np.where(negative, twins[:, 0], merged)
        return values


@dataclass(frozen=True)
class ChipInput:
    """The intensities of some cells of one type of chip."""

    kind = "cel"
    scale = "linear"
    features = ()
    chip_type: str
    columns: int
    rows: int
    cells: Indices

    @classmethod
    def read(cls, entry: Json, store: ArrayStore) -> Self:
        chip = Chip(entry["chip_type"], int(entry["columns"]), int(entry["rows"]))
        require(chip.cells <= MAX_CELLS, f"a chip has at most {MAX_CELLS} cells")
        return cls(*chip, store.positions(entry["cells"], chip.cells))

    @property
    def chip(self) -> Chip:
        return Chip(self.chip_type, self.columns, self.rows)

    def __len__(self) -> int:
        return len(self.cells)

    def __str__(self) -> str:
        return f"CEL file of {self.chip}"

    def name(self, positions: Indices) -> str:
        y, x = np.divmod(self.cells[positions[:3]], self.columns)
        return ", ".join(f"cell ({across}, {down})" for across, down in zip(x, y, strict=True))

    def select(self, samples: Samples, required: Indices) -> Floats:
        if samples.chip is None:
            raise InputError("wrong_input", f"this is no CEL file; give a {self}")
        if samples.chip != self.chip:
            raise InputError(
                "wrong_chip", f"the chip type is {samples.chip}, not {self.chip}; give a {self}"
            )
        return samples.values.take(self.cells, axis=1)


Input = TableInput | ChipInput


def read_input(entry: Json, store: ArrayStore) -> Input:
    return (ChipInput if entry["kind"] == ChipInput.kind else TableInput).read(entry, store)
