"""Brings logarithms of another base to log2."""

from dataclasses import dataclass
from typing import Self

from scorer.core.arrays import Floats
from scorer.core.steps.base import Step
from scorer.core.store import ArrayStore, Json


@dataclass(frozen=True)
class Rebase(Step):
    kind = "rebase"
    factor: float

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int) -> Self:
        return cls(entry["factor"])

    def apply(self, values: Floats) -> Floats:
        return values * self.factor
