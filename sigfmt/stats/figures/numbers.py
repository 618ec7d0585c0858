"""How well scores match the numbers that they stand for."""

import numpy as np

from scorer.parts import Floats
from sigfmt.stats.figures.estimates import (
    Figures,
    Z,
    either_side,
    error_of_mean,
    figure,
    mean,
    mean_size,
)


def of_numbers(scores: Floats, truth: Floats, weights: Floats) -> Figures:
    """An error is the score less the truth. The limits of agreement are Bland and Altman's."""
    errors, count = scores - truth, weights.sum()
    bias, deviation = weights @ errors / count, error_of_mean(errors, weights) * np.sqrt(count)
    blur = deviation * np.sqrt(1 / count + Z**2 / 2 / (count - 1))
    x, y = (one - weights @ one / count for one in (scores, truth))
    r = weights @ (x * y) / np.sqrt((weights @ x**2) * (weights @ y**2))
    missed, total = weights @ errors**2 / count, weights @ y**2 / count
    unsure = error_of_mean(errors**2 / missed - y**2 / total, weights)
    return {
        "rmse": mean_size(errors**2, weights, power=0.5),
        "mae": mean_size(np.abs(errors), weights),
        "bias": mean(errors, weights),
        "correlation": figure(
            r, np.tanh(either_side(np.arctanh(r), 1 / np.sqrt(count - 3))), count
        ),
        "r_squared": figure(
            1 - missed / total,
            1 - missed / total * np.exp(either_side(0, unsure, count - 1)),
            count,
        ),
        **{
            f"{name}_limit_of_agreement": figure(end, either_side(end, blur, count - 1), count)
            for name, end in (("lower", bias - Z * deviation), ("upper", bias + Z * deviation))
        },
    }
