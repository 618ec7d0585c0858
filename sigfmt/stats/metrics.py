"""How well scores predict a target."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scorer.parts import Decision, Floats, Indices, Mask, label_key
from sigfmt.stats.target import Target


def placements(scores: Floats, positive: Mask, weights: Floats) -> Floats:
    """For each positive sample, the share of the others that it outscores. A tie counts half."""
    order = np.flatnonzero(~positive)[scores[~positive].argsort()]
    totals = np.append(0, weights[order].cumsum())
    sides = (scores[order].searchsorted(scores[positive], side) for side in ("left", "right"))
    return np.asarray(sum(totals[places] for places in sides) / 2 / totals[-1])


def auc(scores: Floats, positive: Mask, weights: Floats | None = None) -> float:
    """The chance that a positive sample outscores a negative one."""
    weights = np.ones(len(scores)) if weights is None else weights
    return float(np.average(placements(scores, positive, weights), weights=weights[positive]))


def concordance(
    scores: Floats, target: Floats, weights: Floats | None = None, strata: Indices | None = None
) -> float:
    """Harrell's C: how often, of two patients of one stratum, the earlier event scores higher."""
    weights = np.ones(len(scores)) if weights is None else weights
    strata = np.zeros(len(scores), np.intp) if strata is None else strata
    return concordance_with_error(scores, target, weights, strata)[0]


def concordance_with_error(
    scores: Floats, target: Floats, weights: Floats, strata: Indices
) -> tuple[float, float]:
    """The error is the infinitesimal jackknife's, and NaN if no two patients can be compared."""
    # By sample, over the pairs that it is in: the agreeing less the others, and all.
    leads, pairs = np.zeros((2, len(scores)))
    for stratum in np.unique(strata):
        own = strata == stratum
        events, weight = target[own, 1] > 0, weights[own]
        # Whoever is censored at the time of an event has outlived it.
        times = 2.0 * np.unique(target[own, 0], return_inverse=True)[1] + ~events
        for sign, counted, has in ((1, weight, events), (-1, weight * events, 1)):
            lower, higher, either = (
                _later_and_lower(sign * times, sign * key, counted)
                for key in (scores[own], -scores[own], -times)
            )
            leads[own] += has * (lower - higher)
            pairs[own] += has * either
    if not (total := weights @ pairs):
        return 0.5, np.nan
    lead = weights @ leads / total
    return float(1 + lead) / 2, float(np.sqrt(weights @ (leads - lead * pairs) ** 2) / total)


def _later_and_lower(times: Floats, keys: Floats, weights: Floats) -> Floats:
    """For each sample, the weight of those with a later time and a lower key, in n log n steps."""
    ranks = np.unique(keys, return_inverse=True)[1]
    order, totals = np.lexsort((-ranks, -times)), np.zeros(len(times))
    # Two ranks first differ in one bit. Those that agree above it stand together, latest first.
    for bit in reversed(range(int(ranks.max()).bit_length())):
        above, high = ranks[order] >> bit + 1, (ranks[order] >> bit & 1).astype(bool)
        before = np.append(0, (weights[order] * ~high).cumsum())
        totals[order] += high * (before[:-1] - before[above.searchsorted(above)])
        order = order[(ranks[order] >> bit).argsort(kind="stable")]
    return totals


def predicted_classes(scores: Floats) -> Indices:
    """The likeliest class, for scores along the last axis."""
    classes: Indices = scores.argmax(axis=-1) if scores.shape[-1] > 1 else 1 * (scores[..., 0] > 0)
    return classes


def zones_of(scores: Floats, decision: Decision) -> Indices:
    """The position of each sample's call; 0 where there are no calls."""
    numbered = replace(decision, calls=tuple(map(str, range(len(decision.calls)))))
    return np.array([int(call or 0) for call in numbered.decide(scores)], np.intp)


def class_of_zone(classes: Sequence[str], decision: Decision) -> Indices:
    """The class that each call stands for, or -1. An end zone takes a class that none names."""
    known = {label_key(name): at for at, name in enumerate(classes)}
    found = np.array([known.get(label_key(call), -1) for call in decision.calls or [""]])
    for end, own in ((0, 0), (-1, len(classes) - 1)) if decision.calls else ():
        if found[end] < 0 and own not in found:
            found[end] = own
    return found


def metrics(
    scores: Floats, target: Target, decision: Decision | None = None, zones: Indices | None = None
) -> dict[str, float]:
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
        zones = zones_of(scores, decision) if zones is None else zones
        called = class_of_zone(target.classes, decision)[zones]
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
