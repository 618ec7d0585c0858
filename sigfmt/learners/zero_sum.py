from collections.abc import Iterator

import numpy as np

from scorer.arrays import Floats
from sigfmt.learners.base import Candidate
from sigfmt.path import checked_lambdas
from sigfmt.solver.homotopy import Homotopy
from sigfmt.solver.losses import LOSSES
from sigfmt.target import Target


def zero_sum_candidates(
    values: Floats, target: Target, shares: Floats, penalty: float | None
) -> Iterator[Candidate]:
    loss = LOSSES[target.family](target.values)
    homotopy = Homotopy(values, loss, shares)
    grid = homotopy.default_lambdas() if penalty is None else checked_lambdas(penalty)
    for setting, optimum in zip(grid.tolist(), homotopy.follow(grid), strict=True):
        active = np.flatnonzero(optimum.weights[0])
        yield Candidate(
            setting,
            optimum.features[active],
            optimum.weights[:1, active],
            optimum.intercepts[:1],
            optimum.scores[:, :, None],
            loss.link,
        )
