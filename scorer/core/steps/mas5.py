"""MAS5: a local background, ideal mismatches, a robust mean a probe set, and a scale factor."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scorer.core.arrays import Floats, Indices, Mask, median
from scorer.core.steps.base import WholeSampleStep
from scorer.core.steps.groups import any_in_groups, by_size
from scorer.core.store import ArrayStore, Json

# Affymetrix's defaults, as R's affy has them.
ZONES = 4  # along each side
TAIL = 0.02  # of a zone, for its background; and of each end, for the trimmed mean
SMOOTHING = 100
CONTRAST = 0.03


def biweight(values: Floats) -> Floats:
    """One step of Tukey's biweight, along the last axis."""
    centred = values - median(values)[..., None]
    distance = centred / (5 * median(np.abs(centred))[..., None] + 1e-4)
    weights = np.maximum(1 - distance**2, 0) ** 2
    mean: Floats = (weights * values).sum(axis=-1) / weights.sum(axis=-1)
    return mean


@dataclass(frozen=True)
class Mas5(WholeSampleStep):
    kind = "mas5"
    columns: int
    rows: int
    cells: Indices  # where on the chip each input lies
    matches: Indices  # positions among the inputs, probe set after probe set
    mismatches: Indices
    sizes: Indices
    target: float

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int) -> Self:
        columns, rows = int(entry["columns"]), int(entry["rows"])
        cells = store.positions(entry["cells"], columns * rows, inputs)
        matches = store.positions(entry["matches"], inputs)
        mismatches = store.positions(entry["mismatches"], inputs, len(matches))
        sizes = store.sizes(entry["sizes"], len(matches))
        keep = store.positions(entry["keep"], len(sizes))
        return cls(keep, columns, rows, cells, matches, mismatches, sizes, entry["target"])

    @cached_property
    def zones(self) -> list[Indices]:
        """The inputs of each zone, row of zones after row."""
        y, x = np.divmod(self.cells, self.columns)
        across, down = (
            (np.arange(1, ZONES) * side // ZONES).searchsorted(place + 1)
            for place, side in ((x, self.columns), (y, self.rows))
        )
        return [np.flatnonzero(down * ZONES + across == zone) for zone in range(ZONES**2)]

    @cached_property
    def batches(self) -> list[tuple[Indices, Indices]]:
        return by_size(self.sizes)

    def carries(self, marked: Mask) -> Mask:
        either = marked[self.matches] | marked[self.mismatches]
        return any_in_groups(either, self.sizes)[self.keep]

    def apply(self, values: Floats) -> Floats:
        return np.array([self._signals(self._corrected(sample))[self.keep] for sample in values])

    def _corrected(self, sample: Floats) -> Floats:
        centres = (np.arange(ZONES) + 0.5)[:, None] / ZONES
        across, down = (
            (np.arange(side) + 0.5 - centres * side) ** 2 for side in (self.columns, self.rows)
        )
        figures = np.ones((3, ZONES**2))  # each zone's background and noise, and a one
        for zone, members in enumerate(self.zones):
            lowest = np.sort(sample[members])[: int(TAIL * len(members))]
            figures[:2, zone] = (lowest.mean(), lowest.std(ddof=1)) if len(lowest) > 1 else np.nan
        # A row of the chip at a time, so that the weights stay in the processor's cache.
        sums = np.empty((3, self.rows, self.columns))
        for row in range(self.rows):
            squares = (down[:, row, None, None] + SMOOTHING + across).reshape(ZONES**2, -1)
            sums[:, row] = figures @ np.reciprocal(squares, out=squares)
        background, noise, total = sums.reshape(3, -1).take(self.cells, axis=1)
        corrected: Floats = np.maximum(sample - background / total, 0.5 * noise / total)
        return corrected

    def _signals(self, corrected: Floats) -> Floats:
        signals = np.empty(len(self.sizes))
        for groups, places in self.batches:
            match, mismatch = corrected[self.matches[places]], corrected[self.mismatches[places]]
            contrast = biweight(np.log2(match) - np.log2(mismatch))[:, None]
            weak = CONTRAST / (1 + (CONTRAST - contrast) / 10)
            estimate = match / np.exp2(np.where(contrast > CONTRAST, contrast, weak))
            ideal = np.where(mismatch < match, mismatch, estimate)
            signals[groups] = np.exp2(biweight(np.log2(np.maximum(match - ideal, 2.0**-20))))
        dropped = int(TAIL * len(signals))
        middle = np.sort(signals)[dropped : len(signals) - dropped].mean()
        # One probe set without a signal leaves the scale factor unknown.
        return signals * (self.target / middle if np.isfinite(signals).all() else np.nan)
