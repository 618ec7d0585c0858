"""Chooses a learner's setting, and scores each sample by a model that was chosen without it.

The inner folds of nested cross-validation are the other outer folds. The fit without folds
i and j then serves both, so ten folds need 56 fits in place of 111.
"""

from dataclasses import dataclass, replace

import numpy as np

from scorer.parts import Floats, Indices, InputError, LinearModel, Mask, Message
from sigfmt.learning import curves
from sigfmt.learning.folds import fit_weights, fold_masks
from sigfmt.learning.learners.base import Candidate, Learner, loss_of
from sigfmt.stats.metrics import predicted_classes
from sigfmt.stats.target import Target


@dataclass(frozen=True)
class Tuning:
    setting: float | None = None  # or else it is chosen
    rule: str = "min"
    max_features: int | None = None


@dataclass(frozen=True)
class Selection:
    model: LinearModel
    settings: dict[str, float]
    curve: Floats  # candidates x (setting, held-out loss, its standard error)
    loss: float  # the chosen row of the curve, as is the next
    loss_error: float
    held_out: Floats  # samples x scores, from models that never saw the sample
    folds: Indices  # each sample's
    panels: list[Indices]  # the features of those models, by fold
    # How far held-out samples are better predicted than with no features, in standard errors.
    evidence: float
    drift: float  # the held-out scores' noise between platforms, as a fraction of their variance


def select(
    learner: Learner,
    values: Floats,
    target: Target,
    folds: Indices,
    tuning: Tuning,
    *,
    nested: bool = True,
) -> Selection:
    """Unless `nested`, the held-out scores have had a say in the choice, and so flatter it."""
    masks, scorer_of = _fits(folds, nested=nested and learner.tuned and tuning.setting is None)
    sample_weights, samples = fit_weights(masks, target), np.arange(len(folds))
    choosers = sample_weights[: len(scorer_of)]
    candidates, means, errors = [], [], []
    for candidate in learner.candidates(values, target, sample_weights, tuning.setting):
        allowed = candidate.uses[: len(choosers)].sum(axis=1) <= (tuning.max_features or np.inf)
        if not allowed.any():
            break
        scores = candidate.scores[scorer_of, samples]
        drift = None if candidate.drift is None else candidate.drift[folds + 1, samples]
        uses = candidate.uses[: folds.max() + 2].copy()
        candidates.append(replace(candidate, scores=scores[0].copy(), uses=uses, drift=drift))
        mean, error = curves.mean_and_error(_losses(learner, target, scores, choosers), choosers)
        means.append(np.where(allowed, mean, np.inf))
        errors.append(error)
        # Counts of errors are too coarse to show a turn.
        if not learner.by_errors and curves.turned(np.array(means), np.array(errors)):
            break
    if not any(np.isfinite(mean[0]) for mean in means):
        raise InputError(
            "too_many_features",
            Message(
                "every model has over {most} features; raise {penalty} or {alpha}",
                most=tuning.max_features,
            ),
        )

    best = curves.chosen(np.array(means), np.array(errors), tuning.rule)
    curve = np.array(
        [
            (one.setting, mean[0], error[0])
            for one, mean, error in zip(candidates, means, errors, strict=True)
        ]
    )
    chosen: Candidate = candidates[best[0]]
    held_out = np.array([one.scores for one in candidates])[
        best[folds + 1] if len(best) > 1 else best[0], samples
    ]
    evidence = gain(learner, target, folds, candidates[curve[:, 1].argmin()].scores)
    if len(best) > 1:
        evidence = discounted(evidence, gain(learner, target, folds, held_out))
    outer = [candidates[at] for at in np.resize(best, folds.max() + 2)[1:]]
    offsets = tuple(chosen.offsets.tolist())
    return Selection(
        LinearModel(
            chosen.features, chosen.weights, offsets, chosen.link, target.classes, learner.zero_sum
        ),
        {learner.setting: chosen.setting},
        curve[np.isfinite(curve[:, 1])],
        loss=float(curve[best[0]][1]),
        loss_error=float(curve[best[0]][2]),
        held_out=held_out,
        folds=folds,
        panels=[one.used[one.uses[fit]] for fit, one in enumerate(outer, 1)],
        evidence=evidence,
        drift=0
        if chosen.drift is None
        else float(chosen.drift.mean() / max(chosen.scores.var(axis=0).mean(), 1e-300)),
    )


def gain(learner: Learner, target: Target, folds: Indices, held_out: Floats) -> float:
    """How far these scores beat a model with no features, in standard errors over patients."""
    sample_weights = fit_weights(fold_masks(folds), target)
    losses = _losses(learner, target, held_out[None], sample_weights[:1])[0]
    gains = _null_losses(learner, target, sample_weights, folds) - losses
    weights = sample_weights[0] * target.portions
    if target.patients is not None:
        totals, weights = (np.bincount(target.patients, one) for one in (weights * gains, weights))
        gains = totals / np.maximum(weights, 1e-300)
    mean, error = curves.mean_and_error(gains, weights / weights.sum())
    return float(mean) / max(float(error), 1e-300)


def discounted(best: float, nested: float) -> float:
    """The best of many candidates flatters itself. It counts only if choosing, as such, helps."""
    return best if nested > 0 else min(best, nested)


def _fits(folds: Indices, *, nested: bool) -> tuple[Mask, Indices]:
    """The samples of every fit; and for each choice, the fit that scores each sample.

    Choice 0 is the final one. Choice i is made without fold i - 1, and judges fit i.
    """
    masks = fold_masks(folds)
    if not nested:
        return masks, folds[None, :] + 1
    count = len(masks) - 1
    first, second = np.triu_indices(count, 1)
    pair = np.zeros((count, count), np.intp)
    pair[first, second] = pair[second, first] = len(masks) + np.arange(len(first))
    return np.vstack([masks, masks[first + 1] & masks[second + 1]]), np.vstack(
        [folds + 1, pair[:, folds]]
    )


def _losses(learner: Learner, target: Target, scores: Floats, sample_weights: Floats) -> Floats:
    """From choices x samples x scores."""
    if learner.by_errors:
        wrong: Floats = 1.0 * (predicted_classes(scores) != target.values)
        return wrong
    return loss_of(target).each(scores.transpose(0, 2, 1), sample_weights)


def _null_losses(
    learner: Learner, target: Target, sample_weights: Floats, folds: Indices
) -> Floats:
    """What each held-out sample costs a model with no features."""
    if learner.by_errors:
        wrong: Floats = 1.0 - target.indicators[target.indicators.sum(axis=1).argmax()]
        return wrong
    constant = loss_of(target).null_intercepts(sample_weights)[folds + 1]
    losses: Floats = _losses(learner, target, constant[None], sample_weights[:1])[0]
    return losses
