"""Where a path starts: the lambda at which each feature leaves the null model."""

import numpy as np

from scorer.parts import Floats, Mask


def entry_lambdas(gradient: Floats, l1: Floats, l2: Floats, tied: Mask) -> Floats:
    """From rows x columns of the null model's gradient, which it overwrites."""
    # Ridge has no such lambda, so like glmnet this starts where a trace of lasso would.
    l1 = np.maximum(l1, 1e-3 * l2)
    anchors = tied & (l1 == 0)
    for row in gradient if tied.any() else ():
        row[tied] -= row[anchors].mean() if anchors.any() else _meeting_point(row[tied], l1[tied])
    entry: Floats = np.abs(gradient) / np.where(l1 > 0, l1, np.inf)
    return entry


def _meeting_point(gradient: Floats, l1: Floats) -> float:
    """The multiplier that keeps all weights at zero down to the smallest lambda."""
    penalty = 0.0
    while True:
        high, low = (gradient - penalty * l1).argmax(), (gradient + penalty * l1).argmin()
        needed = (gradient[high] - gradient[low]) / (l1[high] + l1[low])
        if needed <= penalty:
            return float(gradient[high] - penalty * l1[high])
        penalty = needed
