"""95% intervals for stored figures, from the numbers of samples behind them."""

from collections.abc import Mapping, Sequence

import numpy as np

from sigfmt.stats.agreement import proportion

Z = 1.959964


def intervals(
    metrics: Mapping[str, float], samples: int, class_sizes: Sequence[int]
) -> dict[str, tuple[float, float]]:
    """For the figures whose interval follows from these numbers. Classes run from low to high."""
    counts = {"accuracy": samples, "agreement": samples}
    found = {}
    if len(class_sizes) == 2:
        counts |= {"specificity": class_sizes[0], "sensitivity": class_sizes[1]}
    for name, value in metrics.items():
        if (count := counts.get(name, 0)) > 0:
            share = proportion(round(value * count), count)
            found[name] = share.low, share.high
        elif name == "auc" and len(class_sizes) == 2 and min(class_sizes) > 0:
            found[name] = _of_auc(value, *class_sizes)
        elif name == "correlation" and samples > 3:
            middle, reach = (
                np.arctanh(np.clip(value, -1 + 1e-9, 1 - 1e-9)),
                Z / (samples - 3) ** 0.5,
            )
            found[name] = float(np.tanh(middle - reach)), float(np.tanh(middle + reach))
    return found


def _of_auc(auc: float, negatives: int, positives: int) -> tuple[float, float]:
    """Newcombe's score interval, which has a width even for an AUC of 1."""
    true, others = np.linspace(0, 1, 1001), (negatives + positives) / 2 - 1
    variance = true * (1 - true) * (1 + others * ((1 - true) / (2 - true) + true / (1 + true)))
    inside = true[np.abs(true - auc) <= Z * np.sqrt(variance / negatives / positives) + 5e-4]
    return float(inside[0]), float(inside[-1])
