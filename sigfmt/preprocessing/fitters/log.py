import math

import numpy as np

from scorer.parts import Log, Message, UsageError
from sigfmt.data.matrix import SampleMatrix


def fit_log(matrix: SampleMatrix, pseudocount: float | None) -> SampleMatrix:
    """A pseudocount costs shift invariance, so by default only data with zeros gets one."""
    has_zeros = not pseudocount and not all(matrix.each(np.all))
    if pseudocount is None and has_zeros:
        # A power of ten near the limit of detection, which is no one patient's value.
        values = matrix.values()
        pseudocount = 10.0 ** math.floor(math.log10(np.quantile(values[values > 0], 0.05)))
    if not 0 <= (pseudocount or 0) < math.inf or (has_zeros and not pseudocount):
        raise UsageError(
            "bad_pseudocount",
            Message("{pseudocount} must be at least 0, and above 0 for data with zeros"),
        )
    return matrix.then(Log(float(pseudocount or 0)))
