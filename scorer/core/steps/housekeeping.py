"""Scales a sample so that its housekeeping genes have a stored geometric mean."""

from dataclasses import dataclass

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.errors import Reason
from scorer.core.steps.base import ReferenceStep


@dataclass(frozen=True)
class Housekeeping(ReferenceStep):
    kind = "housekeeping"
    failure = Reason("no_housekeeping", "a housekeeping gene has the value 0; repeat the assay")
    target: float

    def apply(self, values: Floats) -> Floats:
        levels = np.exp(np.log(values.take(self.reference, axis=1)).mean(axis=1, keepdims=True))
        factors = np.where(levels > 0, self.target / levels, np.nan)
        return values.take(self.keep, axis=1) * factors
