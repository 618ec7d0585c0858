"""Takes log2, after adding a pseudocount."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.steps.base import Step
from scorer.core.store import ArrayStore, Json


@dataclass(frozen=True)
class Log(Step):
    kind = "log"
    pseudocount: float

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int) -> Self:
        return cls(entry["pseudocount"])

    def apply(self, values: Floats) -> Floats:
        return np.log2(values + self.pseudocount)
