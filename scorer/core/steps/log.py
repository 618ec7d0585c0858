"""Takes log2, after adding a pseudocount."""

from dataclasses import dataclass

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.steps.base import Step


@dataclass(frozen=True)
class Log(Step):
    kind = "log"
    pseudocount: float

    def apply(self, values: Floats) -> Floats:
        return np.log2(values + self.pseudocount)
