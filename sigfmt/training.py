"""From labelled data to a signature."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Unpack

from scorer.arrays import Floats
from scorer.errors import InputError, some
from scorer.inputs import ChipInput
from scorer.model import Decision, Model
from scorer.pipeline import Pipeline
from scorer.readers import FilePath
from scorer.signature import Signature
from scorer.version import __version__
from sigfmt import fingerprinting
from sigfmt.assembly import About, Performance, Platform, Training, assemble
from sigfmt.cohort import DataOptions
from sigfmt.extra import one_blas_thread
from sigfmt.folds import checked_seed
from sigfmt.freezing import freeze
from sigfmt.learners import learner_for
from sigfmt.learning import Plan, learn
from sigfmt.metrics import metrics
from sigfmt.offering import offered_features, paired_residuals
from sigfmt.selftest import make_self_test
from sigfmt.stage import Stage
from sigfmt.study import LabelOptions, labelled_cohort
from sigfmt.zones import zones

log = logging.getLogger(__name__)

# In standard errors. A stricter minimum would refuse most real signals in cohorts of thirty.
MIN_EVIDENCE = 1.0
CLEAR_EVIDENCE = 2.0


def train(
    data: Any,
    labels: Any,
    *,
    target: str | None = None,
    id_column: str | None = None,
    method: str = "zero-sum",
    family: str | None = None,
    positive: str | None = None,
    penalty: float | None = None,
    panel: FilePath | Iterable[str] | None = None,
    max_features: int | None = None,
    threshold: float | None = None,
    paired: Any = None,
    paired_scale: str | None = None,
    paired_normalize: str | None = None,
    max_missing: float | None = None,
    cutoffs: Sequence[float] | None = None,
    calls: Sequence[str] | None = None,
    seed: int = 0,
    platform: str | None = None,
    id_namespace: str | None = None,
    about: About | None = None,
    **options: Unpack[DataOptions],
) -> Signature:
    """Learn a signature. The options are those of `sigfmt train`.

    `penalty` is its `--lambda`, `panel` its `--features`, and `gene_map` its `--map`.

    `data` is one or more files, a DataFrame, or a samples x features matrix with `features`.
    `labels` is a file or DataFrame with a `target` column, a mapping by sample, or a list.
    """
    meaning = LabelOptions(target, id_column, family, positive)
    cohort, truth = labelled_cohort(data, labels, meaning, options, prefer_complete=not max_missing)
    learner, decision = learner_for(method, truth), zones(truth.classes, cutoffs, calls)
    high = f"; a high score means {truth.classes[1]}" if len(truth.classes) == 2 else ""
    log.info("Fitting the %s family to %d samples%s.", truth.family, len(cohort.raw), high)

    with one_blas_thread():
        normalised = cohort.protocol.fit(cohort.raw)
        values = normalised.matrix()
        normalised = normalised.settled(values)
        counts = cohort.input.scale == "counts"
        offered = offered_features(normalised, values, truth, panel, counts=counts)
        residuals = None
        if paired is not None:
            offered, residuals = paired_residuals(
                normalised, offered, paired, {"scale": paired_scale, "normalize": paired_normalize}
            )
        whole = len(offered) == normalised.width
        plan = Plan(learner, penalty, max_features, threshold, residuals, seed)
        selection, design = learn(plan, values if whole else values[:, offered], truth)
        model = replace(selection.model, positions=offered[selection.model.positions])
        _require_signal(selection.evidence, model, values, decision, chosen=penalty is None)

        witnesses = fingerprinting.witnesses(values, None if whole else offered)
        positions = fingerprinting.with_weighted(witnesses, values, model)
        fingerprint = fingerprinting.fit_fingerprint(values, positions, model, decision)
        pipeline, raw = freeze(cohort, normalised, model, decision, fingerprint, max_missing or 0)
        _announce_refusals(pipeline, raw)
        self_test = make_self_test(pipeline, raw)

    name = target or "signature"
    about = about or About()
    if isinstance(cohort.input, ChipInput):
        platform = platform or cohort.input.chip_type or None
    return assemble(
        pipeline,
        self_test,
        about._replace(name=about.name or name),
        Platform(platform, id_namespace),
        Training(
            method=method,
            family=truth.family,
            target=name,
            samples=len(values),
            features=len(offered),
            class_sizes=truth.class_sizes,
            settings=selection.settings,
            curve=selection.curve,
            seed=checked_seed(seed),
            software=f"sigfmt {__version__}",
        ),
        Performance(design, metrics(selection.held_out, truth)),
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
    evidence: float, model: Model, values: Floats, decision: Decision, *, chosen: bool
) -> None:
    empty = not len(model.positions)
    if chosen and (evidence < MIN_EVIDENCE or empty):
        raise InputError(
            "no_signal",
            "cross-validation found no signal: no model predicts held-out samples clearly better "
            "than one with no features. Check that labels and samples match, or add samples",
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
    scores = model.scores(values)
    calls = set(decision.decide(scores))
    if decision.calls and len(calls) == 1:
        raise InputError(
            "one_call",
            f"the signature would call every training sample {calls.pop()}: their scores run from "
            f"{scores.min():.3g} to {scores.max():.3g}. The signal is too weak, or "
            "--cutoffs must lie in that range",
        )
