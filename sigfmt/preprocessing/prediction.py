"""Predicts the weighted features that a new platform lacks from those that it has."""

import logging
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorer.parts import (
    Combine,
    Floats,
    Indices,
    InputError,
    Message,
    Pipeline,
    Profile,
    as_linear,
    some,
)
from scorer.verification import covariances
from sigfmt.preprocessing.protocols import Normalised

log = logging.getLogger(__name__)

# These are chosen. Every predictor becomes a required feature, so there are few.
PREDICTORS = 8
MAX_COST = 0.4  # the error that this adds to a score, in the parent cohort's standard deviations
MAX_MISSING = 1 / 3  # of the weighted features


class Completed(NamedTuple):
    normalised: Normalised  # with the predicted features last
    places: Indices  # of each of the parent's outputs among those, or -1
    errors: Floats  # what the predictions add to each score's error


def completed(parent: Pipeline, normalised: Normalised, places: Indices) -> Completed:
    model, fingerprint = as_linear(parent.model), parent.fingerprint
    lacking = places[model.positions] < 0
    if not lacking.any():
        return Completed(normalised, places, np.zeros(len(model.offsets)))
    absent = model.positions[lacking]
    names = some([parent.features[at] for at in absent])
    if (
        fingerprint is None
        or lacking.mean() > MAX_MISSING
        or not np.isin(absent, fingerprint.positions).all()
    ):
        raise _refusal(names, "")
    present, targets = (
        np.flatnonzero(places[fingerprint.positions] >= 0),
        fingerprint.positions.searchsorted(absent),
    )
    if len(present) < 2:
        raise _refusal(names, "")
    # Each row is a prediction less its target, and so sums to zero.
    misses = np.array([_miss(fingerprint, present, target) for target in targets.tolist()])
    in_scores = model.effects[:, lacking] @ misses
    errors = np.sqrt((covariances(fingerprint, in_scores) * in_scores).sum(axis=1))
    cost = math.hypot(*errors) / max(math.hypot(*fingerprint.score_spreads), 1e-300)
    if cost > MAX_COST:
        raise _refusal(
            names, f", and predicting that would err by {cost:.0%} of the scores' spread"
        )
    log.warning(
        "The new platform lacks %s, so the child predicts that, with an error of %.2g in the "
        "score. If it is there under another name, map that instead.",
        names,
        errors.max(),
    )

    width = len(normalised.features)
    rows, columns = np.nonzero(misses * np.isin(np.arange(misses.shape[1]), present))
    step = Combine(
        np.append(np.arange(width), places[fingerprint.positions[columns]]),
        np.append(np.ones(width, np.intp), np.bincount(rows)),
        np.append(np.ones(width), misses[rows, columns]),
        np.append(np.zeros(width), -misses @ fingerprint.means),
    )
    places = places.copy()
    places[absent] = width + np.arange(len(absent))
    features = (*normalised.features, *(parent.features[at] for at in absent))
    steps, values = (*normalised.steps, step), step.apply(normalised.values)
    return Completed(
        replace(normalised, steps=steps, features=features, values=values), places, errors
    )


def _miss(profile: Profile, present: Indices, target: int) -> Floats:
    """Weights on all features: -1 for the target, and for a few others what best predicts it.

    Those sum to 1, so the prediction moves with the sample's level.
    """
    chosen = present
    for count in (max(len(present) // 4, PREDICTORS), PREDICTORS, PREDICTORS):
        own = profile.on(np.append(chosen, target))
        # A surprise is linear in the values, and is the target less its best prediction.
        factors = -own.figures(np.eye(len(own.means))).surprises[:-1, -1]
        used, chosen = (
            chosen,
            chosen[np.sort(np.argsort(-np.abs(factors) * own.spreads[:-1])[:count])],
        )
    miss = np.zeros(len(profile.means))
    miss[used], miss[target] = factors / factors.sum(), -1
    return miss


def _refusal(names: str, cost: str) -> InputError:
    detail = Message(
        "the new platform lacks {absent}, or has many gaps there{cost}; give their other names "
        "with {gene_map}, or train again with that platform's features as {panel}",
        absent=names,
        cost=cost,
    )
    return InputError("missing_feature", detail)
