"""Gives each value the stored target at its rank."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.steps.base import WholeSampleStep
from scorer.core.steps.ranks import twice_ranks
from scorer.core.store import ArrayStore, Json, require


@dataclass(frozen=True)
class Quantile(WholeSampleStep):
    kind = "quantile"
    target: Floats

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int) -> Self:
        target = store.floats(entry["target"], inputs)
        require((target[1:] >= target[:-1]).all(), "a quantile target never falls")
        return cls(store.positions(entry["keep"], inputs), target)

    def apply(self, values: Floats) -> Floats:
        result = np.full((len(values), len(self.keep)), np.nan)
        for sample, normalised in zip(values, result, strict=True):
            ordered = np.sort(sample)
            if np.isnan(ordered[-1]):
                continue
            twice = twice_ranks(sample[self.keep], ordered)
            normalised[:] = (self.target[twice >> 1] + self.target[(twice + 1) >> 1]) / 2
        return result
