"""How well scores, probabilities and calls tell classes apart."""

import math

import numpy as np

from scorer.parts import Floats, Mask
from sigfmt.stats.figures.estimates import (
    Figure,
    Figures,
    Z,
    chance,
    either_side,
    error_of_mean,
    figure,
    maximised,
    mean_size,
    share,
)
from sigfmt.stats.metrics import placements


def of_calls(called: Mask, positive: Mask, weights: Floats, prevalence: float | None) -> Figures:
    """Of one yes or no. The predictive values hold for these patients' mix, or the stated one."""
    right = called == positive
    among = {"sensitivity": positive, "specificity": ~positive, "ppv": called, "npv": ~called}
    found = {name: share(right[own], weights[own]) for name, own in among.items()}
    if prevalence is not None and positive.any() and not positive.all():
        stated = f"for prevalence {prevalence:g}"
        found[f"ppv {stated}"] = _predictive(weights, called, positive, prevalence)
        found[f"npv {stated}"] = _predictive(weights, ~called, ~positive, 1 - prevalence)
    return found


def _predictive(weights: Floats, called: Mask, truly: Mask, prior: float) -> Figure | None:
    """By Bayes' rule, with the interval of the log likelihood ratio."""
    hits, sizes = np.array([[weights @ (called & own), weights @ own] for own in (truly, ~truly)]).T
    joint = hits / sizes * (prior, 1 - prior)
    value = joint[0] / joint.sum()
    # Half a patient in each cell gives an interval where one is empty.
    hits, sizes = hits + 0.5, sizes + 0.5
    odds = np.log(hits / sizes * (prior, 1 - prior)) @ (1, -1)
    ends = 1 / (1 + np.exp(-either_side(odds, np.sqrt((1 / hits - 1 / sizes).sum()))))
    return figure(value, np.append(ends, value), weights.sum())


def of_scores(scores: Floats, positive: Mask, weights: Floats) -> Figures:
    """The AUC, with DeLong's standard error."""
    if positive.all() or not positive.any():
        return {}
    sides = (scores, positive), (-scores, ~positive)
    places = [(placements(own, side, weights), weights[side]) for own, side in sides]
    value = float(np.average(places[0][0], weights=places[0][1]))
    error, sizes = (
        math.hypot(*(error_of_mean(*one) for one in places)),
        [w.sum() for _, w in places],
    )
    ends = chance(value, error, sum(sizes)) if error > 1e-12 else newcombe(value, *sizes)
    return {"auc": figure(value, ends, sum(sizes))}


def newcombe(auc: float, negatives: float, positives: float) -> Floats:
    """His score interval needs only these numbers, and has a width even for an AUC of 1."""
    true, others = np.linspace(0, 1, 1001), (negatives + positives) / 2 - 1
    variance = true * (1 - true) * (1 + others * ((1 - true) / (2 - true) + true / (1 + true)))
    inside = true[np.abs(true - auc) <= Z * np.sqrt(variance / negatives / positives) + 5e-4]
    return inside[[0, -1]]


def of_probabilities(probabilities: Floats, positive: Mask, weights: Floats) -> Figures:
    """The intercept is fitted with the slope held at 1, and so shows the mean risk's error."""
    from scipy.special import expit, logit

    odds, ones = logit(probabilities.clip(1e-15, 1 - 1e-15)), np.ones(len(weights))

    def last_coefficient(design: Floats, offset: Floats | float) -> Figure | None:
        def derivatives(coefficients: Floats) -> tuple[Floats, Floats]:
            fitted = expit(coefficients @ design + offset)
            information = design * (weights * fitted * (1 - fitted)) @ design.T
            return design @ (weights * (positive - fitted)), information

        values, errors = maximised(derivatives, len(design))
        return figure(values[-1], either_side(values[-1], errors[-1]), weights.sum())

    return {
        "brier": mean_size((probabilities - positive) ** 2, weights, most=1),
        "calibration_slope": last_coefficient(np.array([ones, odds]), 0),
        "calibration_intercept": last_coefficient(ones[None], odds),
    }


def balanced(shares: list[Figure]) -> Figure | None:
    """Their mean, with an interval from theirs by Zou and Donner's recovery of variances."""
    values, lows, highs = np.array([(one.value, one.low, one.high) for one in shares], float).T
    reaches = np.array([-np.linalg.norm(values - lows), np.linalg.norm(highs - values)])
    ends = values.mean() + reaches / len(shares)
    return figure(values.mean(), ends, sum(one.patients for one in shares))
