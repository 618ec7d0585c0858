"""Carries a signature to another platform: the same weights, with a new offset and new input."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.errors import InputError, UsageError, some
from scorer.core.fingerprint import Fingerprint
from scorer.core.identifiers import explain_mismatch, first_places
from scorer.core.models import Model
from scorer.core.steps import carried
from scorer.readers import FilePath
from scorer.signature import Signature
from sigfmt.data.dataset import Cohort, gather
from sigfmt.data.joining import MIN_SAMPLES
from sigfmt.data.labels import LabelOptions, read_facts
from sigfmt.data.matrix import Stage
from sigfmt.data.options import DataOptions, as_signature, files_or_samples
from sigfmt.data.quality import failed_assays
from sigfmt.dependencies import one_blas_thread
from sigfmt.export import fingerprint as fingerprinting
from sigfmt.export.manifest import (
    About,
    Calibration,
    Origin,
    Performance,
    Platform,
    Training,
    assemble,
)
from sigfmt.export.selftest import make_self_test
from sigfmt.preprocessing.freezing import freeze, moved
from sigfmt.transfer import references


def calibrate(
    parent: Signature | FilePath,
    data: Any,
    *,
    platform: str,
    bridge: Any = None,
    bridge_scale: str | None = None,
    labels: Any = None,
    target: str | None = None,
    event: Any = None,
    id_column: str | None = None,
    assume_same_case_mix: bool = False,
    id_namespace: str | None = None,
    max_missing: float | None = None,
    **options: Unpack[DataOptions],
) -> Signature:
    """A child of `parent` for the platform of `data`. The options are those of `sigfmt calibrate`.

    Give one of `bridge` (the same samples on the parent's platform), `labels`, or
    `assume_same_case_mix`. Data and labels take the forms that `train` does.
    """
    if (bridge is not None) + (labels is not None) + assume_same_case_mix != 1:
        raise UsageError(
            "no_reference",
            "give one of --bridge, --labels with --target, or --assume-same-case-mix",
        )
    parent = as_signature(parent)
    pipeline, given = parent.pipeline, files_or_samples(data, options)
    reference: references.Reference
    if bridge is not None:
        reference = references.Bridge(parent, bridge, bridge_scale)
    elif labels is not None:
        meaning = LabelOptions(
            target,
            id_column,
            event=event,
            covariates=[one.name for one in pipeline.model.covariates],
        )
        reference = references.Labels(parent, read_facts(data, given, labels, meaning, options))
    else:
        reference = references.CaseMix(parent, given, options)
    cohort = gather(given, reference.ids, options, known=pipeline.features, prefer_complete=False)
    offered = len(cohort.raw)

    with one_blas_thread():
        cohort = cohort.without(failed_assays(cohort.raw, cohort.input))
        normalised = cohort.protocol.fit(cohort.raw)
        shared = _shared_features(parent, normalised)
        model = moved(pipeline.model, shared.new[shared.old.searchsorted(pipeline.model.positions)])
        values = normalised.matrix()
        unusable = _incomplete(cohort, normalised, model) | fingerprinting.strangers(
            values[:, shared.new]
        )
        usable = [at for at in range(len(values)) if at not in unusable]
        cohort, values = cohort.without(unusable), values[usable]
        raw = replace(model, slope=1.0, offsets=(0.0,) * len(model.offsets)).scores(values)
        fit = reference.fit(cohort.matched, raw, shared.of(values))
        model = replace(model, offsets=tuple(fit.line.offsets.tolist()), slope=fit.line.slope)
        paired = reference.normalised(cohort.matched)
        # A swapped pair does less harm to a profile than coming from too few patients does.
        if fit.sound is not None and paired is not None and fit.sound.sum() >= MIN_SAMPLES:
            values, paired = values[fit.sound], paired[fit.sound]
        fingerprint = _child_fingerprint(parent, values, shared, model, paired)
        if max_missing is None:
            max_missing = (
                pipeline.gaps.max_missing if pipeline.gaps and cohort.gaps is not None else 0
            )
        child, inputs = freeze(
            cohort, normalised, model, pipeline.decision, fingerprint, max_missing
        )
        self_test = make_self_test(child, inputs)

    manifest = parent.manifest
    training = manifest["training"] and Training(**manifest["training"] | {"curve": None})
    errors = tuple(fit.line.errors.tolist())
    return assemble(
        child,
        self_test,
        About(**manifest["about"]),
        Platform(platform, id_namespace),
        training,
        Performance(f"leave-one-out on the calibration's {reference.basis}", fit.metrics)
        if fit.metrics
        else None,
        Calibration(reference.basis, fit.samples, offered - fit.samples, errors),
        parent.digest,
        manifest["origin"] and Origin(**manifest["origin"]),
    )


def _shared_features(parent: Signature, normalised: Stage) -> references.Shared:
    features = parent.pipeline.features
    found = first_places(features, normalised.features)
    absent = [features[at] for at in parent.pipeline.model.positions if found[at] < 0]
    if max(found) < 0:
        mismatch = explain_mismatch(features, normalised.features)
        raise InputError("no_matching_features", f"no feature ID matches: {mismatch} with --map")
    if absent:
        raise InputError(
            "missing_feature",
            f"the new platform lacks {some(absent)}, or has many gaps there; give their other "
            "names with --map, or train again with --features of that platform",
        )
    old = np.flatnonzero(np.array(found) >= 0)
    return references.Shared(old, np.array(found)[old])


def _incomplete(cohort: Cohort, normalised: Stage, model: Model) -> dict[int, str]:
    guessed = (
        carried(normalised.steps, row) for row in (() if cohort.gaps is None else cohort.gaps)
    )
    return {
        at: "it lacks a weighted feature"
        for at, row in enumerate(guessed)
        if row[model.positions].any()
    }


def _child_fingerprint(
    parent: Signature,
    values: Floats,
    shared: references.Shared,
    model: Model,
    paired: Floats | None,
) -> Fingerprint:
    """A few samples cannot show how features vary, so a small child borrows that."""
    theirs, decision = parent.pipeline.fingerprint, parent.pipeline.decision
    if theirs is not None and len(values) < fingerprinting.SELF_SUFFICIENT:
        kept = np.flatnonzero(np.isin(theirs.positions, shared.old))
        positions = shared.new[shared.old.searchsorted(theirs.positions[kept])]
        kept, positions = kept[positions.argsort()], np.sort(positions)
        if len(kept) >= min(theirs.min_features, values.shape[1] / 2):
            profile = theirs.on(kept)
            if paired is not None:
                paired = paired[:, theirs.positions[kept]]
                paired = np.where(
                    np.isfinite(paired),
                    paired,
                    profile.means + np.nanmedian(paired - profile.means, axis=1, keepdims=True),
                )
            heritage = fingerprinting.Heritage(profile, fingerprinting.deviations(theirs), paired)
            fingerprint = fingerprinting.fit_fingerprint(
                values, positions, model, decision, heritage
            )
            # A handful of samples says nothing of the case mix either.
            return replace(
                fingerprint, score_means=theirs.score_means, score_spreads=theirs.score_spreads
            )
    return fingerprinting.fresh_fingerprint(values, model, decision, np.sort(shared.new))
