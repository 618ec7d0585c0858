"""From normalised values and outcomes to a model, its decision, and its honest performance."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scorer.parts import Decision, Floats, Indices, LinearModel, Message
from scorer.readers import blame, refuse_unused
from sigfmt.data.covariates import CovariateDesign
from sigfmt.data.labels import Outcomes
from sigfmt.data.maps import read_factors
from sigfmt.learning.baseline import baseline_hazard, with_baseline
from sigfmt.learning.crossvalidation import Tuning
from sigfmt.learning.decision import decision_for, make_decision, require_several_calls
from sigfmt.learning.folds import FOLDS, checked_seed, make_folds
from sigfmt.learning.learners import learner_for, penalised
from sigfmt.learning.options import LearningOptions, require_effect
from sigfmt.learning.penalties import elastic_net
from sigfmt.learning.procedure import Procedure, Residuals
from sigfmt.learning.trials import Trial, pooled, require_inexact, require_signal, within_studies
from sigfmt.stats.cutoffs import CHOSEN_FOR, Aims
from sigfmt.stats.figures.judging import Judged, judged
from sigfmt.stats.target import Target

log = logging.getLogger(__name__)

_HEALTHY = re.compile("controls?|ctrl|healthy|normal", re.I)


@dataclass(frozen=True)
class Task:
    """What there is to learn from."""

    values: Floats  # samples x features
    features: Sequence[str]
    eligible: Indices  # the features that may get weight
    outcomes: Outcomes
    residuals: Residuals | None = None  # of the eligible features, on a second platform


@dataclass(frozen=True)
class Fit:
    model: LinearModel
    decision: Decision
    method: str
    seed: int
    settings: dict[str, float]
    trial: Trial
    judged: Judged  # the held-out samples


def learn(
    task: Task,
    options: LearningOptions,
    cutoffs: Sequence[float] | None,
    calls: Sequence[str] | None,
) -> Fit:
    outcomes, target = task.outcomes, task.outcomes.target
    method, seed = options.get("method", "zero-sum"), checked_seed(options.get("seed", 0))
    procedure = _procedure(task, method, options)
    if (aims := Aims(options.get("sensitivity"), options.get("specificity"))).given:
        refuse_unused("where the cut-offs are chosen", cutoffs=cutoffs)
    # Chosen cut-offs are not known yet, but their number is.
    planned = list(range(len(aims.given))) if aims.given and len(target.classes) == 2 else cutoffs
    with blame(outcomes.source):
        aims.require_possible(target)
    decision = make_decision(target.classes, planned, calls, later=target.family == "cox")
    with blame(outcomes.source):
        given = FOLDS if outcomes.folds is None else outcomes.folds
        folds = make_folds(target, given, seed, outcomes.groups)
    _announce_family(target, chosen=options.get("positive") is not None)

    if target.studies is None:
        trial = pooled(procedure, _design(task), target, folds)
    else:
        trial = within_studies(procedure, _design(task), target, folds, seed)
    selection = trial.selection
    model, scores = _separated(selection.model, task.eligible, outcomes.covariates), trial.scores
    if target.family == "cox":
        model = with_baseline(model, baseline_hazard(scores[:, 0], target), options.get("times"))
        if cutoffs is None:
            decision = make_decision((), _risk_cutoffs(scores, len(calls or "ab")), calls)
    require_signal(trial, empty=not len(model.positions), given=options.get("penalty") is not None)
    remedy = Message("The signal is too weak, or {cutoffs} must lie in that range")
    held_out, seen = trial.held_out.scores, target.subset(trial.held_out.samples)
    if aims.given:
        aims.require_possible(seen)
        decision = decision_for(aims, held_out[:, 0], seen, calls)
        remedy = Message("The signal is too weak for {aims}", aims=str(aims))
        trial = replace(trial, validation=f"{trial.validation}{CHOSEN_FOR}{aims}")
    result = judged(seen, held_out, decision, model.probabilities(held_out))
    if aims.given:
        result = replace(result, zones=aims.zones(held_out[:, 0], seen, len(decision.cutoffs)))
    require_several_calls(scores, decision, remedy)
    require_inexact(trial, target)
    alpha = options.get("alpha", 1)
    settings = selection.settings | ({} if alpha == 1 else {"alpha": alpha})
    if target.patients is not None:
        settings["patients"] = len(set(target.patients.tolist()))
    if target.family == "cox":
        settings["events"] = int(target.values[:, 1].sum())
    return Fit(model, decision, method, seed, settings, trial, replace(result, times=model.times))


def _procedure(task: Task, method: str, options: LearningOptions) -> Procedure:
    """The covariates' columns come after those of the features."""
    learner, residuals = learner_for(method, task.outcomes.target), task.residuals
    require_effect(options, learner, task.outcomes, paired=residuals is not None)
    count, most = task.outcomes.covariates.values.shape[1], options.get("max_features")
    if learner.penalty is not None:
        factors = read_factors(options.get("penalty_factors"), task.features)[task.eligible]
        columns, alpha = len(factors) + count, options.get("alpha", 1.0)
        free = np.arange(len(factors), columns)
        penalty = elastic_net(
            columns, alpha, np.pad(factors, (0, count)), free, tied=learner.zero_sum
        )
        learner = penalised(penalty)
    if residuals is not None:
        residuals = replace(residuals, values=np.pad(residuals.values, ((0, 0), (0, count))))
    tuning = Tuning(options.get("penalty"), options.get("rule", "min"), most and most + count)
    return Procedure(learner, tuning, options.get("threshold"), residuals, count)


def _design(task: Task) -> Floats:
    """Samples x columns. A large table is not copied unless it must be."""
    values, covariates = task.values, task.outcomes.covariates.values
    design = values if len(task.eligible) == values.shape[1] else values[:, task.eligible]
    return np.hstack([design, covariates]) if covariates.size else design


def _separated(model: LinearModel, eligible: Indices, covariates: CovariateDesign) -> LinearModel:
    """From the learner's columns to the steps' outputs, and the covariates."""
    molecular = model.positions < len(eligible)
    clinical = np.zeros((len(model.offsets), covariates.values.shape[1]))
    clinical[:, model.positions[~molecular] - len(eligible)] = model.weights[:, ~molecular]
    positions, weights = eligible[model.positions[molecular]], model.weights[:, molecular]
    return replace(
        model, positions=positions, weights=weights, covariates=covariates.fitted(clinical)
    )


def _announce_family(target: Target, *, chosen: bool) -> None:
    meaning: str | Message = ""
    if target.family in ("binomial", "cox"):
        meaning = f"; a high score means {target.classes[1] if target.classes else 'a high hazard'}"
    if target.family == "binomial" and not chosen and _HEALTHY.fullmatch(target.classes[1]):
        meaning = Message(
            "{meaning}, so that is what a sensitivity counts. For the other class, give {positive}",
            meaning=meaning,
        )
    log.info("Fitting the %s family to %d samples%s.", target.family, len(target.values), meaning)


def _risk_cutoffs(scores: Floats, groups: int) -> list[float]:
    """For groups of equal size; rounded, since a quantile can be one patient's score."""
    return sorted(
        {round(float(cutoff), 3) for cutoff in np.quantile(scores, np.arange(1, groups) / groups)}
    )
