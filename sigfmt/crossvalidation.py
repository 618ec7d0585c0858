"""Chooses a learner's setting, and scores each sample by a model that was chosen without it.

The inner folds of nested cross-validation are the other outer folds. The fit without folds
i and j then serves both, so ten folds need 56 fits in place of 111.
"""

from dataclasses import dataclass, replace

import numpy as np

from scorer.arrays import Floats, Indices
from scorer.model import Model
from sigfmt.folds import equal_shares, fold_masks
from sigfmt.learners.base import Learner
from sigfmt.metrics import predicted_classes
from sigfmt.solver.losses import LOSSES
from sigfmt.target import Target

# A curve has clearly turned once it is this far above a minimum that lies this far back.
TURNED_RATIO = 1.1
TURNED_CANDIDATES = 10


@dataclass(frozen=True)
class Selection:
    setting: float
    model: Model
    curve: Floats  # candidates x (setting, held-out loss, its standard error)
    held_out: Floats  # samples x scores, from models that never saw the sample
    # How far held-out samples are better predicted than with no features, in standard errors.
    evidence: float


def select(
    learner: Learner,
    values: Floats,
    target: Target,
    folds: Indices,
    setting: float | None,
    *,
    nested: bool = True,
) -> Selection:
    """Unless `nested`, the held-out scores have had a say in the choice, and so flatter it."""
    count, samples = int(folds.max()) + 1, np.arange(len(folds))
    masks = fold_masks(folds)
    # scorer_of[i, s] is the fit that scores sample s in choice i: 0 is the final choice, and
    # choice i is made without fold i - 1.
    scorer_of = np.tile(folds + 1, (count + 1, 1))
    choosers = equal_shares(masks)
    if nested and learner.tuned and setting is None:
        first, second = np.triu_indices(count, 1)
        pair = np.zeros((count, count), np.intp)
        pair[first, second] = pair[second, first] = len(masks) + np.arange(len(first))
        scorer_of[1:] = pair[:, folds]
        masks = np.vstack([masks, masks[first + 1] & masks[second + 1]])

    shares = equal_shares(masks)
    candidates, held_out, curve, mean_losses = [], [], [], []
    for candidate in learner.candidates(values, target, shares, setting):
        scores = candidate.scores[scorer_of, samples]
        losses = _losses(learner, target, scores)
        candidates.append(replace(candidate, scores=scores[:0].copy()))
        held_out.append(scores[0].copy())
        curve.append((candidate.setting, losses[0].mean(), _standard_error(losses[0])))
        mean_losses.append((losses * choosers).sum(axis=1))
        # Counts of errors are too coarse to show a turn.
        if not learner.by_errors and _turned(np.array(mean_losses)):
            break

    best = np.argmin(mean_losses, axis=0)
    gain = _null_losses(learner, target, shares, folds) - _losses(
        learner, target, held_out[best[0]]
    )
    fit = candidates[best[0]]
    offsets = tuple(fit.offsets.tolist())
    return Selection(
        fit.setting,
        Model(fit.features, fit.weights, offsets, fit.link, target.classes, learner.zero_sum),
        np.array(curve),
        np.array(held_out)[best[folds + 1], samples],
        float(gain.mean() / max(_standard_error(gain), 1e-300)),
    )


def _losses(learner: Learner, target: Target, scores: Floats) -> Floats:
    if learner.by_errors:
        wrong: Floats = 1.0 * (predicted_classes(scores) != target.values)
        return wrong
    return LOSSES[target.family](target.values).each(scores[..., 0])


def _null_losses(learner: Learner, target: Target, shares: Floats, folds: Indices) -> Floats:
    """What each held-out sample costs a model with no features."""
    if learner.by_errors:
        wrong: Floats = 1.0 - target.indicators[target.indicators.sum(axis=1).argmax()]
        return wrong
    loss = LOSSES[target.family](target.values)
    return loss.each(loss.null_intercepts(shares)[folds + 1])


def _standard_error(values: Floats) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def _turned(curves: Floats) -> bool:
    since_best = len(curves) - 1 - curves.argmin(axis=0)
    risen = curves[-1] > TURNED_RATIO * curves.min(axis=0)
    return bool((risen & (since_best >= TURNED_CANDIDATES)).all())
