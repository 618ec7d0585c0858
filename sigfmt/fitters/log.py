import math

import numpy as np

from scorer.arrays import Floats
from scorer.errors import UsageError
from scorer.steps.log import Log


def fit_log(values: Floats, scale: str, pseudocount: float | None) -> Log:
    """A pseudocount costs shift invariance, so linear data gets one only if it has zeros."""
    has_zeros = not values.all()
    if pseudocount is None:
        if scale == "counts":
            return Log(1.0)
        if not has_zeros:
            return Log(0.0)
        # A power of ten near the limit of detection, which is no one patient's value.
        return Log(10.0 ** math.floor(math.log10(np.quantile(values[values > 0], 0.05))))
    if not 0 <= pseudocount < math.inf or (has_zeros and pseudocount == 0):
        raise UsageError(
            "bad_pseudocount", "--pseudocount must be at least 0, and above 0 for data with zeros"
        )
    return Log(float(pseudocount))
