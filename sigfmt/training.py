"""From labelled data to a signature."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from scorer.errors import InputError, UsageError, blame, some
from scorer.model import Decision, Model
from scorer.readers import as_paths
from scorer.results import OK
from scorer.samples import Samples, as_samples
from scorer.scales import known_scale
from scorer.signature import Signature
from scorer.version import __version__
from sigfmt.assembly import About, Performance, Platform, Training, assemble
from sigfmt.cohort import gather
from sigfmt.crossvalidation import Selection, select
from sigfmt.extra import one_blas_thread
from sigfmt.fitters import fit_steps, protocol
from sigfmt.folds import FOLDS, stratified_folds
from sigfmt.freezing import freeze
from sigfmt.labels import read_labels
from sigfmt.learners import LEARNERS
from sigfmt.limits import require_usable
from sigfmt.metrics import metrics
from sigfmt.selftest import make_self_test
from sigfmt.target import interpret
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
    scale: str | None = None,
    features: Iterable[object] | None = None,
    samples: Iterable[object] | None = None,
    id_column: str | None = None,
    normalize: str | None = None,
    pseudocount: float | None = None,
    duplicates: str | None = None,
    method: str = "zero-sum",
    family: str | None = None,
    positive: str | None = None,
    penalty: float | None = None,
    cutoffs: Sequence[float] | None = None,
    calls: Sequence[str] | None = None,
    seed: int = 0,
    platform: str | None = None,
    id_namespace: str | None = None,
    about: About | None = None,
) -> Signature:
    """Learn a signature. The options are those of `sigfmt train`; `penalty` is its `--lambda`.

    `data` is one or more files, a DataFrame, or a samples x features matrix with `features`.
    `labels` is a file or DataFrame with a `target` column, a mapping by sample, or a list.
    """
    if scale is None:
        raise UsageError("no_scale", "a table does not say what scale it is on; give --scale")
    if method not in LEARNERS:
        raise UsageError("unknown_method", f"{method!r} is none of {', '.join(LEARNERS)}")
    if not 0 <= seed < 2**31:
        raise UsageError("bad_seed", "--seed must be between 0 and 2147483647")
    learner = LEARNERS[method]
    fitters = protocol(normalize, known_scale(scale), pseudocount)

    given = _files_or_samples(data, features, samples)
    in_memory = isinstance(given, Samples)
    label_of = read_labels(
        labels, target, id_column, given.names if isinstance(given, Samples) else None
    )
    with blame("the data" if in_memory else some(list(map(str, as_paths(data))), 2)):
        cohort = gather(given, label_of, scale, duplicates)
        require_usable(cohort)
    with blame(labels if isinstance(labels, str | os.PathLike) else "the labels"):
        truth = interpret(cohort.labels, family, None if positive is None else str(positive))
    decision = zones(truth.classes, cutoffs, calls)
    meaning = f"; a high score means {truth.classes[-1]}" if truth.classes else ""
    log.info("Fitting the %s family to %d samples%s.", truth.family, len(cohort.names), meaning)

    folds = stratified_folds(truth.values, FOLDS, seed)
    with one_blas_thread():
        preprocessing = fit_steps(fitters, cohort.values)
        selection = select(learner, preprocessing.values, truth, folds, penalty)
    _require_signal(selection, decision, tuned=penalty is None)

    fit = selection.chosen
    offsets = tuple(fit.offsets.tolist())
    model = Model(fit.features, fit.weights, offsets, fit.link, truth.classes, learner.zero_sum)
    pipeline, values = freeze(cohort, preprocessing, model, decision)
    if refused := [row for row in pipeline.run(values, cohort.names, "") if row.status != OK]:
        listed = some([f"{row.sample} ({row.code})" for row in refused])
        log.info(
            "The signature would give %d of its own samples no call: %s.", len(refused), listed
        )

    name = target or "signature"
    about = about or About()
    nested = "nested " if penalty is None else ""
    return assemble(
        pipeline,
        make_self_test(pipeline, values),
        about._replace(name=about.name or name),
        Platform(platform, id_namespace),
        Training(
            method=method,
            family=truth.family,
            target=name,
            samples=len(cohort.names),
            features=preprocessing.values.shape[1],
            class_sizes=truth.class_sizes,
            settings={learner.setting: fit.setting},
            curve=selection.curve,
            seed=int(seed),
            software=f"sigfmt {__version__}",
        ),
        Performance(f"{nested}{FOLDS}-fold cross-validation", metrics(selection.held_out, truth)),
    )


def _files_or_samples(
    data: Any, features: Iterable[object] | None, samples: Iterable[object] | None
) -> Samples | list[Path]:
    if isinstance(data, Samples):
        return data
    first = data[0] if isinstance(data, list | tuple) and data else data
    return (
        as_paths(data)
        if isinstance(first, str | os.PathLike)
        else as_samples(data, features, samples)
    )


def _require_signal(selection: Selection, decision: Decision, *, tuned: bool) -> None:
    fit = selection.chosen
    if tuned and (selection.evidence < MIN_EVIDENCE or not len(fit.features)):
        raise InputError(
            "no_signal",
            "cross-validation found no signal: no model predicts held-out samples clearly better "
            "than one with no features. Check that labels and samples match, or add samples",
        )
    if not len(fit.features):
        raise InputError(
            "no_signal", f"lambda {fit.setting:g} leaves no feature; lower it, or omit it"
        )
    if selection.evidence < CLEAR_EVIDENCE:
        log.warning(
            "Cross-validation found %s signal: the gain over a model with no features is %.1f "
            "standard errors. Judge the signature on new samples before you trust it.",
            "no" if selection.evidence < MIN_EVIDENCE else "only a weak",
            selection.evidence,
        )
    calls = set(decision.decide(fit.scores[0]))
    if decision.calls and len(calls) == 1:
        raise InputError(
            "one_call",
            f"the signature would call every training sample {calls.pop()}: their scores run from "
            f"{fit.scores.min():.3g} to {fit.scores.max():.3g}. The signal is too weak, or "
            "--cutoffs must lie in that range",
        )
