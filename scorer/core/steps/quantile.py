"""Gives each value the stored target at its rank."""

from dataclasses import dataclass

import numpy as np

from scorer.core.arrays import Floats, twice_ranks
from scorer.core.steps.base import WholeSampleStep
from scorer.core.store import require


@dataclass(frozen=True)
class Quantile(WholeSampleStep):
    kind = "quantile"
    target: Floats

    def require_fit(self, inputs: int) -> None:
        require(len(self.target) == inputs, "each rank has one target")
        require((np.diff(self.target) >= 0).all(), "a quantile target never falls")

    def apply(self, values: Floats) -> Floats:
        result = np.full((len(values), len(self.keep)), np.nan)
        for sample, normalised in zip(values, result, strict=True):
            ordered = np.sort(sample)
            if np.isnan(ordered[-1]):
                continue
            twice = twice_ranks(sample[self.keep], ordered)
            normalised[:] = (self.target[twice >> 1] + self.target[(twice + 1) >> 1]) / 2
        return result
