"""The scales that input can be on, and the exact conversions between them."""

import math

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.errors import UsageError

# What one unit of each log scale is worth in log2.
LOG2_PER_UNIT = {"log2": 1.0, "ln": 1 / math.log(2), "log10": math.log2(10)}
SCALES = (*LOG2_PER_UNIT, "linear", "counts")


def known_scale(scale: str) -> str:
    if scale not in SCALES:
        raise UsageError("unknown_scale", f"the scale {scale!r} is none of {', '.join(SCALES)}")
    return scale


def require_convertible(source: str, wanted: str) -> None:
    # Counts and intensities are mostly logged after adding a pseudocount that the table does
    # not state, and only true counts show a sample's depth. So there is no way back.
    if known_scale(source) != wanted and (source == "counts" or wanted not in LOG2_PER_UNIT):
        raise UsageError(
            "scale_mismatch",
            f"the signature takes {wanted} values, and {source} values cannot be turned into "
            f"those exactly; export the data as {wanted}",
        )


def convert(values: Floats, source: str, wanted: str) -> Floats:
    require_convertible(source, wanted)
    if source == wanted:
        return values
    if source == "linear":
        # Minus infinity makes the range check name a value that has no logarithm.
        with np.errstate(divide="ignore"):
            return np.log2(np.maximum(values, 0)) / LOG2_PER_UNIT[wanted]
    return values * (LOG2_PER_UNIT[source] / LOG2_PER_UNIT[wanted])
