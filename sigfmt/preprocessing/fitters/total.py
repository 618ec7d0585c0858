import numpy as np

from scorer.core.steps.total import Total
from sigfmt.data.matrix import Stage


def fit_total(stage: Stage) -> Stage:
    """The mean total keeps values near their raw size, where a pseudocount of 1 makes sense."""
    return stage.then(Total(np.arange(stage.width), float(np.mean(list(stage.each(np.sum))))))
