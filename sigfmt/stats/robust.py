"""Summaries that a few odd samples do not move."""

import numpy as np

from scorer.parts import Floats, Indices

# In standard deviations: Iglewicz and Hoaglin's limit for outliers, which 1 in 2,000 normal values
# passes.
OUTLIER_LIMIT = 3.5


def robust_sd(values: Floats) -> Floats:
    """Along the first axis, from the median absolute deviation."""
    spread: Floats = 1.4826 * np.median(np.abs(values - np.median(values, axis=0)), axis=0)
    return spread


def evenly_spaced(positions: Indices, count: int) -> Indices:
    places = np.linspace(0, len(positions) - 1, min(count, len(positions)))
    return positions.take(places.round().astype(np.intp))
