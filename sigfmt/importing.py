"""From weights that were fitted elsewhere, or a published recipe, to a signature."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np

from scorer import Signature
from scorer.analysis import is_shift_invariant
from scorer.parts import (
    Chain,
    Decision,
    Indices,
    InputError,
    Json,
    LinearModel,
    Message,
    Model,
    UsageError,
    some,
)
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
from sigfmt.data.options import DataOptions, given_data, listed
from sigfmt.data.quality import failed_assays
from sigfmt.data.tables import Purpose
from sigfmt.data.weights import Weights, moved, parse_weights, read_weight_rows
from sigfmt.dependencies import one_blas_thread
from sigfmt.export.build import AuthorOptions, PlatformOptions, build_signature
from sigfmt.export.manifest import About, Description, Origin, Platform
from sigfmt.learning.decision import make_decision, require_several_calls
from sigfmt.preprocessing.protocols import Normalised, normalise
from sigfmt.recipes.recipe import Recipe, read_recipe
from sigfmt.stats.profiles import strays
from sigfmt.stats.target import MIN_GROUP_SIZE
from sigfmt.transfer.constants import frozen_on, takes_from_cohort

log = logging.getLogger(__name__)

_RECIPE = "a recipe"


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
    """Make a signature of published or fitted weights, or of a recipe.

    On a log `scale` the weights apply to the values as they are, and otherwise to their log2.
    Nothing is normalised unless `normalize` says so. `features` also names a model's columns.

    Parameters
    ----------
    weights : path, mapping by feature, or fitted linear scikit-learn model
        A file that ends in .toml is a recipe.
        A model is refused unless its weights give its own predictions. It must have been fitted
        to logarithms: to the values on a log `scale`, and otherwise to their log2.
    reference : paths, DataFrame, AnnData, or matrix of shape (samples, features), optional
        Data of the platform, to fit the fingerprint, any steps and a recipe's cohort constants to.
    classes : two str, optional
        Says that the score is the log odds of the second.
    select : str, optional
        One signature of a table that has several.
    **options

    Examples
    --------
    >>> imported = sigfmt.import_weights({"ESR1": 1.0, "MKI67": -1.0}, scale="log2")
    """
    scale = scale_named(options.get("scale"))
    balance = not (scale and scale.absolute)  # such values have no level, which a zero sum is for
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
    elif isinstance(weights, str | os.PathLike) and Path(weights).suffix.lower() == ".toml":
        refuse_unused("on a recipe", classes=classes, select=select)
        with blame(weights):
            return _of_recipe(read_recipe(Path(weights)), reference, options)
    elif isinstance(weights, str | os.PathLike):
        with blame(weights):
            rows = read_weight_rows(
                Path(weights), select, options.get("sheet") if reference is None else None
            )
            found = parse_weights(rows, classes, "a table of weights", balance=balance)
    elif hasattr(weights, "items"):
        refuse_unused("on a mapping", select=select)
        rows = [(str(name), str(weight)) for name, weight in weights.items()]
        found = parse_weights(rows, classes, "a list of weights", balance=balance)
    else:
        raise UsageError(
            "bad_weights",
            f"this {type(weights).__name__} has no coef_; give a file, a mapping, or one linear "
            "model that has been fitted",
        )
    return signature_of(found, reference, options)


def signature_of(weights: Weights, reference: Any, options: ImportOptions) -> Signature:
    model = weights.model
    if len(set(weights.features)) < len(weights.features) or not len(model.positions):
        raise InputError("bad_weights", "give each feature once, and some a weight other than 0")
    if scale := scale_named(options.get("scale")):
        model = replace(model, weights=model.weights / scale.log2_per_unit)
    weighted = [weights.features[at] for at in model.positions.tolist()]
    decision = make_decision(model.classes, options.get("cutoffs"), options.get("calls"))
    if scale and (scale.cycles or scale.absolute):  # printed to few digits, so scores often tie
        decision = replace(decision, ties=("below",) * len(decision.cutoffs))
    with one_blas_thread():
        normalised, places = _platform(reference, weighted, {}, options)
        origin = Origin(weights.source, weights.adjustment)
        return _built(normalised, moved(model, places), decision, origin, options)


def _of_recipe(recipe: Recipe, reference: Any, given: ImportOptions) -> Signature:
    options, decision = _with_recipe(given, recipe), recipe.decision
    if options.get("cutoffs") is not None or options.get("calls") is not None:
        if decision.calls or len(recipe.model.names) > 1:
            refuse_unused("on this recipe, which has its own", cutoffs=True)
        decision = make_decision((), options.get("cutoffs"), options.get("calls"))
        decision = replace(decision, ties=("below",) * len(decision.cutoffs))
    if (from_cohort := takes_from_cohort(recipe.model)) and reference is None:
        detail = Message("the formula takes constants from a cohort; give one with {reference}")
        raise UsageError("no_reference", detail)
    if not recipe.examples:
        log.warning(
            "The recipe has no worked example, so nothing shows that it is transcribed rightly."
        )
    with one_blas_thread():
        normalised, places = _platform(reference, recipe.features, recipe.aliases, options)
        model = moved(recipe.model, places)
        if isinstance(model, Chain) and from_cohort:
            model = frozen_on(model, normalised.measured)
        names = dict(zip(places.tolist(), recipe.features, strict=True))
        features = [names[at] for at in model.positions.tolist()]
        pseudocount = recipe.options.get("pseudocount", int(recipe.scale.counts))
        examples = [one.stored(features, recipe.scale, pseudocount) for one in recipe.examples]
        for one, stored in zip(recipe.examples, examples, strict=True):
            one.require_met(stored, model, recipe.decision, from_cohort=from_cohort)
        origin = Origin(_RECIPE, recipe.adjustment)
        return _built(normalised, model, decision, origin, options, examples)


def _with_recipe(given: ImportOptions, recipe: Recipe) -> ImportOptions:
    """The user may add to a recipe and describe it otherwise, but not change its arithmetic."""
    options: Any = {key: value for key, value in given.items() if value is not None}
    for key in ("scale", "pseudocount"):
        if key in options and options[key] != recipe.options.get(key):
            refuse_unused("on a recipe, which says how its values enter", **{key: True})
    said = {key: text for key, text in (given.get("about") or About())._asdict().items() if text}
    options["about"] = About(**recipe.about | said)
    options["limits"] = [*recipe.options["limits"], *listed(given.get("limits"))]
    return cast(ImportOptions, recipe.options | options)


def _platform(
    reference: Any,
    weighted: Sequence[str],
    aliases: Mapping[str, list[str]],
    options: ImportOptions,
) -> tuple[Normalised, Indices]:
    """The reference or its stand-in, and where each feature is in that, under any of its names."""
    names = [[without_factor(name), *aliases.get(name, ())] for name in weighted]
    known = [name for own in names for name in (own[:1] if reference is None else own)]
    normalised = normalise(_dataset(reference, known, options))
    features, everyone = normalised.features, [name for own in names for name in own]
    found = dict(zip(everyone, first_places(everyone, features), strict=True))
    places = [next((found[name] for name in own if found[name] >= 0), -1) for own in names]
    if absent := [own[0] for own, place in zip(names, places, strict=True) if place < 0]:
        detail = Message(
            "the reference data lacks {absent}, or has many gaps or zeros there; check its IDs, "
            "or give {gene_map} or {pseudocount}",
            absent=some(absent),
        )
        raise InputError("missing_feature", detail)
    pairs = [
        (features[at], name)
        for own, at in zip(names, places, strict=True)
        for name in own
        if found[name] < 0
    ]
    dataset = replace(normalised.dataset, aliases=[*normalised.dataset.aliases, *pairs])
    return replace(normalised, dataset=dataset), np.array(places)


def _built(
    normalised: Normalised,
    model: Model,
    decision: Decision,
    origin: Origin,
    options: ImportOptions,
    examples: Sequence[Json] = (),
) -> Signature:
    about = options.get("about") or About()
    description = Description(
        about._replace(name=about.name or "imported signature"),
        Platform.of(options.get("platform"), options),
        origin=origin,
    )
    if not (is_shift_invariant(model) or normalised.dataset.input.scale.absolute):
        cause = (
            "The weights do not sum to zero"
            if isinstance(model, LinearModel)
            else "The formula is not shift-invariant"
        )
        log.warning("%s, so the scores change with a sample's level.", cause)
    if not normalised.dataset.made_up:
        unscored = np.flatnonzero(~np.isfinite(model.scores(normalised.values)).all(axis=1))
        normalised = normalised.without(
            dict.fromkeys(unscored.tolist(), "the formula gives it no score")
        )
        called = np.array(decision.decide(model.scores(normalised.values)))
        groups = [called == call for call in decision.calls]
        if len(called) >= 2 * MIN_GROUP_SIZE:  # fewer can spare none
            normalised = normalised.without(strays(normalised.values, groups))
        if origin.source == _RECIPE and len(set(called)) == 1 and decision.calls:
            log.warning(
                "The recipe calls all of the reference %s; check that it should.", called[0]
            )
        elif not model.covariates:
            remedy = Message(
                "Check that the weights are coefficients and not odds ratios, that the "
                "intercept and {cutoffs} suit the platform, and that {reference} has each class"
            )
            require_several_calls(model.scores(normalised.values), decision, remedy)
    return build_signature(
        normalised,
        model,
        decision,
        description,
        max_missing=options.get("max_missing"),
        examples=examples,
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
