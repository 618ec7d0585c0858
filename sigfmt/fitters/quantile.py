from collections.abc import Iterable

import numpy as np

from scorer.arrays import Floats
from scorer.steps.quantile import Quantile


def fit_quantile(samples: Iterable[Floats]) -> Quantile:
    """The target is the mean of the sorted samples."""
    total, count = np.zeros(1), 0
    for sample in samples:
        total, count = total + np.sort(sample), count + 1
    return Quantile(np.arange(len(total)), total / count)
