"""Fits a procedure, and finds out honestly whether it has learnt anything, and how well."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from scorer.parts import Floats, Indices, InputError, Message
from sigfmt.learning.crossvalidation import Selection, Tuning, select
from sigfmt.learning.held_out import HeldOut
from sigfmt.learning.procedure import Procedure, choose, cross_validate
from sigfmt.learning.studies import (
    LeftOut,
    error_at_a_new_centre,
    leave_studies_out,
    without_study_effects,
)
from sigfmt.learning.trifles import without_trifles
from sigfmt.stats.errors import ScoreError
from sigfmt.stats.mixture import ClassScores
from sigfmt.stats.target import MIN_GROUP_SIZE, Target

log = logging.getLogger(__name__)

# In standard errors. A stricter minimum would refuse most real signals in cohorts of thirty.
MIN_EVIDENCE = 1.0
CLEAR_EVIDENCE = 2.0
MIN_ERROR_RATIO = 0.002  # of training samples' errors to held-out ones'; the search stays above it


@dataclass(frozen=True)
class Trial:
    selection: Selection
    scores: Floats  # of the training samples, without any study's effects
    evidence: float  # of a signal, in standard errors
    validation: str  # how the figures come about
    held_out: HeldOut
    biases: Floats | float = 0  # how far their studies' effects move those scores
    error: ScoreError | None = None  # at a new centre

    def class_scores(self, target: Target) -> ClassScores | None:
        """Of held-out samples, without their studies' biases."""
        target = target.subset(self.held_out.samples)
        enough = min(target.class_sizes.values(), default=0) >= MIN_GROUP_SIZE
        scores = self.held_out.scores - self.biases
        return ClassScores.of(scores, target.indicators) if enough else None


def _by_folds(selection: Selection, samples: Indices) -> HeldOut:
    return HeldOut(
        samples, selection.held_out, list(map(str, selection.folds + 1)), selection.panels
    )


def pooled(procedure: Procedure, design: Floats, target: Target, folds: Indices) -> Trial:
    selection, validation = cross_validate(procedure, design, target, folds)
    evidence = selection.evidence
    if procedure.tuning.setting is not None and evidence < MIN_EVIDENCE:
        # Too small a lambda predicts badly even where there is a signal.
        evidence = _searched(procedure, design, target, folds)
    selection = _trimmed(selection, design, procedure)
    held_out = _by_folds(selection, np.arange(len(design)))
    return Trial(selection, selection.model.scores(design), evidence, validation, held_out)


def within_studies(
    procedure: Procedure, design: Floats, target: Target, folds: Indices, seed: int
) -> Trial:
    features = design.shape[1] - procedure.covariates
    adjusted = without_study_effects(design, target, features)
    selection = choose(procedure, adjusted, target, folds)
    left_out, studies = (
        leave_studies_out(procedure, design, adjusted, target, seed),
        np.asarray(target.studies),
    )
    count = len(left_out.held_out.panels) if left_out else 0
    validation = f"leaving each of {count} studies out, uncalibrated"
    if count < len(target.study_names):
        validation += f"; {len(target.study_names) - count} could not be spared"
    evidence = left_out.evidence(target) if left_out else 0
    if count < 2 or evidence < CLEAR_EVIDENCE:
        # The labels had a say in the adjustment, so it cannot show a signal. Centring can.
        used = np.flatnonzero(np.isin(studies, np.flatnonzero(target.varies_by_study)))
        own, inner = target.subset(used), np.unique(folds[used], return_inverse=True)[1]
        centred = without_study_effects(design[used], own, features, beside_label=False)
        if count < 2:
            paired = procedure.residuals and procedure.residuals.of(used)
            within, design_name = cross_validate(
                replace(procedure, residuals=paired), centred, own, inner
            )
            left_out = LeftOut(_by_folds(within, used), np.zeros_like(within.held_out))
            validation = f"{design_name} within studies, since too few could be left out"
        evidence = _searched(procedure, centred, own, inner)
    selection = _trimmed(selection, adjusted, procedure)
    error = error_at_a_new_centre(selection.model, design, adjusted, target)
    assert left_out is not None
    scores = selection.model.scores(adjusted)
    return Trial(selection, scores, evidence, validation, left_out.held_out, left_out.biases, error)


def _trimmed(selection: Selection, design: Floats, procedure: Procedure) -> Selection:
    """A given lambda asks for its exact optimum."""
    if procedure.learner.penalty is None or procedure.tuning.setting is not None:
        return selection
    return replace(selection, model=without_trifles(selection.model, design, procedure.covariates))


def _searched(procedure: Procedure, design: Floats, target: Target, folds: Indices) -> float:
    nested = bool(folds.max() > 1)
    return select(procedure.learner, design, target, folds, Tuning(), nested=nested).evidence


def require_signal(trial: Trial, *, empty: bool, given: bool) -> None:
    """`empty` is whether no feature has weight, and `given` whether the author set the penalty."""
    if empty and given:
        raise InputError("no_signal", Message("{penalty} leaves no feature; lower it, or omit it"))
    if trial.evidence < MIN_EVIDENCE or empty:
        detail = Message(
            "cross-validation found no signal: no model predicts held-out samples clearly better "
            "than one with no features. Check that labels and samples match, and that survival "
            "times have {event}; or add samples"
        )
        raise InputError("no_signal", detail)
    if trial.evidence < CLEAR_EVIDENCE:
        log.warning(
            "Cross-validation found only a weak signal: the gain over a model with no features is "
            "%.1f standard errors. Judge the signature on new samples before you trust it.",
            trial.evidence,
        )


def require_inexact(trial: Trial, target: Target) -> None:
    """A score that is a patient's own number proves that the patient took part."""
    if target.family == "gaussian":
        own, others = (
            np.median(np.abs(one[:, 0] - target.values))
            for one in (trial.scores, trial.selection.held_out)
        )
        if own < MIN_ERROR_RATIO * others and others > MIN_ERROR_RATIO * target.values.std():
            detail = Message(
                "the model returns its training patients' own numbers, which would give them "
                "away; raise {penalty}, or lower {max_features}"
            )
            raise InputError("discloses_patient", detail)
