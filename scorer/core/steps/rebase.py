"""Brings logarithms of another base, or Ct values, to log2."""

from dataclasses import dataclass

from scorer.core.arrays import Floats
from scorer.core.steps.base import Step


@dataclass(frozen=True)
class Rebase(Step):
    kind = "rebase"
    factor: float

    def apply(self, values: Floats) -> Floats:
        return values * self.factor
