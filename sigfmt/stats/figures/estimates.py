"""A figure, and the ways to its interval. Weights make each patient count once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scorer.parts import Floats, Mask

Z = 1.959964
MAX_STEPS = 50

# At some coefficients: the gradient of a log likelihood, and its information matrix.
Derivatives = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Figure:
    """A `value` from so many `patients`, with a 95% interval from `low` to `high` if it has one."""

    value: float
    low: float | None
    high: float | None
    patients: int


# One that these patients cannot show is None.
Figures = dict[str, Figure | None]


def figure(value: float, ends: Floats | None, patients: float) -> Figure | None:
    if not np.isfinite(value):
        return None
    if ends is None or not np.isfinite(ends).all():
        return Figure(float(value), None, None, round(patients))
    return Figure(float(value), float(ends.min()), float(ends.max()), round(patients))


def either_side(middle: float, error: float, freedom: float = np.inf) -> Floats:
    from scipy.special import stdtrit

    return np.asarray(middle + stdtrit(freedom, 0.975) * error * np.array([-1, 1]))


def wilson(value: float, count: float) -> Floats:
    """The exact interval would cover far more than 95% of the time."""
    reach = Z * np.sqrt(value * (1 - value) * count + Z**2 / 4) * np.array([-1, 1])
    return np.asarray((value * count + Z**2 / 2 + reach) / (count + Z**2)).clip(0, 1)


def share(hits: Mask, weights: Floats) -> Figure | None:
    if not (count := weights.sum()):
        return None
    value = min(weights @ hits / count, 1)
    return figure(value, wilson(value, count), count)


def error_of_mean(terms: Floats, weights: Floats) -> float:
    count = weights.sum()
    squares = weights @ (terms - weights @ terms / count) ** 2
    return float(np.sqrt(squares / count / (count - 1))) if count > 1 else np.nan


def mean(terms: Floats, weights: Floats) -> Figure | None:
    value, count = weights @ terms / weights.sum(), weights.sum()
    return figure(value, either_side(value, error_of_mean(terms, weights), count - 1), count)


def mean_size(
    sizes: Floats, weights: Floats, power: float = 1, most: float = np.inf
) -> Figure | None:
    """Of what is never negative, and so skewed: its interval is made on a log scale."""
    value, count = weights @ sizes / weights.sum(), weights.sum()
    ends = value * np.exp(either_side(0, error_of_mean(sizes, weights) / value, count - 1))
    return figure(value**power, np.minimum(ends, most) ** power, count)


def chance(value: float, error: float, count: float) -> Floats:
    """The interval of a chance such as an AUC, made on the scale of log odds."""
    from scipy.special import expit, logit

    return np.asarray(expit(either_side(logit(value), error / value / (1 - value), count - 1)))


def maximised(derivatives: Derivatives, count: int) -> tuple[Floats, Floats]:
    """The coefficients and their standard errors; NaN if they grow without end."""
    coefficients = np.zeros(count)
    for _ in range(MAX_STEPS):
        gradient, information = derivatives(coefficients)
        if not np.isfinite(information).all() or np.linalg.eigvalsh(information)[0] < 1e-9:
            break
        step = np.linalg.solve(information, gradient)
        if np.abs(step).max() < 1e-9:
            return coefficients, np.sqrt(np.linalg.inv(information).diagonal())
        coefficients += step / max(1, np.abs(step).max())
    return np.full(count, np.nan), np.full(count, np.nan)
