import numpy as np

from scorer.parts import Total
from sigfmt.data.matrix import SampleMatrix


def fit_total(matrix: SampleMatrix) -> SampleMatrix:
    """The mean total keeps values near their raw size, where a pseudocount of 1 makes sense."""
    return matrix.then(Total(np.arange(matrix.width), float(np.mean(list(matrix.each(np.sum))))))
