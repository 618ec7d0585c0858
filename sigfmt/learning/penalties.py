"""From a user's terms to the solver's penalty."""

import numpy as np
from numpy.typing import ArrayLike

from scorer.parts import Floats, UsageError
from sigfmt.solver.homotopy import Penalty


def elastic_net(
    features: int,
    alpha: float,
    factors: ArrayLike | None,
    covariates: ArrayLike,
    *,
    tied: bool = True,
) -> Penalty:
    """`covariates` are the positions of the columns outside both penalty and constraint."""
    if not 0 <= alpha <= 1:
        raise UsageError("bad_alpha", "alpha runs from 0, for ridge, to 1, for the lasso")
    sizes = np.ones(features) if factors is None else np.array(factors, dtype=float)
    if sizes.shape != (features,) or not (np.isfinite(sizes) & (sizes >= 0)).all():
        raise UsageError("bad_penalty_factors", "give each feature a finite factor of at least 0")
    inside = np.ones(features, bool)
    try:
        inside[np.asarray(covariates, dtype=np.intp)] = False
    except (IndexError, ValueError):
        raise UsageError("bad_covariates", "give covariates as positions of columns") from None
    sizes *= inside
    if not sizes.any():
        raise UsageError(
            "bad_penalty_factors", "no feature is penalised; give some a factor above 0"
        )
    return Penalty(l1=alpha * sizes, l2=(1 - alpha) * sizes, tied=inside & tied)


def checked_lambdas(lambdas: ArrayLike) -> Floats:
    grid = np.array(lambdas, dtype=float).ravel()
    if not len(grid) or not (np.isfinite(grid) & (grid > 0)).all():
        raise UsageError("bad_lambda", "lambda must be a finite number above 0")
    return grid
