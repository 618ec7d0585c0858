"""Carries a signature to another platform: the same weights or formula, with new constants."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from scorer import Signature
from scorer.analysis import FIGURES
from scorer.parts import (
    Chain,
    Decision,
    Floats,
    Indices,
    InputError,
    Json,
    Message,
    Model,
    Pipeline,
    Uncertainty,
    UsageError,
    as_linear,
    carried,
    some,
)
from scorer.readers import (
    Data,
    FilePath,
    TableOptions,
    explain_mismatch,
    first_places,
    refuse_unused,
    table_options,
)
from sigfmt.arguments import as_signature, either_way, known_as, takes
from sigfmt.data.labels import LabelOptions, read_labels
from sigfmt.data.loading import load_dataset
from sigfmt.data.options import DataOptions, given_data
from sigfmt.data.quality import failed_assays
from sigfmt.data.tables import Purpose
from sigfmt.data.weights import moved
from sigfmt.dependencies import one_blas_thread
from sigfmt.export.build import ErrorOptions, PlatformOptions, build_signature
from sigfmt.export.fingerprint import Ancestor
from sigfmt.export.manifest import (
    Calibration,
    Description,
    Performance,
    Platform,
    description_of,
)
from sigfmt.learning.held_out import CHOSEN
from sigfmt.preprocessing.prediction import completed
from sigfmt.preprocessing.protocols import Normalised, normalise
from sigfmt.stats.errors import ScoreError, require_confidence
from sigfmt.stats.figures.judging import judged
from sigfmt.stats.intervals import with_intervals
from sigfmt.stats.mixture import CLASS_SCORES
from sigfmt.stats.profiles import strays
from sigfmt.stats.target import MIN_GROUP_SIZE
from sigfmt.transfer import cohorts, references
from sigfmt.transfer.constants import takes_from_cohort


class CalibrateOptions(DataOptions, PlatformOptions, ErrorOptions, total=False):
    pass


@takes(DataOptions, TableOptions, PlatformOptions, ErrorOptions)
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
    unlabelled: bool = False,
    assume_same_case_mix: bool = False,
    **options: Unpack[CalibrateOptions],
) -> Signature:
    """Make a child of `parent` for another platform, by a bridge, by labels or with neither.

    Parameters
    ----------
    parent : Signature or path
    data : paths, DataFrame, AnnData, or array or sparse matrix of shape (samples, features)
        Samples of the new platform.
    platform : str
        Its name.
    bridge : paths, DataFrame or AnnData, optional
        The same samples on the parent's platform.
    bridge_scale : str, optional
        Their scale, if it is not the parent's.
    labels, target, event, id_column : optional
        The samples' classes, gold-standard scores or survival, as for `train`.
    unlabelled : bool, default False
        Takes the offset from 20 or more ordinary samples, whatever their case mix.
    assume_same_case_mix : bool, default False
        Says that the samples have the mix of the parent's cohort.
    **options

    Examples
    --------
    >>> child = sigfmt.calibrate(signature, table + 1, scale="log2", platform="B", bridge=table)
    """
    if (bridge is not None) + (labels is not None) + unlabelled + assume_same_case_mix != 1:
        detail = Message(
            "give one of {bridge}, {labels} with {target}, {unlabelled} or {assume_same_case_mix}"
        )
        raise UsageError("no_reference", detail)
    parent, given = as_signature(parent), given_data(data, options)
    if isinstance(parent.pipeline.model, Chain) and not takes_from_cohort(parent.pipeline.model):
        detail = Message(
            "this formula has no offset and no cohort's constants, so there is nothing to "
            "calibrate. Import its recipe with a reference from the new platform, and compare the "
            "two platforms with `sigscore verify`"
        )
        raise UsageError("not_calibrated", detail)
    columns: LabelOptions = {"target": target, "event": event, "id_column": id_column}
    reference = _reference(
        parent, given, bridge, bridge_scale, labels, columns, options, unlabelled=unlabelled
    )
    require_confidence(confidence := options.get("confidence"))
    if not reference.measures_error:
        refuse_unused("where no error is measured", confidence=confidence)
    pipeline, named = parent.pipeline, Platform.of(platform, options)

    with one_blas_thread():
        dataset = load_dataset(
            given, options, reference.wanted, Purpose(parent=pipeline), pipeline.features
        )
        if dataset.input.scale.absolute != pipeline.input.scale.absolute:
            cause = f"{dataset.input.scale} data cannot stand in for {pipeline.input.scale} data"
            raise UsageError("scale_mismatch", Message("{cause}; check {scale}", cause=cause))
        normalised = normalise(dataset.without(failed_assays(dataset)))
        measured = _places(pipeline, normalised)
        carry = _refrozen if isinstance(pipeline.model, Chain) else _with_new_offset
        normalised, places, model, fit, cost = carry(pipeline, reference, normalised, measured)
        ids, shared = normalised.dataset.ids, measured[measured >= 0]
        # A swapped pair does less harm to a profile than coming from too few patients does.
        profiled, paired = None, reference.outputs(ids)
        if (
            paired is not None
            and fit.sound is not None
            and MIN_GROUP_SIZE <= fit.sound.sum() < len(ids)
        ):
            profiled, paired = fit.sound, paired[fit.sound]
        max_missing = options.get("max_missing")
        if max_missing is None and pipeline.imputation and dataset.imputed is not None:
            max_missing = pipeline.imputation.max_missing
        error = _error(parent, reference, fit, cost)
        uncertainty = error.at(confidence) if reference.measures_error else None
        description = _description(parent, named, reference.basis, fit, len(dataset))

        def described(withheld: Floats) -> Description:
            if not fit.metrics:
                return description
            figures = _figures(fit, model, pipeline.decision, withheld, uncertainty)
            return replace(description, metadata=description.metadata | {FIGURES: figures})

        return build_signature(
            normalised,
            model,
            pipeline.decision,
            described,
            is_child=True,
            max_missing=max_missing,
            preferred=np.sort(shared),
            ancestor=_ancestor(pipeline, places, paired),
            profiled=profiled,
            uncertainty=uncertainty,
        )


Carried = tuple[Normalised, Indices, Model, references.Fit, Floats]


def _with_new_offset(
    parent: Pipeline, reference: references.Reference, normalised: Normalised, measured: Indices
) -> Carried:
    """The samples that were used, where each of the parent's outputs is, the child's model, how it
    was fitted, and the error that predicted features add.
    """
    normalised, places, cost = completed(parent, normalised, measured)
    model, shared = (
        moved(as_linear(parent.model), places[parent.model.positions]),
        measured[measured >= 0],
    )
    normalised = normalised.without(
        _incomplete(normalised, model) | _strays(normalised, measured, reference)
    )
    ids, values = normalised.dataset.ids, normalised.values
    sums = replace(model, slope=1.0, offsets=(0.0,) * len(model.offsets)).scores(values)
    fit = reference.fit(ids, sums, (np.flatnonzero(measured >= 0), values[:, shared]))
    model = replace(model, offsets=tuple(fit.line.offsets.tolist()), slope=fit.line.slope)
    return normalised, places, model, fit, cost


def _refrozen(
    parent: Pipeline, reference: references.Reference, normalised: Normalised, measured: Indices
) -> Carried:
    """As `_with_new_offset`, for a chain."""
    positions, shared = measured[parent.model.positions], measured[measured >= 0]
    if absent := [parent.features[at] for at in parent.model.positions[positions < 0]]:
        cause = f"the new platform lacks {some(absent)}, which a formula cannot do without"
        raise InputError("missing_feature", f"{cause}; measure them, or check the IDs")
    model = moved(parent.model, positions)
    assert isinstance(model, Chain)
    # A pair needs all its scores. A cohort's figures can do without some values.
    incomplete = _incomplete(normalised, model) if reference.wanted else {}
    normalised = normalised.without(incomplete | _strays(normalised, measured, reference))
    known = np.flatnonzero(measured >= 0), normalised.values[:, shared]
    model, fit = reference.refrozen(model, normalised.dataset.ids, normalised.measured, known)
    return normalised, measured, model, fit, np.zeros(len(model.names))


def _reference(
    parent: Signature,
    data: Data,
    bridge: Any,
    scale: str | None,
    labels: Any,
    columns: LabelOptions,
    options: DataOptions,
    *,
    unlabelled: bool,
) -> references.Reference:
    if labels is None:
        refuse_unused(Message("without {labels}"), **columns)
    if bridge is not None:
        with known_as(scale="bridge_scale"):
            read = partial(references.Bridge, parent, given_data(bridge, {}), scale)
            layout = table_options(options)
            return either_way(read, {}, layout and layout | {"column": options.get("column")})
    refuse_unused(Message("without {bridge}"), bridge_scale=scale)
    if labels is None:
        return (cohorts.Unlabelled if unlabelled else cohorts.CaseMix)(parent)
    covariates = [one.name for one in parent.pipeline.model.covariates]
    return references.Labelled(
        parent, read_labels(labels, data, columns | {"covariates": covariates})
    )


def _places(parent: Pipeline, normalised: Normalised) -> Indices:
    """Where each of the parent's outputs is among the new platform's, or -1."""
    places = np.array(first_places(parent.features, normalised.features))
    if places.max() < 0:
        cause = explain_mismatch(parent.features, normalised.features)
        detail = Message("no feature ID matches: {cause} with {gene_map}", cause=cause)
        raise InputError("no_matching_features", detail)
    return places


def _error(
    parent: Signature, reference: references.Reference, fit: references.Fit, cost: Floats
) -> ScoreError:
    """All that was measured. The scatter of paired scores holds the cost of predictions too."""
    variances = fit.line.errors**2 + fit.scatter**2 + (not fit.paired) * cost**2
    basis = f"the {'scores' if fit.paired else 'offset'} of {fit.samples} {reference.basis}"
    if parent.manifest["calibration"] and (inherited := parent.pipeline.uncertainty):
        variances, basis = variances + np.square(inherited.errors), f"{basis}, and the parent's own"
    return ScoreError(basis, np.sqrt(variances), fit.freedom or fit.samples - 1)


def _strays(
    normalised: Normalised, measured: Indices, reference: references.Reference
) -> dict[int, str]:
    """One that is as unusual on the parent's platform is an unusual patient, and stays."""
    values = normalised.values[:, measured[measured >= 0]]
    found, paired = strays(values), reference.outputs(normalised.dataset.ids)
    if not found or paired is None:
        return found
    paired = paired[:, measured >= 0]
    complete = np.isfinite(paired).all(axis=0)
    also = strays((values - paired + np.median(paired, axis=0))[:, complete])
    return {at: cause for at, cause in found.items() if at in also or complete.mean() < 0.5}


