"""Divides samples into folds."""

import numpy as np

from scorer.arrays import Floats, Indices, Mask

FOLDS = 10


def stratified_folds(target: Floats, count: int, seed: int) -> Indices:
    """Each sample's fold. Every fold gets its share of each class, or of each range of numbers."""
    random = np.random.default_rng(seed)
    count = min(count, len(target))
    shuffled = random.permutation(len(target))
    by_target = shuffled[np.argsort(target[shuffled], kind="stable")]
    turns = np.arange(len(target)) % count
    if len(np.unique(target)) > count:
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
