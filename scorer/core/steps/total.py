"""Scales a sample to a stored total."""

from dataclasses import dataclass

from scorer.core.arrays import Floats
from scorer.core.steps.base import WholeSampleStep


@dataclass(frozen=True)
class Total(WholeSampleStep):
    kind = "total"
    target: float

    def apply(self, values: Floats) -> Floats:
        factors: Floats = self.target / values.sum(axis=1, keepdims=True)
        return values.take(self.keep, axis=1) * factors
