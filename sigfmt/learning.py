"""From normalised values to one model, with whatever the author asks of its panel of features."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from scorer.arrays import Floats, Indices
from scorer.errors import UsageError
from scorer.parallel import in_parallel
from sigfmt.crossvalidation import Selection, select
from sigfmt.folds import FOLDS, stratified_folds
from sigfmt.learners.base import Learner
from sigfmt.learners.penalised import penalised_candidates
from sigfmt.target import Target

# Where a plan has several stages, each outer fold repeats them all.
STAGED_OUTER_FOLDS = 5

# For --paired: the weights tried for the platforms' residual covariance, the share of it that is
# shrunk to its diagonal, and how many times larger than the plain panel the new one may be.
STRENGTHS = (0.1, 0.5, 2.0)
SHRINKAGE = 0.5
PANEL_GROWTH = 2


@dataclass(frozen=True)
class Residuals:
    """What sample and feature effects leave of the differences between two platforms."""

    samples: Indices
    values: Floats  # those samples x features

    def of(self, samples: Indices) -> "Residuals":
        kept = np.isin(self.samples, samples)
        return Residuals(samples.searchsorted(self.samples[kept]), self.values[kept])


@dataclass(frozen=True)
class Plan:
    learner: Learner
    setting: float | None = None
    max_features: int | None = None
    threshold: float | None = None
    residuals: Residuals | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.max_features is not None and (self.max_features < 2 or not self.learner.tuned):
            raise UsageError(
                "bad_max_features", "--max-features is at least 2, and not for the SVM"
            )
        if self.residuals is not None and self.learner.penalty is None:
            raise UsageError("wrong_method", "--paired needs --method zero-sum or lasso")


def learn(plan: Plan, values: Floats, target: Target) -> tuple[Selection, str]:
    """The model with honest held-out scores, and how those came about."""
    folds = stratified_folds(target.values, FOLDS, plan.seed)
    if plan.threshold is None and plan.residuals is None:
        nested = "nested " if plan.learner.tuned and plan.setting is None else ""
        selection = select(
            plan.learner, values, target, folds, plan.setting, max_features=plan.max_features
        )
        return selection, f"{nested}{folds.max() + 1}-fold cross-validation"

    selection, outer = _staged(plan, values, target, folds), folds % STAGED_OUTER_FOLDS

    def held_out(fold: int) -> Floats:
        inside = np.flatnonzero(outer != fold)
        own = replace(plan, residuals=plan.residuals and plan.residuals.of(inside))
        inner = np.unique(folds[inside], return_inverse=True)[1]
        model = _staged(own, values[inside], target.subset(inside), inner).model
        return model.scores(values[outer == fold])

    scores = np.empty_like(selection.held_out)
    for fold, part in enumerate(in_parallel(held_out, range(outer.max() + 1), "Outer folds")):
        scores[outer == fold] = part
    return replace(selection, held_out=scores), f"nested {outer.max() + 1}-fold cross-validation"


def _staged(plan: Plan, values: Floats, target: Target, folds: Indices) -> Selection:
    first = _transferable(plan, values, target, folds)
    if plan.threshold is None:
        return first
    sizes = np.abs(first.model.weights).max(axis=0)
    kept = first.model.positions[sizes >= plan.threshold]
    if len(kept) < 2:
        if len(sizes) < 2:
            return first
        # A zero sum needs two features.
        kept = np.sort(first.model.positions[np.argsort(-sizes)[:2]])
    residuals = plan.residuals and replace(plan.residuals, values=plan.residuals.values[:, kept])
    refit = _transferable(replace(plan, residuals=residuals), values[:, kept], target, folds)
    model = replace(refit.model, positions=kept[refit.model.positions])
    # The second round's folds have had a say in its features, so they cannot show a signal.
    settings = refit.settings | {"weight_threshold": plan.threshold}
    return replace(refit, model=model, settings=settings, evidence=first.evidence)


def _transferable(plan: Plan, values: Floats, target: Target, folds: Indices) -> Selection:
    """Of the strengths that predict as well as none, the one whose scores drift least."""
    if plan.residuals is None or plan.learner.penalty is None or len(plan.residuals.samples) < 2:
        return select(
            plan.learner,
            values,
            target,
            folds,
            plan.setting,
            nested=False,
            max_features=plan.max_features,
        )
    residuals, penalty = plan.residuals, plan.learner.penalty
    variances = (residuals.values**2).sum(axis=0)
    variances = (variances + 5 * np.median(variances) / len(residuals.samples)) / (
        len(residuals.samples) + 5
    )

    # A noisy feature also pays more to enter at all, which keeps the panel small.
    noisiness = np.maximum(np.sqrt(variances / max(np.median(variances), 1e-12)), 0.5)

    def with_strength(strength: float, max_features: int | None) -> Selection:
        candidates = partial(
            penalised_candidates,
            penalty=replace(
                penalty,
                l1=penalty.l1 * (noisiness if strength else 1),
                ridge=strength * SHRINKAGE * variances,
            ),
            noise=(residuals.samples, residuals.values, strength * (1 - SHRINKAGE)),
        )
        learner = replace(plan.learner, candidates=candidates)
        chosen = select(
            learner, values, target, folds, plan.setting, nested=False, max_features=max_features
        )
        return replace(chosen, settings=chosen.settings | {"paired_strength": strength})

    plain = with_strength(0, plan.max_features)
    largest = plan.max_features or (
        None if plan.setting else max(2, PANEL_GROWTH * len(plain.model.positions))
    )
    tried = [with_strength(strength, largest) for strength in STRENGTHS]
    sound = [
        one
        for one in tried
        if len(one.model.positions) and one.loss <= plain.loss + plain.loss_error
    ]
    return replace(min([plain, *sound], key=lambda one: one.drift), evidence=plain.evidence)
