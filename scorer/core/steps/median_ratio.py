"""Divides a sample by its depth, judged from whichever of its reference genes it has."""

from dataclasses import dataclass

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.errors import Reason
from scorer.core.steps.base import ReferenceStep
from scorer.core.store import require

MIN_REFERENCE = 10  # the spec's: the median of fewer ratios is noisier than that of all there are


@dataclass(frozen=True)
class MedianRatio(ReferenceStep):
    kind = "median_ratio"
    failure = Reason("no_depth", "too few genes have counts to judge the depth; give them all")
    typical: Floats  # a value an input, at a depth of 1; or 0 where there is none
    min_depth: float
    min_genes: int = 0  # of the reference. Zero-sum weights hardly feel the depth, and need none

    def require_fit(self, inputs: int) -> None:
        require(len(self.typical) == inputs, "each input has one typical value")
        require(self.typical.min() >= 0, "typical values are at least 0")

    def depths(self, values: Floats) -> Floats:
        ratios = values.take(self.reference, axis=1) / self.typical[self.reference]
        depths, counts = _positive_medians(ratios)
        if (few := counts < MIN_REFERENCE).any():
            depths[few] = _positive_medians(values[few] / self.typical)[0]
        return np.where(counts >= self.min_genes, depths, np.nan)

    def apply(self, values: Floats) -> Floats:
        return values.take(self.keep, axis=1) / self.depths(values)[:, None]

    def requires(self, outputs: Indices, inputs: int) -> Indices:
        return np.flatnonzero(np.bincount(self.keep[outputs]))


def _positive_medians(ratios: Floats) -> tuple[Floats, Indices]:
    """Of each row's finite values above 0, and their number. A row with none gives NaN."""
    usable = (ratios > 0) & (ratios < np.inf)
    ordered, counts = np.sort(np.where(usable, ratios, np.nan)), usable.sum(axis=1)
    rows = np.arange(len(ratios))
    return (ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2, counts
