"""How well scores predict a target."""

from collections.abc import Sequence

import numpy as np

from scorer.parts import Decision, Floats, Indices, Mask, label_key
from sigfmt.stats.target import Target


def auc(scores: Floats, positive: Mask, weights: Floats | None = None) -> float:
    """The chance that a positive sample outscores a negative one, with ties counting half."""
    weights = np.ones(len(scores)) if weights is None else weights
    order = np.flatnonzero(~positive)[scores[~positive].argsort()]
    totals = np.append(0, weights[order].cumsum())
    sides = (scores[order].searchsorted(scores[positive], side) for side in ("left", "right"))
    below = sum(totals[places] for places in sides)
    return float(np.average(below, weights=weights[positive]) / 2 / totals[-1])


def concordance(
    scores: Floats, target: Floats, weights: Floats | None = None, strata: Indices | None = None
) -> float:
    """Harrell's C: how often, of two patients of one stratum, the earlier event scores higher."""
    times, events = target[:, 0], target[:, 1] > 0
    weights = np.ones(len(scores)) if weights is None else weights
    agreeing = pairs = 0.0
    for at in np.flatnonzero(events).tolist():
        time, score, weight = times[at], scores[at], weights[at]
        later = (times > time) | ((times == time) & ~events)
        if strata is not None:
            later &= strata == strata[at]
        agreeing += weight * weights[later] @ (1 + np.sign(score - scores[later])) / 2
        pairs += weight * weights[later].sum()
    return float(agreeing / pairs) if pairs else 0.5


def predicted_classes(scores: Floats) -> Indices:
    """The likeliest class, for scores along the last axis."""
    classes: Indices = scores.argmax(axis=-1) if scores.shape[-1] > 1 else 1 * (scores[..., 0] > 0)
    return classes


def called_classes(scores: Floats, classes: Sequence[str], decision: Decision) -> Indices:
    """The class that each call stands for, or -1. If none is named, the end zones do."""
    known = {label_key(name): at for at, name in enumerate(classes)}
    zones = {call: known[label_key(call)] for call in decision.calls if label_key(call) in known}
    zones = zones or {decision.calls[0]: 0, decision.calls[-1]: len(classes) - 1}
    return np.array([zones.get(str(call), -1) for call in decision.decide(scores)])


def metrics(scores: Floats, target: Target, decision: Decision | None = None) -> dict[str, float]:
    """`scores` is samples x scores. Shares are of the `decision`'s calls, and count patients."""
    score, portions = scores[:, 0], target.portions

    def mean(values: Floats | Mask, among: Mask | slice = slice(None)) -> float:
        return float(np.average(values[among], weights=portions[among]))

    if target.family == "cox":
        return {"concordance": concordance(score, target.values, portions, target.studies)}
    if not target.classes:
        error = mean((score - target.values) ** 2)
        variance = mean((target.values - mean(target.values)) ** 2)
        return {"rmse": error**0.5, "r_squared": 1 - error / max(variance, 1e-300)}
    called = predicted_classes(scores)
    if decision and decision.calls:
        called = called_classes(scores, target.classes, decision)
    right = called == target.values
    if not target.indicators.any(axis=1).all():  # as one study may lack a class
        return {"accuracy": mean(right)}
    by_class = [mean(right, members) for members in target.indicators]
    if len(target.classes) > 2:
        return {"accuracy": mean(right), "balanced_accuracy": float(np.mean(by_class))}
    figures = {
        "auc": auc(score, target.values == 1, portions),
        "accuracy": mean(right),
        "sensitivity": by_class[1],
        "specificity": by_class[0],
    }
    if decision and decision.calls and decision.cutoffs != (0,):
        figures["unclassified"] = mean(called < 0)
    return figures
