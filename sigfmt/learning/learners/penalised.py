"""The lasso, with and without the zero-sum constraint."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scorer.parts import Floats, Indices
from scorer.runtime import report_progress
from sigfmt.learning.learners.base import Candidate, loss_of
from sigfmt.learning.penalties import checked_lambdas
from sigfmt.solver.homotopy import Homotopy, Penalty
from sigfmt.stats.target import Target


def penalised_candidates(
    values: Floats,
    target: Target,
    sample_weights: Floats,
    setting: float | None,
    *,
    penalty: Penalty,
    noise: tuple[Indices, Floats, float] | None = None,
) -> Iterator[Candidate]:
    """`noise` is some samples, their residuals on a second platform, and the weight of those."""
    loss, count = loss_of(target), len(values)
    if noise is not None:
        paired, residuals, strength = noise
        seen = sample_weights[:, paired] > 0
        penalty = replace(
            penalty,
            noise=(residuals, strength * seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)),
        )
    homotopy = Homotopy(values, loss, sample_weights, penalty)
    grid = homotopy.default_lambdas() if setting is None else checked_lambdas(setting)
    for at, optimum in enumerate(homotopy.follow(grid)):
        report_progress("Lambdas", at + 1, len(grid))
        active = optimum.uses
        drift = None
        if noise is not None:
            drift = np.zeros(sample_weights.shape)
            drift[:, paired] = (optimum.scores[..., count:] ** 2).mean(axis=1)
        yield Candidate(
            float(grid[at]),
            optimum.features[active[0]],
            optimum.weights[:, active[0]],
            optimum.intercepts,
            optimum.scores[..., :count].transpose(0, 2, 1),
            optimum.features,
            active,
            loss.link,
            drift,
        )
