"""Gives each value the stored target at its rank."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer.arrays import Floats
from scorer.container.manifest import Json
from scorer.container.store import ArrayStore, require
from scorer.steps.base import WholeSampleStep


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
            kept = sample[self.keep]
            # Looking values up in rising order is several times faster.
            order = kept.argsort()
            kept = kept[order]
            # Twice the mean rank of a value's ties, counted from zero.
            twice = ordered.searchsorted(kept, "left") + ordered.searchsorted(kept, "right") - 1
            normalised[order] = (self.target[twice // 2] + self.target[(twice + 1) // 2]) / 2
        return result
