import numpy as np

from scorer.arrays import Floats
from scorer.steps.total import Total


def fit_total(values: Floats) -> Total:
    """The mean total keeps values near their raw size, where a pseudocount of 1 makes sense."""
    return Total(np.arange(values.shape[1]), float(values.sum(axis=1).mean()))
