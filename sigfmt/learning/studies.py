"""Learns within studies, and judges the result on each study in turn without it."""

from dataclasses import dataclass, replace

import numpy as np

from scorer.parts import Floats, Indices, InputError, LinearModel
from scorer.runtime import in_parallel
from sigfmt.learning.folds import FOLDS, make_folds
from sigfmt.learning.held_out import HeldOut
from sigfmt.learning.learners.base import loss_of
from sigfmt.learning.procedure import Procedure, choose
from sigfmt.stats.errors import ScoreError
from sigfmt.stats.target import MIN_GROUP_SIZE, Target


def without_study_effects(
    design: Floats, target: Target, features: int, *, beside_label: bool = True
) -> Floats:
    """Moves the first `features` columns of every study to where the average study has them.

    A study's effect is taken beside the label, or else a study with more cases would lose some of
    the signal. Survival needs no such care, since each study is a stratum.
    """
    assert target.studies is not None
    members = np.unique(target.studies)[:, None] == target.studies
    to_means, values = members / members.sum(axis=1, keepdims=True), design[:, :features]
    effects = to_means @ values
    if beside_label and target.family != "cox":
        labels = target.indicators.T if target.classes else target.values[:, None]
        mixes = to_means @ labels
        effects -= mixes @ (np.linalg.pinv(labels - members.T @ mixes, 1e-9) @ values)
    adjusted = design.copy()
    for own, effect in zip(members, effects - effects.mean(axis=0), strict=True):
        adjusted[own, :features] -= effect
    return adjusted


@dataclass(frozen=True)
class LeftOut:
    """What became of each study when the others were all there was to learn from."""

    held_out: HeldOut  # with the scores of their values as they are
    biases: Floats  # for each of those samples, how far its study's effects move its scores

    def evidence(self, target: Target) -> float:
        """A score test, in standard errors, that the scores follow the labels within studies."""
        own, total, squares = target.subset(self.held_out.samples), 0.0, 0.0
        for study in np.unique(np.asarray(own.studies)).tolist():
            rows = np.flatnonzero(own.studies == study)
            scores, part = self.held_out.scores[rows], own.subset(rows)
            scores = scores - scores.mean(axis=0)
            if part.classes:
                residuals = (part.indicators - part.indicators.mean(axis=1, keepdims=True)).T
                residuals = residuals[:, -scores.shape[1] :]
            else:
                loss, even = loss_of(part), np.full((1, len(rows)), 1 / len(rows))
                null = np.repeat(loss.null_intercepts(even)[..., None], len(rows), axis=2)
                residuals = -len(rows) * loss.slopes(null, even)[0].T
            terms = (residuals * scores).sum(axis=1)
            total, squares = total + terms @ part.portions, squares + terms**2 @ part.portions
        return float(total / max(np.sqrt(squares), 1e-300))


def leave_studies_out(
    procedure: Procedure, design: Floats, adjusted: Floats, target: Target, seed: int
) -> LeftOut | None:
    """`adjusted` is the `design` without the effects of all studies."""
    studies, features = np.asarray(target.studies), design.shape[1] - procedure.covariates
    patients = np.arange(len(studies)) if target.patients is None else target.patients

    def without(study: int) -> tuple[Indices, Floats, Floats, Indices] | None:
        outside = np.flatnonzero(studies == study)
        inside = np.flatnonzero(~np.isin(patients, patients[outside]))
        known = target.subset(inside)
        if len(inside) < 2 * MIN_GROUP_SIZE:
            return None
        values = without_study_effects(design[inside], known, features)
        own = replace(procedure, residuals=procedure.residuals and procedure.residuals.of(inside))
        try:
            model = choose(own, values, known, make_folds(known, FOLDS, seed, known.patients)).model
        except InputError:  # the others lack a class
            return None
        scores = model.scores(design[outside])
        bias = _moved(model, design[outside], adjusted[outside]) - _moved(
            model, values, adjusted[inside]
        )
        return outside, scores, np.tile(bias, (len(outside), 1)), model.positions

    parts = list(filter(None, in_parallel(without, range(len(target.study_names)), "Studies")))
    if not parts:
        return None
    *columns, panels = zip(*parts, strict=True)
    samples, scores, biases = map(np.concatenate, columns)
    names = [target.study_names[at] for at in studies[samples]]
    return LeftOut(HeldOut(samples, scores, names, panels), biases)


def _moved(model: LinearModel, values: Floats, others: Floats) -> Floats:
    moved: Floats = (model.scores(values) - model.scores(others)).mean(axis=0)
    return moved


def error_at_a_new_centre(
    model: LinearModel, design: Floats, adjusted: Floats, target: Target
) -> ScoreError:
    """The model never saw the studies' effects, so each moves its scores as a new one's would."""
    members = [target.studies == at for at in range(len(target.study_names))]
    biases, count = [_moved(model, design[own], adjusted[own]) for own in members], len(members)
    deviations = np.std(biases, axis=0, ddof=1) * np.sqrt(1 + 1 / count)
    return ScoreError(f"the differences between {count} studies", deviations, count - 1)
