"""Divides samples into folds."""

import numpy as np

from scorer.arrays import Floats, Indices, Mask
from scorer.errors import UsageError

FOLDS = 10


def checked_seed(seed: int) -> int:
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**31:
        raise UsageError("bad_seed", "the seed must be a whole number from 0 to 2147483647")
    return int(seed)


def stratified_folds(target: Floats, count: int, seed: int) -> Indices:
    """Each sample's fold. Every fold gets its share of each class, or of each range of numbers."""
    random = np.random.default_rng(checked_seed(seed))
    count = min(count, len(target))
    shuffled = random.permutation(len(target))
    by_target = shuffled[np.argsort(target[shuffled], kind="stable")]
    turns = np.arange(len(target)) % count
    if np.unique(target, return_counts=True)[1].min() == 1 and len(set(target.tolist())) > count:
        # Numbers have few ties to shuffle, so each run of neighbours is dealt in its own order.
        rounds = [random.permutation(count) for _ in range(0, len(target), count)]
        turns = np.concatenate(rounds)[: len(target)]
    folds = np.empty(len(target), np.intp)
    folds[by_target] = turns
    return folds


def fold_masks(folds: Indices) -> Mask:
    """Fits x samples: first the fit on all samples, then one without each fold."""
    masks: Mask = folds != np.arange(-1, folds.max() + 1)[:, None]
    return masks


def equal_shares(masks: Mask) -> Floats:
    shares: Floats = masks / masks.sum(axis=1, keepdims=True)
    return shares
