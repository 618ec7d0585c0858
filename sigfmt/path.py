"""The zero-sum elastic net on plain arrays, over a grid of lambdas."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scorer.parts import Floats, InputError, Message, UsageError
from scorer.readers import refuse_unused
from sigfmt.dependencies import one_blas_thread
from sigfmt.learning import curves
from sigfmt.learning.folds import checked_seed, fit_weights, fold_masks, make_folds
from sigfmt.learning.penalties import checked_lambdas, elastic_net
from sigfmt.solver.homotopy import Homotopy
from sigfmt.solver.losses import LOSSES
from sigfmt.stats.target import Target, weighted


@dataclass(frozen=True)
class ZeroSumPath:
    """What `zero_sum_path` found, with a row a lambda.

    `weights` has the shape (lambdas, features), or with several classes (lambdas, classes,
    features). With folds, `cv_loss` is the mean held-out loss and `cv_error` its standard error.
    """

    lambdas: Floats
    weights: Floats  # lambdas x features; for the multinomial family, lambdas x classes x features
    intercepts: Floats
    cv_loss: Floats | None  # the mean loss of held-out samples; None without folds
    cv_error: Floats | None  # its standard error

    def best(self, rule: str = "min") -> int:
        """The row that cross-validation chooses, by the `rule` "min" or "1se".

        >>> row = sigfmt.zero_sum_path(X, y, folds=5).best("1se")
        """
        if self.cv_loss is None or self.cv_error is None:
            raise UsageError(
                "bad_folds", Message("this path was fitted without folds; give {folds}")
            )
        falling = np.argsort(-self.lambdas)
        return int(
            falling[
                curves.chosen(self.cv_loss[falling, None], self.cv_error[falling, None], rule)[0]
            ]
        )


def zero_sum_path(
    X: Any,
    y: Any,
    *,
    family: str = "gaussian",
    lambdas: ArrayLike | None = None,
    folds: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    alpha: float = 1.0,
    sample_weights: ArrayLike | None = None,
    balance: bool = False,
    penalty_factors: ArrayLike | None = None,
    covariates: ArrayLike = (),
    seed: int | None = 0,
) -> ZeroSumPath:
    """Minimise `mean loss + lambda * sum(factor * (alpha |b| + (1 - alpha) b^2 / 2))`, `sum b = 0`.

    Parameters
    ----------
    X : array or sparse matrix of shape (samples, features)
        On a log scale.
    y : array of shape (samples,), or for Cox (samples, 2) with a time and an event each
        Classes go in sorted order.
    family : "gaussian", "binomial", "multinomial" or "cox", default "gaussian"
    lambdas : floats, optional
        A given grid is fitted whole. The default one ends once cross-validation has turned.
    folds : int, or array of shape (samples,), optional
        A number of stratified folds, or each sample's fold.
    groups : array of shape (samples,), optional
        Samples that must share a fold.
    alpha : float, default 1
        From 0, for ridge, to 1, for the lasso.
    sample_weights : array of shape (samples,), optional
    balance : bool, default False
        Gives every class the same total weight.
    penalty_factors : array of shape (features,), optional
    covariates : positions of columns
        These are outside both penalty and constraint.
    seed : int, default 0
        Decides the folds. None draws one.

    Examples
    --------
    >>> path = sigfmt.zero_sum_path(X, y, family="binomial", folds=10)
    >>> weights = path.weights[path.best("1se")]
    """
    if folds is None:
        refuse_unused(Message("without {folds}"), groups=groups)
    values = np.asarray(X.toarray() if hasattr(X, "toarray") else X, dtype=float)
    target = weighted(array_target(y, family), sample_weights, balance=balance)
    if values.ndim != 2 or values.shape[1] < 2 or len(values) != len(target.values):
        raise InputError(
            "wrong_shape",
            f"X has shape {values.shape}, and y has {len(target.values)} samples; give samples x "
            "features, at least 2 of those",
        )
    if not np.isfinite(values).all():
        raise InputError("not_finite", "X holds NaN or infinity; remove those")
    penalty = elastic_net(values.shape[1], alpha, penalty_factors, covariates)
    fold_of = None if folds is None else make_folds(target, folds, checked_seed(seed), groups)
    weights_by_fit = fit_weights(
        np.ones((1, len(values)), bool) if fold_of is None else fold_masks(fold_of), target
    )
    loss = LOSSES[family](target.values)

    with one_blas_thread():
        homotopy = Homotopy(values, loss, weights_by_fit, penalty)
        grid = homotopy.default_lambdas() if lambdas is None else checked_lambdas(lambdas)
        weights = np.zeros((len(grid), loss.outputs, values.shape[1]))
        intercepts, curve = np.zeros(weights.shape[:2]), np.zeros((2, len(grid), 1))
        falling, fitted = np.argsort(-grid), len(grid)
        for row, optimum in zip(falling, homotopy.follow(grid[falling]), strict=True):
            weights[row][:, optimum.features], intercepts[row] = (
                optimum.weights,
                optimum.intercepts,
            )
            if fold_of is not None:
                held_out = optimum.scores[fold_of + 1, :, np.arange(len(values))].T
                curve[:, row] = curves.mean_and_error(
                    loss.each(held_out[None], weights_by_fit[:1]), weights_by_fit[:1]
                )
                if lambdas is None and curves.turned(*curve[:, : row + 1]):
                    fitted = row + 1
                    break
    outputs = slice(None) if family == "multinomial" else 0
    cv_loss, cv_error = (None, None) if fold_of is None else curve[:, :fitted, 0]
    return ZeroSumPath(
        grid[:fitted], weights[:fitted, outputs], intercepts[:fitted, outputs], cv_loss, cv_error
    )


def array_target(y: Any, family: str) -> Target:
    if family not in LOSSES:
        raise UsageError("unknown_family", f"{family!r} is none of {', '.join(LOSSES)}")
    labels = np.column_stack(y) if family == "cox" and isinstance(y, tuple) else np.asarray(y)
    if labels.dtype.names:
        # scikit-survival's records have the event first.
        labels = np.column_stack(
            sorted(
                (labels[name] for name in labels.dtype.names), key=lambda part: part.dtype == bool
            )
        )
    if labels.shape[1:] != ((2,) if family == "cox" else ()) or not labels.size:
        raise InputError("wrong_shape", "give one y a sample; for Cox, a time and an event each")
    classes: tuple[str, ...] = ()
    if family in ("binomial", "multinomial") and (labels == labels).all():
        names, labels = np.unique(labels, return_inverse=True)
        classes = tuple(map(str, names))
        if len(classes) < 2 or (family == "binomial" and len(classes) > 2):
            raise InputError(
                "not_two_classes", f"y has {len(classes)} class(es), unlike the {family} family"
            )
    values = labels.astype(float)
    if not np.isfinite(values).all():
        raise InputError("not_finite", "y holds NaN or infinity; remove those")
    if family == "cox" and not (np.isin(values[:, 1], (0, 1)).all() and values[:, 0].min() >= 0):
        raise InputError("bad_event", "y must be a time of at least 0, then an event of 0 or 1")
    return Target(family, values, classes)
