"""How well scores predict a target."""

import numpy as np

from scorer.core import Floats, Indices, Mask
from sigfmt.stats.target import Target


def auc(scores: Floats, positive: Mask) -> float:
    """The chance that a positive sample outscores a negative one, with ties counting half."""
    negatives = np.sort(scores[~positive])
    below = sum(negatives.searchsorted(scores[positive], side) for side in ("left", "right"))
    return float(np.mean(below) / 2 / len(negatives))


def concordance(scores: Floats, target: Floats) -> float:
    """Harrell's C: how often, of two patients, the one with the earlier event scores higher."""
    times, events = target[:, 0], target[:, 1] > 0
    agreeing = pairs = 0.0
    for time, score in zip(times[events], scores[events], strict=True):
        later = scores[(times > time) | ((times == time) & ~events)]
        agreeing += (later < score).sum() + (later == score).sum() / 2
        pairs += len(later)
    return agreeing / pairs if pairs else 0.5


def predicted_classes(scores: Floats) -> Indices:
    """The likeliest class, for scores along the last axis."""
    classes: Indices = scores.argmax(axis=-1) if scores.shape[-1] > 1 else 1 * (scores[..., 0] > 0)
    return classes


def metrics(scores: Floats, target: Target) -> dict[str, float]:
    """`scores` is samples x scores. A class is predicted where it is the likelier one."""
    score = scores[:, 0]
    if target.family == "cox":
        return {"concordance": concordance(score, target.values)}
    if not target.classes:
        error = float(np.mean((score - target.values) ** 2))
        return {"rmse": error**0.5, "r_squared": 1 - error / float(target.values.var())}
    right = predicted_classes(scores) == target.values
    if len(target.classes) > 2:
        by_class = [right[members].mean() for members in target.indicators]
        return {"accuracy": float(right.mean()), "balanced_accuracy": float(np.mean(by_class))}
    positive = target.values == 1
    return {
        "auc": auc(score, positive),
        "accuracy": float(right.mean()),
        "sensitivity": float(right[positive].mean()),
        "specificity": float(right[~positive].mean()),
    }
