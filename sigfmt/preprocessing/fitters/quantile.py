from collections.abc import Callable

import numpy as np

from scorer.parts import Floats, Quantile
from sigfmt.data.matrix import SampleMatrix


def fit_quantile(
    matrix: SampleMatrix, ordered: Callable[[Floats], Floats] = np.sort
) -> SampleMatrix:
    """The target is the mean of the samples, each put in order by `ordered`."""
    total = np.zeros(matrix.width)
    for sample in matrix.each(ordered):
        total += sample
    return matrix.then(Quantile(np.arange(matrix.width), total / len(matrix)))
