import math

import numpy as np

from scorer.core.errors import UsageError
from scorer.core.steps.log import Log
from sigfmt.data.matrix import Stage


def fit_log(stage: Stage, pseudocount: float | None) -> Stage:
    """A pseudocount costs shift invariance, so by default only data with zeros gets one."""
    has_zeros = not pseudocount and not all(stage.each(np.all))
    if pseudocount is None and has_zeros:
        # A power of ten near the limit of detection, which is no one patient's value.
        values = stage.matrix()
        pseudocount = 10.0 ** math.floor(math.log10(np.quantile(values[values > 0], 0.05)))
    if not 0 <= (pseudocount or 0) < math.inf or (has_zeros and not pseudocount):
        raise UsageError(
            "bad_pseudocount", "--pseudocount must be at least 0, and above 0 for data with zeros"
        )
    return stage.then(Log(float(pseudocount or 0)))
