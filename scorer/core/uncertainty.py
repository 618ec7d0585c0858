"""How far a score may lie from the one that the signature's home platform would give."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.decision import Decision
from scorer.core.store import Json, require


@dataclass(frozen=True)
class Uncertainty:
    basis: str  # what was measured
    errors: tuple[float, ...]  # a standard deviation a score
    # Both reaches are in errors. The writer takes them from Student's t, so a scorer needs none.
    interval_reach: float  # of a 95% interval
    level: float  # how sure a call must be
    call_reach: float

    @classmethod
    def read(cls, entry: Json, scores: int) -> Self:
        require(len(entry["errors"]) == scores, "one error a score")
        fields: Json = entry | {"errors": tuple(entry["errors"])}
        return cls(**fields)

    def is_sure(self, decision: Decision, scores: Floats) -> bool:
        return decision.holds(scores, self.call_reach * np.diag(self.errors), order=2)
