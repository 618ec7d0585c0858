"""Scales a sample so that its housekeeping genes have a stored geometric mean."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.errors import Reason
from scorer.core.steps.base import WholeSampleStep
from scorer.core.store import ArrayStore, Json


@dataclass(frozen=True)
class Housekeeping(WholeSampleStep):
    kind = "housekeeping"
    failure = Reason("no_housekeeping", "a housekeeping gene has the value 0; repeat the assay")
    reference: Indices
    target: float

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int) -> Self:
        keep, reference = (store.positions(entry[key], inputs) for key in ("keep", "reference"))
        return cls(keep, reference, entry["target"])

    def apply(self, values: Floats) -> Floats:
        levels = np.exp(np.log(values.take(self.reference, axis=1)).mean(axis=1, keepdims=True))
        factors = np.where(levels > 0, self.target / levels, np.nan)
        return values.take(self.keep, axis=1) * factors

    def needs(self, outputs: Indices, inputs: int) -> Indices:
        return np.flatnonzero(np.bincount(np.concatenate([self.keep[outputs], self.reference])))

    def only(self, outputs: Indices) -> Self:
        keep, reference = map(
            self.needs(outputs, 0).searchsorted, (self.keep[outputs], self.reference)
        )
        return replace(self, keep=keep, reference=reference)
