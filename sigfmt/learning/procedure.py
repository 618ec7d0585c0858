"""From normalised values to one model, with whatever the author asks of its panel of features."""

from dataclasses import dataclass, replace

import numpy as np

from scorer.parts import Floats, Indices, LinearModel, Message, UsageError
from scorer.runtime import in_parallel
from sigfmt.learning.crossvalidation import Selection, Tuning, discounted, gain, select
from sigfmt.learning.learners import penalised
from sigfmt.learning.learners.base import Learner
from sigfmt.stats.target import Target

# Where a procedure fits more than once, each outer fold repeats it all.
OUTER_FOLDS = 5
MAX_NESTED_FOLDS = 12  # beyond this, a fit without each pair of folds would take too long

# With paired samples, chosen on the transfer benchmark's cohorts:
# the weights tried for the platforms' residual covariance, the fraction of it that is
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
        retained = np.isin(self.samples, samples)
        return Residuals(samples.searchsorted(self.samples[retained]), self.values[retained])


@dataclass(frozen=True)
class Procedure:
    learner: Learner
    tuning: Tuning
    threshold: float | None = None
    residuals: Residuals | None = None
    covariates: int = 0  # how many of the last columns are covariates

    def __post_init__(self) -> None:
        largest = self.tuning.max_features
        if largest is not None and (largest < 2 or not self.learner.tuned):
            raise UsageError(
                "bad_max_features", Message("{max_features} is at least 2, and not for the SVM")
            )
        if self.threshold is not None and not 0 <= self.threshold < np.inf:
            raise UsageError(
                "bad_threshold", Message("{threshold} must be a finite number, at least 0")
            )

    def on(self, columns: Indices) -> "Procedure":
        penalty, residuals = self.learner.penalty, self.residuals
        learner = self.learner if penalty is None else penalised(penalty.on(columns))
        return replace(
            self,
            learner=learner,
            residuals=residuals and replace(residuals, values=residuals.values[:, columns]),
        )


def cross_validate(
    procedure: Procedure, values: Floats, target: Target, folds: Indices
) -> tuple[Selection, str]:
    """The model with honest held-out scores, and how those came about."""
    count, tuned = (
        int(folds.max()) + 1,
        procedure.learner.tuned and procedure.tuning.setting is None,
    )
    if (
        procedure.threshold is None
        and procedure.residuals is None
        and not (tuned and count > MAX_NESTED_FOLDS)
    ):
        design = f"{'nested ' * tuned}{count}-fold cross-validation"
        if tuned and count < 3:
            raise UsageError(
                "bad_folds",
                Message("nested cross-validation needs 3 folds; give more, or {penalty}"),
            )
        return select(procedure.learner, values, target, folds, procedure.tuning), design
    if count < 3:
        raise UsageError("bad_folds", "nested cross-validation needs 3 folds; give more")
    selection, outer = choose(procedure, values, target, folds), folds % OUTER_FOLDS

    def without(fold: int) -> LinearModel:
        inside = np.flatnonzero(outer != fold)
        own = replace(procedure, residuals=procedure.residuals and procedure.residuals.of(inside))
        inner = np.unique(folds[inside], return_inverse=True)[1]
        return choose(own, values[inside], target.subset(inside), inner).model

    scores = np.empty_like(selection.held_out)
    models = list(in_parallel(without, range(outer.max() + 1), "Outer folds"))
    for fold, model in enumerate(models):
        scores[outer == fold] = model.scores(values[outer == fold])
    evidence = discounted(selection.evidence, gain(procedure.learner, target, folds, scores))
    design = f"nested {outer.max() + 1}-fold cross-validation"
    panels = [model.positions for model in models]
    return replace(
        selection, held_out=scores, folds=outer, panels=panels, evidence=evidence
    ), design


def choose(procedure: Procedure, values: Floats, target: Target, folds: Indices) -> Selection:
    """The model alone. Its held-out scores have had a say in it, and so flatter it."""
    first, features = (
        _transferable(procedure, values, target, folds),
        values.shape[1] - procedure.covariates,
    )
    sizes = np.abs(first.model.weights).max(axis=0)[first.model.positions < features]
    if procedure.threshold is None or len(sizes) < 2:
        return first
    # A zero sum needs two features.
    largest = np.flatnonzero(sizes >= min(procedure.threshold, np.sort(sizes)[-2]))
    retained = np.append(first.model.positions[largest], np.arange(features, values.shape[1]))
    refit = _transferable(procedure.on(retained), values[:, retained], target, folds)
    model = replace(refit.model, positions=retained[refit.model.positions])
    # The second round's folds have had a say in its features, so they cannot show a signal.
    settings = refit.settings | {"weight_threshold": procedure.threshold}
    return replace(refit, model=model, settings=settings, evidence=first.evidence)


def _transferable(
    procedure: Procedure, values: Floats, target: Target, folds: Indices
) -> Selection:
    """Of the strengths that predict as well as none, the one whose scores drift least."""
    residuals, penalty, tuning = procedure.residuals, procedure.learner.penalty, procedure.tuning
    if residuals is None or penalty is None or len(residuals.samples) < 2:
        return select(procedure.learner, values, target, folds, tuning, nested=False)
    squares, count = (residuals.values**2).sum(axis=0), len(residuals.samples)
    variances = (squares + 5 * np.median(squares) / count) / (count + 5) * (squares > 0)
    # A noisy feature also pays more to enter at all, which keeps the panel small.
    noisiness = np.maximum(np.sqrt(variances / max(np.median(variances), 1e-12)), 0.5)

    def with_strength(strength: float, tuning: Tuning) -> Selection:
        own = replace(penalty, l1=penalty.l1 * noisiness, ridge=strength * SHRINKAGE * variances)
        noise = (residuals.samples, residuals.values, strength * (1 - SHRINKAGE))
        chosen = select(
            penalised(own if strength else penalty, noise),
            values,
            target,
            folds,
            tuning,
            nested=False,
        )
        return replace(chosen, settings=chosen.settings | {"paired_strength": strength})

    plain = with_strength(0, tuning)
    if tuning.max_features is None and tuning.setting is None:
        size = len(plain.model.positions) - procedure.covariates
        tuning = replace(tuning, max_features=max(2, PANEL_GROWTH * size) + procedure.covariates)
    tried = [with_strength(strength, tuning) for strength in STRENGTHS]
    sound = [
        one
        for one in tried
        if len(one.model.positions) > procedure.covariates
        and one.loss <= plain.loss + plain.loss_error
    ]
    return replace(min([plain, *sound], key=lambda one: one.drift), evidence=plain.evidence)
