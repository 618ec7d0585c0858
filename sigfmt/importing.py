"""From weights that were fitted elsewhere to a signature."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from scorer import Signature
from scorer.core import InputError, LinearModel, Message, UsageError, some
from scorer.readers import (
    TableOptions,
    blame,
    first_places,
    names_features,
    refuse_unused,
    scale_named,
    without_factor,
)
from sigfmt.arguments import takes
from sigfmt.data.dataset import Dataset
from sigfmt.data.fitted_models import weights_of
from sigfmt.data.loading import load_dataset, made_up_dataset
from sigfmt.data.options import DataOptions, given_data
from sigfmt.data.quality import failed_assays
from sigfmt.data.tables import Purpose
from sigfmt.data.weights import Weights, moved, parse_weights, read_weight_rows
from sigfmt.dependencies import one_blas_thread
from sigfmt.export.build import AuthorOptions, PlatformOptions, build_signature
from sigfmt.export.manifest import About, Description, Origin, Platform
from sigfmt.learning.decision import make_decision, require_several_calls
from sigfmt.preprocessing.protocols import normalise
from sigfmt.stats.profiles import strays
from sigfmt.stats.target import MIN_GROUP_SIZE

log = logging.getLogger(__name__)


class ImportOptions(DataOptions, AuthorOptions, total=False):
    pass


@takes(DataOptions, TableOptions, AuthorOptions, PlatformOptions)
def import_weights(
    weights: Any,
    *,
    reference: Any = None,
    classes: Sequence[str] | None = None,
    select: str | None = None,
    **options: Unpack[ImportOptions],
) -> Signature:
    """Make a signature of published or fitted weights.

    On a log `scale` the weights apply to the values as they are, and otherwise to their log2.
    Nothing is normalised unless `normalize` says so. `features` also names a model's columns.

    Parameters
    ----------
    weights : path, mapping by feature, or fitted linear scikit-learn model
        A model is refused unless its weights give its own predictions. It must have been fitted
        to logarithms: to the values on a log `scale`, and otherwise to their log2.
    reference : paths, DataFrame, AnnData, or matrix of shape (samples, features), optional
        Data of the platform, to fit the fingerprint and any steps to.
    classes : two str, optional
        Says that the score is the log odds of the second.
    select : str, optional
        One signature of a table that has several.
    **options

    Examples
    --------
    >>> imported = sigfmt.import_weights({"ESR1": 1.0, "MKI67": -1.0}, scale="log2")
    """
    if hasattr(weights, "coef_"):
        refuse_unused("on a fitted model", classes=classes, select=select)
        if hasattr(weights, "to_signature"):  # it knows its own link and covariates
            own: Signature = weights.to_signature(reference, **options)
            return own
        features: Any = options.get("features")
        found = weights_of(weights, features)
        options["features"] = (
            None if reference is None or names_features(reference) else found.features
        )
    elif isinstance(weights, str | os.PathLike):
        with blame(weights):
            rows = read_weight_rows(
                Path(weights), select, options.get("sheet") if reference is None else None
            )
            found = parse_weights(rows, classes, "a table of weights")
    elif hasattr(weights, "items"):
        refuse_unused("on a mapping", select=select)
        rows = [(str(name), str(weight)) for name, weight in weights.items()]
        found = parse_weights(rows, classes, "a list of weights")
    else:
        raise UsageError(
            "bad_weights",
            f"this {type(weights).__name__} has no coef_; give a file, a mapping, or one linear "
            "model that has been fitted",
        )
    if not found.model.zero_sum:
        log.warning("The weights do not sum to zero, so the scores change with a sample's level.")
    return signature_of(found, reference, options)


def signature_of(weights: Weights, reference: Any, options: ImportOptions) -> Signature:
    model, about = weights.model, options.get("about") or About()
    if len(set(weights.features)) < len(weights.features) or not len(model.positions):
        raise InputError("bad_weights", "give each feature once, and some a weight other than 0")
    if scale := scale_named(options.get("scale")):
        model = replace(model, weights=model.weights / scale.log2_per_unit)
    weighted = [without_factor(weights.features[at]) for at in model.positions.tolist()]
    decision = make_decision(model.classes, options.get("cutoffs"), options.get("calls"))
    description = Description(
        about._replace(name=about.name or "imported signature"),
        Platform(options.get("platform"), options.get("id_namespace")),
        origin=Origin(weights.source, weights.adjustment),
    )
    with one_blas_thread():
        normalised = normalise(_dataset(reference, weighted, options))
        model = _among(model, weighted, normalised.features)
        if reference is not None:
            called = np.array(decision.decide(model.scores(normalised.values)))
            groups = [called == call for call in decision.calls]
            if len(called) >= 2 * MIN_GROUP_SIZE:  # fewer can spare none
                normalised = normalised.without(strays(normalised.values, groups))
            if not model.covariates:
                remedy = Message(
                    "Check that the weights are coefficients and not odds ratios, that the "
                    "intercept and {cutoffs} suit the platform, and that {reference} has each class"
                )
                require_several_calls(model.scores(normalised.values), decision, remedy)
        return build_signature(
            normalised, model, decision, description, max_missing=options.get("max_missing")
        )


def _dataset(reference: Any, weighted: Sequence[str], options: ImportOptions) -> Dataset:
    if reference is not None:
        given = given_data(reference, options)
        dataset = load_dataset(given, options, None, Purpose(as_given=True), weighted)
        return dataset.without(failed_assays(dataset))
    learnt = ("layout", "housekeeping", "gene_map", "max_missing")
    if options.get("normalize") not in (None, "none") or any(map(options.get, learnt)):
        detail = Message("normalising, mapping and filling need data; give {reference}")
        raise UsageError("no_reference", detail)
    unused = {name: options.get(name) for name in ("features", "samples")}
    refuse_unused(Message("without {reference}"), **unused)
    return made_up_dataset(weighted, options)


def _among(model: LinearModel, weighted: Sequence[str], features: Sequence[str]) -> LinearModel:
    found = first_places(weighted, features)
    if absent := [name for name, place in zip(weighted, found, strict=True) if place < 0]:
        detail = Message(
            "the reference data lacks {absent}, or has many gaps or zeros there; check its IDs, "
            "or give {gene_map} or {pseudocount}",
            absent=some(absent),
        )
        raise InputError("missing_feature", detail)
    return moved(model, np.array(found))
