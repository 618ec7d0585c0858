"""Least squares on the features that correlate most with the target. A baseline."""

from collections.abc import Iterator

import numpy as np

from scorer.parts import Floats, UsageError
from sigfmt.learning.learners.base import Candidate, linear_candidate
from sigfmt.stats.correlation import correlation
from sigfmt.stats.target import Target

MAX_FEATURES = 50


def filtered_ols_candidates(
    values: Floats, target: Target, sample_weights: Floats, count: float | None
) -> Iterator[Candidate]:
    masks = sample_weights > 0
    most = min(values.shape[1], int(masks.sum(axis=1).min()) - 2)
    if count is not None and count not in range(1, most + 1):
        raise UsageError(
            "bad_lambda", f"for filtered-ols it is the number of features, 1 to {most}"
        )
    rankings = [
        np.argsort(-np.abs(correlation(values[mask].T, target.values[mask]))) for mask in masks
    ]
    for size in range(1, min(most, MAX_FEATURES) + 1) if count is None else [int(count)]:
        features = np.unique([ranking[:size] for ranking in rankings])
        weights, offsets = np.zeros((len(masks), 1, len(features))), np.zeros((len(masks), 1))
        for fit, (mask, ranking) in enumerate(zip(masks, rankings, strict=True)):
            taken, y = values[np.ix_(mask, ranking[:size])], target.values[mask]
            solution = np.linalg.lstsq(taken - taken.mean(axis=0), y - y.mean(), rcond=None)[0]
            weights[fit, 0, features.searchsorted(ranking[:size])] = solution
            offsets[fit] = y.mean() - taken.mean(axis=0) @ solution
        yield linear_candidate(float(size), features, weights, offsets, values, "identity")
