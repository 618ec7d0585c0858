"""Scales a sample to a stored total."""

from dataclasses import dataclass
from typing import Self

from scorer.core.arrays import Floats
from scorer.core.steps.base import WholeSampleStep
from scorer.core.store import ArrayStore, Json


@dataclass(frozen=True)
class Total(WholeSampleStep):
    kind = "total"
    target: float

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int) -> Self:
        return cls(store.positions(entry["keep"], inputs), entry["target"])

    def apply(self, values: Floats) -> Floats:
        factors: Floats = self.target / values.sum(axis=1, keepdims=True)
        return values.take(self.keep, axis=1) * factors
