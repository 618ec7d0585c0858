"""Divides samples into folds."""

import numpy as np
from numpy.typing import ArrayLike

from scorer.parts import Floats, Indices, InputError, Mask, UsageError
from sigfmt.stats.target import Target

FOLDS = 10  # as in glmnet
MAX_FOLDS = 1000


def checked_seed(seed: int | None) -> int:
    """None asks for a seed of chance, as in scikit-learn."""
    if seed is None:
        return int(np.random.default_rng().integers(2**31))
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**31:
        raise UsageError("bad_seed", "the seed must be a whole number from 0 to 2147483647")
    return int(seed)


def make_folds(
    target: Target, folds: ArrayLike = FOLDS, seed: int = 0, groups: ArrayLike | None = None
) -> Indices:
    """Each sample's fold, from 0. `folds` is their number, or each sample's own."""
    given = np.asarray(folds)
    strata = target.values[:, 1] if target.family == "cox" else target.values
    if groups is not None and np.shape(groups) != strata.shape:
        raise UsageError("bad_folds", "give one group a sample")
    group_of = None if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
    if given.shape == strata.shape:
        fold_of = np.unique(given, return_inverse=True)[1]
        if (
            group_of is not None
            and len(set(zip(group_of, fold_of, strict=True))) > group_of.max() + 1
        ):
            raise UsageError("bad_folds", "the given folds split a group; give one or the other")
    elif given.ndim or not 2 <= int(given) <= MAX_FOLDS:
        raise UsageError("bad_folds", f"give 2 to {MAX_FOLDS} folds, or each sample's fold")
    elif group_of is None:
        fold_of = stratified_folds(strata, int(given), seed)
    else:
        means = np.bincount(group_of, strata) / np.bincount(group_of)
        fold_of = stratified_folds(means, int(given), seed)[group_of]
    if not 1 <= fold_of.max() < MAX_FOLDS:
        raise UsageError("bad_folds", f"the samples must fall into 2 to {MAX_FOLDS} folds")
    return fold_of


def stratified_folds(strata: Floats, count: int, seed: int) -> Indices:
    """Every fold gets its part of each class, or of each range of numbers."""
    random = np.random.default_rng(checked_seed(seed))
    count = min(count, len(strata))
    shuffled = random.permutation(len(strata))
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    turns = np.arange(len(strata)) % count
    sizes = np.unique(strata, return_counts=True)[1]
    if sizes.min() == 1 and len(sizes) > count:
        # Numbers have few ties to shuffle, so each run of neighbours is dealt in its own order.
        rounds = [random.permutation(count) for _ in range(0, len(strata), count)]
        turns = np.concatenate(rounds)[: len(strata)]
    folds = np.empty(len(strata), np.intp)
    folds[by_stratum] = turns
    return folds


def fold_masks(folds: Indices) -> Mask:
    """Fits x samples: first the fit on all samples, then one without each fold."""
    masks: Mask = folds != np.arange(-1, folds.max() + 1)[:, None]
    return masks


def fit_weights(masks: Mask, target: Target) -> Floats:
    """How much each sample counts in each fit. Every fit must have something to learn from."""
    weighted = masks * (1.0 if target.weights is None else target.weights)
    needed = target.values[None, :, 1] if target.family == "cox" else target.indicators
    if not weighted.any(axis=1).all() or not (weighted @ needed.T).all():
        lost = (
            "events"
            if target.family == "cox"
            else "samples of one class"
            if target.classes
            else "samples"
        )
        raise InputError(
            "one_class",
            f"a fit has no {lost} left once its folds are held out; use more or stratified folds",
        )
    sample_weights: Floats = weighted / weighted.sum(axis=1, keepdims=True)
    return sample_weights
