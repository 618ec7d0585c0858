"""How well scores predict a target."""

import numpy as np

from scorer.arrays import Floats, Mask
from sigfmt.target import Target


def auc(scores: Floats, positive: Mask) -> float:
    """The chance that a positive sample outscores a negative one, with ties counting half."""
    negatives = np.sort(scores[~positive])
    below = sum(negatives.searchsorted(scores[positive], side) for side in ("left", "right"))
    return float(np.mean(below) / 2 / len(negatives))


def metrics(scores: Floats, target: Target) -> dict[str, float]:
    """`scores` is samples x scores. A class is predicted where it is the likelier one."""
    score = scores[:, 0]
    if not target.classes:
        error = float(np.mean((score - target.values) ** 2))
        return {"rmse": error**0.5, "r_squared": 1 - error / float(target.values.var())}
    positive = target.values == 1
    right = (score > 0) == positive
    return {
        "auc": auc(score, positive),
        "accuracy": float(right.mean()),
        "sensitivity": float(right[positive].mean()),
        "specificity": float(right[~positive].mean()),
    }
