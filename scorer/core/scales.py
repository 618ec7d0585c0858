"""The scales that input can be on, and the exact conversions between them."""

import math
from dataclasses import dataclass

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.errors import UsageError


@dataclass(frozen=True)
class Scale:
    name: str
    additive: bool  # or else its values are amounts, which are logged on their way to a model
    log2_per_unit: float = 1.0  # what one unit of a log scale is worth
    counts: bool = False  # whether a sample's total is its depth
    absolute: bool = False  # whether values mean what they say, with no level that could shift

    def __str__(self) -> str:
        return self.name

    @property
    def cycles(self) -> bool:
        """Whether the values are those of qPCR wells, where more means less."""
        return self.log2_per_unit < 0

    def from_log2(self, logs: Floats) -> Floats:
        return logs / self.log2_per_unit if self.additive else np.exp2(logs)

    def require_convertible(self, wanted: "Scale") -> None:
        # Counts and intensities are mostly logged after adding a pseudocount that the table does
        # not state, and only true counts show a sample's depth. So there is no way back.
        one_way = self.counts or self.absolute or wanted.absolute or not wanted.additive
        if self != wanted and one_way:
            cause = f"the signature takes the scale {wanted}, and {self} cannot be turned into"
            remedy = f"export the data as {wanted}, or use `sigfmt calibrate`"
            raise UsageError("scale_mismatch", f"{cause} that exactly; {remedy}")

    def convert(self, values: Floats, wanted: "Scale") -> Floats:
        self.require_convertible(wanted)
        if self == wanted:
            return values
        if self.additive:
            return values * (self.log2_per_unit / wanted.log2_per_unit)
        # Minus infinity makes the range check name a value that has no logarithm.
        with np.errstate(divide="ignore"):
            return wanted.from_log2(np.log2(np.maximum(values, 0)))


LOG2 = Scale("log2", additive=True)
LN = Scale("ln", additive=True, log2_per_unit=1 / math.log(2))
LOG10 = Scale("log10", additive=True, log2_per_unit=math.log2(10))
CT = Scale("ct", additive=True, log2_per_unit=-1.0)
LINEAR = Scale("linear", additive=False)
COUNTS = Scale("counts", additive=False, counts=True)
VALUE = Scale("value", additive=True, absolute=True)
SCALES = {scale.name: scale for scale in (LOG2, LN, LOG10, CT, LINEAR, COUNTS, VALUE)}
