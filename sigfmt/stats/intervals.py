"""95% intervals for bare figures, from the numbers of samples behind them."""

from collections.abc import Mapping, Sequence

import numpy as np

from sigfmt.stats.figures.classes import newcombe
from sigfmt.stats.figures.estimates import Figure, either_side, figure, wilson


def with_intervals(
    metrics: Mapping[str, float], samples: int, class_sizes: Sequence[int]
) -> dict[str, Figure]:
    """As far as they follow from these numbers. Classes run from low to high."""
    counts, found = {"accuracy": samples, "agreement": samples}, {}
    if two := len(class_sizes) == 2 and min(class_sizes) > 0:
        counts |= {"specificity": class_sizes[0], "sensitivity": class_sizes[1]}
    for name, value in metrics.items():
        ends = None
        if counts.get(name, 0) > 0 and 0 <= value <= 1:
            ends = wilson(value, counts[name])
        elif name == "auc" and two and 0 <= value <= 1:
            ends = newcombe(value, *class_sizes)
        elif name == "correlation" and samples > 3 and abs(value) < 1:
            ends = np.tanh(either_side(np.arctanh(value), (samples - 3) ** -0.5))
        found[name] = figure(value, ends, counts.get(name, samples))
    return {name: one for name, one in found.items() if one}
