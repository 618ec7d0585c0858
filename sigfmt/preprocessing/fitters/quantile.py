from collections.abc import Callable

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.steps.quantile import Quantile
from sigfmt.data.matrix import Stage


def fit_quantile(stage: Stage, ordered: Callable[[Floats], Floats] = np.sort) -> Stage:
    """The target is the mean of the samples, each put in order by `ordered`."""
    total = np.zeros(stage.width)
    for sample in stage.each(ordered):
        total += sample
    return stage.then(Quantile(np.arange(stage.width), total / len(stage)))
