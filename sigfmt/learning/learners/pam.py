"""Nearest shrunken centroids. Its discriminant is linear, since all classes share one variance."""

from collections.abc import Iterator

import numpy as np

from scorer.parts import Floats, UsageError
from sigfmt.learning.learners.base import Candidate, linear_candidate
from sigfmt.stats.target import Target

THRESHOLDS = 30  # the default of R's pamr


def pam_candidates(
    values: Floats, target: Target, sample_weights: Floats, threshold: float | None
) -> Iterator[Candidate]:
    if threshold is not None and not 0 <= threshold < np.inf:
        raise UsageError("bad_lambda", "PAM's threshold must be a finite number, at least 0")
    # Centring keeps the digits in the sums of squares below.
    middle = values.mean(axis=0)
    centred = values - middle
    members = (sample_weights > 0)[:, None, :] * target.indicators  # fits x classes x samples
    sizes = members.sum(axis=2, keepdims=True)
    total = sizes.sum(axis=1, keepdims=True)
    centroids = _each_times(members / sizes, centred)  # fits x classes x features
    overall = (sizes * centroids).sum(axis=1, keepdims=True) / total
    within = ((sample_weights > 0) @ centred**2)[:, None, :] - (sizes * centroids**2).sum(
        axis=1, keepdims=True
    )
    spread = np.sqrt(np.maximum(within, 0) / (total - len(target.classes)))
    spread += np.median(spread, axis=2, keepdims=True)
    spread[spread < 1e-6 * spread.max()] = np.inf  # most features are constant; these get no weight
    error = np.sqrt(1 / sizes - 1 / total)
    distance = (centroids - overall) / (spread * error)
    reach = np.abs(distance).max(axis=(0, 1))

    largest = float(np.abs(distance[0]).max())
    for setting in (
        np.linspace(largest, 0, THRESHOLDS).tolist() if threshold is None else [threshold]
    ):
        features = np.flatnonzero(reach > setting)
        shrunk = distance[:, :, features]
        shrunk -= np.clip(shrunk, -setting, setting)
        shrunk *= error
        weights = shrunk / spread[:, :, features]
        offsets = np.log(sizes / total)[:, :, 0] - np.einsum("fkp,fkp->fk", shrunk, shrunk) / 2
        offsets -= np.einsum("fkp,fp->fk", weights, overall[:, 0, features] + middle[features])
        link = "softmax"
        if len(target.classes) == 2:
            weights, offsets, link = np.diff(weights, axis=1), np.diff(offsets, axis=1), "logistic"
        yield linear_candidate(setting, features, weights, offsets, values, link)


def _each_times(stack: Floats, matrix: Floats) -> Floats:
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:2], -1)
