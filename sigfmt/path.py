"""The zero-sum lasso on plain arrays, over a grid of lambdas."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scorer.arrays import Floats, Indices
from scorer.errors import InputError, UsageError
from sigfmt.extra import one_blas_thread
from sigfmt.folds import equal_shares, fold_masks, stratified_folds
from sigfmt.solver.homotopy import Homotopy, Penalty
from sigfmt.solver.losses import LOSSES


@dataclass(frozen=True)
class ZeroSumPath:
    """A row a lambda."""

    lambdas: Floats
    weights: Floats  # lambdas x features
    intercepts: Floats
    cv_loss: Floats | None  # the mean loss of held-out samples; None without folds


def zero_sum_path(
    X: ArrayLike,
    y: ArrayLike,
    *,
    family: str = "gaussian",
    lambdas: ArrayLike | None = None,
    folds: ArrayLike | None = None,
    seed: int = 0,
) -> ZeroSumPath:
    """Minimise `mean loss + lambda * |b|_1` subject to `sum b = 0`, for each lambda.

    `X` is samples x features on a log scale. For the binomial family, the larger of the two
    values in `y` is the positive class. `folds` is each sample's fold, or a number of stratified
    folds to draw with `seed`. A given grid is fitted whole, and keeps its order.
    """
    if family not in LOSSES:
        raise UsageError("unknown_family", f"{family!r} is none of {', '.join(LOSSES)}")
    values, target = _checked(X, y, family)
    fold_of = None if folds is None else _fold_ids(folds, target, seed)
    masks = np.ones((1, len(target)), bool) if fold_of is None else fold_masks(fold_of)
    if family == "binomial" and any(np.ptp(target[mask]) == 0 for mask in masks):
        raise InputError("one_class", "one fold holds a whole class; use stratified folds")
    loss = LOSSES[family](target)

    with one_blas_thread():
        homotopy = Homotopy(values, loss, equal_shares(masks), Penalty())
        grid = homotopy.default_lambdas() if lambdas is None else checked_lambdas(lambdas)
        weights = np.zeros((len(grid), values.shape[1]))
        intercepts, cv_loss = np.zeros(len(grid)), np.zeros(len(grid))
        falling = np.argsort(-grid)
        for row, optimum in zip(falling, homotopy.follow(grid[falling]), strict=True):
            weights[row, optimum.features] = optimum.weights[0, 0]
            intercepts[row] = optimum.intercepts[0, 0]
            if fold_of is not None:
                held_out = optimum.scores[fold_of + 1, :, np.arange(len(target))].T
                cv_loss[row] = loss.mean(held_out[None], equal_shares(masks[:1]))[0]
    return ZeroSumPath(grid, weights, intercepts, None if fold_of is None else cv_loss)


def checked_lambdas(lambdas: ArrayLike) -> Floats:
    grid = np.array(lambdas, dtype=float).ravel()
    if not len(grid) or not (np.isfinite(grid) & (grid > 0)).all():
        raise UsageError("bad_lambda", "lambda must be a finite number above 0")
    return grid


def _checked(X: ArrayLike, y: ArrayLike, family: str) -> tuple[Floats, Floats]:
    values, labels = np.asarray(X, dtype=float), np.asarray(y)
    if values.ndim != 2 or values.shape[1] < 2 or labels.shape != values.shape[:1]:
        raise InputError(
            "wrong_shape",
            f"X has shape {values.shape} and y {labels.shape}; give samples x features, "
            "at least 2 of those, and one y a sample",
        )
    if not np.isfinite(values).all() or (labels != labels).any():
        raise InputError("not_finite", "X or y holds NaN or infinity; remove those")
    if family == "binomial":
        classes, labels = np.unique(labels, return_inverse=True)
        if len(classes) != 2:
            raise InputError("not_two_classes", f"y has {len(classes)} values; binomial needs 2")
    return values, labels.astype(float)


def _fold_ids(folds: ArrayLike, target: Floats, seed: int) -> Indices:
    given = np.asarray(folds)
    if given.ndim == 0 and int(given) > 1:
        return stratified_folds(target, int(given), seed)
    names, ids = np.unique(given, return_inverse=True)
    if given.shape != target.shape or len(names) < 2:
        raise UsageError("bad_folds", "give at least 2 folds: their number, or each sample's fold")
    return ids
