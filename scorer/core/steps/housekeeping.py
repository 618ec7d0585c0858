"""Scales a sample so that its housekeeping genes have a stored geometric mean."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.errors import Reason
from scorer.core.steps.base import ReferenceStep
from scorer.core.store import ArrayStore, Json


@dataclass(frozen=True)
class Housekeeping(ReferenceStep):
    kind = "housekeeping"
    failure = Reason("no_housekeeping", "a housekeeping gene has the value 0; repeat the assay")
    target: float

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int) -> Self:
        keep, reference = (store.positions(entry[key], inputs) for key in ("keep", "reference"))
        return cls(keep, reference, entry["target"])

    def apply(self, values: Floats) -> Floats:
        levels = np.exp(np.log(values.take(self.reference, axis=1)).mean(axis=1, keepdims=True))
        factors = np.where(levels > 0, self.target / levels, np.nan)
        return values.take(self.keep, axis=1) * factors
