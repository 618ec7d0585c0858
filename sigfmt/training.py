"""From labelled data to a signature."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.errors import InputError, UsageError, some
from scorer.core.inputs import ChipInput
from scorer.core.models import Decision, Model
from scorer.core.pipeline import Pipeline
from scorer.readers import FilePath
from scorer.signature import Signature
from scorer.version import __version__
from sigfmt.data.labels import LabelOptions, Study, load_study
from sigfmt.data.maps import read_factors
from sigfmt.data.matrix import Stage
from sigfmt.data.options import DataOptions
from sigfmt.dependencies import one_blas_thread
from sigfmt.export.fingerprint import fresh_fingerprint
from sigfmt.export.manifest import About, Performance, Platform, Training, assemble
from sigfmt.export.selftest import make_self_test
from sigfmt.learning import survival
from sigfmt.learning.crossvalidation import Tuning
from sigfmt.learning.eligibility import offered_features, paired_residuals
from sigfmt.learning.folds import FOLDS, checked_seed
from sigfmt.learning.learners import learner_for, penalised
from sigfmt.learning.learners.base import Learner
from sigfmt.learning.penalties import elastic_net
from sigfmt.learning.procedure import Plan, learn
from sigfmt.learning.zones import zones
from sigfmt.preprocessing.freezing import freeze
from sigfmt.stats.metrics import metrics
from sigfmt.stats.target import Target

log = logging.getLogger(__name__)

# In standard errors. A stricter minimum would refuse most real signals in cohorts of thirty.
MIN_EVIDENCE = 1.0
CLEAR_EVIDENCE = 2.0


def train(
    data: Any,
    labels: Any,
    *,
    target: str | None = None,
    event: Any = None,
    id_column: str | None = None,
    family: str | None = None,
    positive: str | None = None,
    weights: Any = None,
    balance: bool = False,
    covariates: Sequence[str] | None = None,
    folds: Any = FOLDS,
    groups: Any = None,
    method: str = "zero-sum",
    penalty: float | None = None,
    alpha: float = 1.0,
    penalty_factors: FilePath | Mapping[str, float] | None = None,
    rule: str = "min",
    panel: FilePath | Iterable[str] | None = None,
    max_features: int | None = None,
    threshold: float | None = None,
    paired: Any = None,
    paired_scale: str | None = None,
    paired_normalize: str | None = None,
    max_missing: float | None = None,
    cutoffs: Sequence[float] | None = None,
    calls: Sequence[str] | None = None,
    times: Sequence[float] | None = None,
    seed: int = 0,
    platform: str | None = None,
    id_namespace: str | None = None,
    about: About | None = None,
    **options: Unpack[DataOptions],
) -> Signature:
    """Learn a signature. The options are those of `sigfmt train`.

    `penalty` is its `--lambda`, `panel` its `--features`, and `gene_map` its `--map`. `data` is
    one or more files, a DataFrame, or a samples x features matrix with `features`. `labels` is a
    file or DataFrame with a `target` column, a mapping by sample, or a list.
    """
    meaning = LabelOptions(
        target,
        id_column,
        family,
        positive,
        event,
        weights,
        balance,
        covariates or (),
        folds,
        groups,
    )
    study = load_study(data, labels, meaning, options, seed, prefer_complete=not max_missing)
    cohort, truth, clinical = study.cohort, study.target, study.clinical.values
    learner = learner_for(method, truth)
    decision = zones(truth.classes, cutoffs, calls, later=truth.family == "cox")
    reweighted = truth.weights is not None or penalty_factors is not None
    if learner.penalty is None and (reweighted or alpha != 1 or covariates or paired is not None):
        raise UsageError(
            "wrong_method",
            "--alpha, --penalty-factors, --covariates, --weights, --balance and --paired "
            "need --method zero-sum or lasso",
        )
    if (paired is None and (paired_scale or paired_normalize)) or (times and truth.family != "cox"):
        raise UsageError(
            "unused_option",
            "--paired-scale and --paired-normalize need --paired, and --times needs --event",
        )
    _announce_family(truth)

    with one_blas_thread():
        normalised = cohort.protocol.fit(cohort.raw)
        values = normalised.matrix()
        normalised = normalised.settled(values)
        offered = offered_features(study, normalised, values, panel, (target, event))
        residuals, extra = None, clinical.shape[1]
        if paired is not None:
            second: DataOptions = {"scale": paired_scale, "normalize": paired_normalize}
            offered, residuals = paired_residuals(normalised, offered, paired, second, extra)
        if learner.penalty is not None:
            factors = read_factors(penalty_factors, normalised.features)[offered]
            learner = _elastic_net(factors, alpha, extra, tied=learner.zero_sum)
        tuning = Tuning(penalty, rule, max_features and max_features + extra)
        plan = Plan(learner, tuning, threshold, residuals, extra)

        whole = len(offered) == normalised.width
        design = values if whole else values[:, offered]
        design = np.hstack([design, clinical]) if extra else design
        selection, validation = learn(plan, design, truth, study.folds)
        model, scores = _split(selection.model, offered, study), selection.model.scores(design)
        if truth.family == "cox":
            model = survival.with_baseline(
                model, survival.baseline_hazard(scores[:, 0], truth), times
            )
            if cutoffs is None:
                decision = zones((), _risk_cutoffs(scores, len(calls or "ab")), calls)
        _require_signal(selection.evidence, model, scores, decision, chosen=penalty is None)
        fingerprint = fresh_fingerprint(values, model, decision, None if whole else offered)
        pipeline, raw = freeze(cohort, normalised, model, decision, fingerprint, max_missing or 0)
        _announce_refusals(pipeline, raw)
        self_test = make_self_test(pipeline, raw)

    name, about = target or "signature", about or About()
    if isinstance(cohort.input, ChipInput):
        platform = platform or cohort.input.chip_type or None
    training = Training(
        method=method,
        family=truth.family,
        target=name,
        samples=len(values),
        features=len(offered),
        class_sizes=truth.class_sizes,
        class_shares=truth.class_shares,
        settings=selection.settings | ({} if alpha == 1 else {"alpha": alpha}),
        curve=selection.curve,
        seed=checked_seed(seed),
        software=f"sigfmt {__version__}",
    )
    performance = Performance(validation, metrics(selection.held_out, truth))
    about = about._replace(name=about.name or name)
    return assemble(
        pipeline, self_test, about, Platform(platform, id_namespace), training, performance
    )


def _announce_family(target: Target) -> None:
    meaning = ""
    if target.family in ("binomial", "cox"):
        meaning = f"; a high score means {target.classes[1] if target.classes else 'a high hazard'}"
    log.info("Fitting the %s family to %d samples%s.", target.family, len(target.values), meaning)


def _elastic_net(factors: Floats, alpha: float, covariates: int, *, tied: bool) -> Learner:
    """The covariates' columns come after those of the features."""
    columns = len(factors) + covariates
    extra = np.arange(len(factors), columns)
    return penalised(
        elastic_net(columns, alpha, np.pad(factors, (0, covariates)), extra, tied=tied)
    )


