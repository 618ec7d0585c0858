"""RMA's background correction: normal noise on top of an exponential signal.

It keeps the order of an array's values, so it shapes only the quantile target and the scorer
never runs it. The modes are points of R's grid: any other grid would shift every result.
"""

import numpy as np

from scorer.parts import Floats, InputError, runs

GRID = 16384


def corrected_in_order(sample: Floats) -> Floats:
    from scipy.special import erfcx

    ordered = np.sort(sample)
    rate, mean, deviation = background_parameters(ordered)
    levels, counts = runs(ordered)
    standard = (levels - mean - rate * deviation**2) / deviation
    # pdf / cdf of the normal distribution, in a form that cannot underflow.
    hazard = np.sqrt(2 / np.pi) / erfcx(-standard / np.sqrt(2))
    # Rounding must not make the values fall.
    corrected: Floats = np.maximum.accumulate(deviation * (standard + hazard))
    return corrected.repeat(counts)


def background_parameters(ordered: Floats) -> tuple[float, float, float]:
    """The signal's rate, and the noise's mean and standard deviation."""
    mean = _mode(ordered[: ordered.searchsorted(_mode(ordered))])
    below = _enough(ordered[: ordered.searchsorted(mean)]) - mean
    signal = _mode(ordered[ordered.searchsorted(mean, "right") :] - mean)
    return 1 / signal, mean, float(np.sqrt(2 * (below**2).sum() / (len(below) - 1)))


def _enough(values: Floats) -> Floats:
    if len(values) < 2:
        raise InputError(
            "no_background", "an array has too few dim cells for RMA's background; use vsn-rma"
        )
    return values


def _mode(ordered: Floats) -> float:
    """The peak of an Epanechnikov density estimate."""
    levels, counts = runs(_enough(ordered))
    mean = levels @ counts / len(ordered)
    deviation = np.sqrt((levels - mean) ** 2 @ counts / (len(ordered) - 1))
    share, place = np.modf(np.array([0.25, 0.75]) * (len(ordered) - 1))
    lower, upper = ordered[place.astype(int)] * (1 - share) + ordered[place.astype(int) + 1] * share
    spread = min(deviation, (upper - lower) / 1.34) or deviation or abs(levels[0]) or 1
    width = 0.9 * spread * len(ordered) ** -0.2

    low, high = levels[0] - 7 * width, levels[-1] + 7 * width
    share, place = np.modf((levels - low) / ((high - low) / (GRID - 1)))
    left = place.astype(int)
    mass = np.bincount(left, counts * (1 - share), GRID + 1) + np.bincount(
        left + 1, counts * share, GRID + 1
    )
    step = 2 * (high - low) / (2 * GRID - 1) / (width * np.sqrt(5))
    reach = int(1 / step)
    kernel = 1 - (np.arange(-reach, reach + 1) * step) ** 2
    density = np.convolve(mass, kernel)[reach : reach + GRID]
    points = np.linspace(low + 4 * width, high - 4 * width, GRID)
    return float(points[np.interp(points, np.linspace(low, high, GRID), density).argmax()])