def _incomplete(normalised: Normalised, model: Model) -> dict[int, str]:
    imputed = normalised.dataset.imputed
    return {
        at: "it lacks a weighted feature"
        for at, inputs in enumerate(() if imputed is None else imputed)
        if carried(normalised.steps, inputs)[model.positions].any()
    }


def _ancestor(parent: Pipeline, places: Indices, paired: Floats | None) -> Ancestor | None:
    if (theirs := parent.fingerprint) is None:
        return None
    own = theirs.positions
    return Ancestor(theirs, places[own], None if paired is None else paired[:, own])


def _description(
    parent: Signature, platform: Platform, basis: str, fit: references.Fit, offered: int
) -> Description:
    theirs, own = description_of(parent), f"the calibration's {fit.samples} {basis}"
    in_sample = fit.truth is not None and fit.truth.family == "cox"
    method = f"on {own}, which also gave the offset" if in_sample else f"leave-one-out on {own}"
    return replace(
        theirs,
        platform=platform,
        training=theirs.training and replace(theirs.training, curve=None),
        performance=Performance(method, fit.metrics) if fit.metrics else None,
        calibration=Calibration(
            basis, fit.samples, offered - fit.samples, tuple(fit.line.errors.tolist())
        ),
        parent=parent.digest,
        metadata={
            key: one for key, one in theirs.metadata.items() if key in (CLASS_SCORES, CHOSEN)
        },
    )


def _figures(
    fit: references.Fit,
    model: Model,
    decision: Decision,
    withheld: Floats,
    uncertainty: Uncertainty | None,
) -> Json:
    """Those of the held-out scores; and for a bridge, how often they give the parent's call."""
    figures = {
        name: asdict(one) for name, one in with_intervals(fit.metrics, fit.samples, ()).items()
    }
    record: Json = {"patients": fit.samples, "figures": {}, "calls": {}, "by": None, "groups": {}}
    if fit.truth is not None and fit.scores is not None:
        own = judged(fit.truth, fit.scores, decision, model.probabilities(fit.scores))
        withheld = withheld if fit.sound is None else withheld[fit.sound]
        own = replace(
            own, withheld=withheld, times=model.times if fit.truth.family == "cox" else ()
        )
        record = own.with_borderline(uncertainty).stored()
        figures = {name: one for name, one in figures.items() if name == "agreement"}
    return record | {"figures": figures | record["figures"]}