def _split(model: Model, offered: Indices, study: Study) -> Model:
    """From the learner's columns to the steps' outputs, and the covariates."""
    molecular = model.positions < len(offered)
    clinical = np.zeros((len(model.offsets), study.clinical.values.shape[1]))
    clinical[:, model.positions[~molecular] - len(offered)] = model.weights[:, ~molecular]
    positions, weights = offered[model.positions[molecular]], model.weights[:, molecular]
    return replace(
        model, positions=positions, weights=weights, covariates=study.clinical.fitted(clinical)
    )


def _risk_cutoffs(scores: Floats, groups: int) -> list[float]:
    """For groups of equal size; rounded, since a quantile can be one patient's score."""
    return sorted(
        {round(float(cutoff), 3) for cutoff in np.quantile(scores, np.arange(1, groups) / groups)}
    )


def _announce_refusals(pipeline: Pipeline, raw: Stage) -> None:
    doubts = raw.each(
        lambda row: pipeline.checks.doubts(row[None, :], pipeline.input, pipeline.required)
    )
    if refused := [
        f"{name} ({one[0].code})" for name, one in zip(raw.names, doubts, strict=True) if one
    ]:
        log.info(
            "The signature gives %d of its own samples no call: %s.", len(refused), some(refused)
        )


def _require_signal(
    evidence: float, model: Model, scores: Floats, decision: Decision, *, chosen: bool
) -> None:
    empty = not len(model.positions)
    if chosen and (evidence < MIN_EVIDENCE or empty):
        raise InputError(
            "no_signal",
            "cross-validation found no signal: no model predicts held-out samples clearly better "
            "than one with no features. Check that labels and samples match, and that survival "
            "times have --event; or add samples",
        )
    if empty:
        raise InputError("no_signal", "this --lambda leaves no feature; lower it, or omit it")
    if evidence < CLEAR_EVIDENCE:
        log.warning(
            "Cross-validation found %s signal: the gain over a model with no features is %.1f "
            "standard errors. Judge the signature on new samples before you trust it.",
            "no" if evidence < MIN_EVIDENCE else "only a weak",
            evidence,
        )
    calls = set(decision.decide(scores))
    if decision.calls and len(calls) == 1:
        raise InputError(
            "one_call",
            f"the signature would call every training sample {calls.pop()}: their scores run from "
            f"{scores.min():.3g} to {scores.max():.3g}. The signal is too weak, or "
            "--cutoffs must lie in that range",
        )
