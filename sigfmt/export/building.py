"""Makes a signature of weights that were fitted elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.errors import InputError, UsageError, some
from scorer.core.identifiers import match
from scorer.core.input_checks import Checks
from scorer.core.inputs import TableInput
from scorer.core.models import Decision, Model
from scorer.core.pipeline import Pipeline
from scorer.core.scales import LOG2_PER_UNIT, known_scale
from scorer.signature import Signature
from sigfmt.data.dataset import gather
from sigfmt.data.matrix import RawSample, Stage
from sigfmt.data.options import DataOptions, files_or_samples, sample_ids
from sigfmt.data.quality import LANE_LIMITS, possible_range
from sigfmt.dependencies import one_blas_thread
from sigfmt.export import fingerprint as fingerprinting
from sigfmt.export.manifest import About, Origin, Platform, assemble
from sigfmt.export.selftest import make_self_test
from sigfmt.learning.zones import zones
from sigfmt.preprocessing import protocols
from sigfmt.preprocessing.freezing import freeze, moved


@dataclass(frozen=True)
class Weights:
    """A linear model on named log values. Its model's positions count along `features`."""

    features: tuple[str, ...]
    model: Model
    origin: Origin


def column_names(estimator: Any, features: Sequence[str] | None, count: int) -> tuple[str, ...]:
    """The IDs of a scikit-learn fit's columns: its own, or else those given."""
    names = tuple(
        map(str, getattr(estimator, "feature_names_in_", ()) if features is None else features)
    )
    if names != tuple(getattr(estimator, "feature_names_in_", names)):
        raise UsageError("features_twice", "the fit already names its features; omit features=")
    if len(names) != count:
        raise UsageError("no_feature_ids", "features match by ID; pass features=, one a column")
    return names


def adopt(
    weights: Weights,
    *,
    reference: Any = None,
    cutoffs: Sequence[float] | None = None,
    calls: Sequence[str] | None = None,
    platform: str | None = None,
    id_namespace: str | None = None,
    max_missing: float | None = None,
    about: About | None = None,
    **options: Unpack[DataOptions],
) -> Signature:
    """On a log `scale` the weights apply to the values as they are; otherwise to their log2."""
    model, scale = weights.model, options.get("scale")
    if len(set(weights.features)) < len(weights.features) or not len(model.positions):
        raise InputError("bad_weights", "give each feature once, and some a weight other than 0")
    model = replace(model, weights=model.weights / LOG2_PER_UNIT.get(scale or "", 1))
    decision = zones(model.classes, cutoffs, calls)
    if reference is None:
        pipeline, raw = _bare(weights.features, model, decision, options, max_missing)
    else:
        given = files_or_samples(reference, options)
        cohort = gather(
            given, sample_ids(given, weights.features, options), options, prefer_complete=False
        )
        with one_blas_thread():
            normalised = cohort.protocol.fit(cohort.raw)
            model, values = (
                _among(model, weights.features, normalised.features),
                normalised.matrix(),
            )
            fingerprint = fingerprinting.fresh_fingerprint(values, model, decision)
            pipeline, raw = freeze(
                cohort, normalised, model, decision, fingerprint, max_missing or 0
            )
    about = about or About()
    about = about._replace(name=about.name or "imported signature")
    return assemble(
        pipeline,
        make_self_test(pipeline, raw),
        about,
        Platform(platform, id_namespace),
        origin=weights.origin,
    )


def _among(model: Model, names: Sequence[str], features: Sequence[str]) -> Model:
    wanted = [names[at] for at in model.positions.tolist()]
    found = match(wanted, features)
    if absent := [name for name, places in zip(wanted, found, strict=True) if not places]:
        raise InputError(
            "missing_feature",
            f"the reference data lacks {some(absent)}; check its IDs, or use --map",
        )
    return moved(model, np.array([places[0] for places in found]))


def _bare(
    names: Sequence[str],
    model: Model,
    decision: Decision,
    options: DataOptions,
    max_missing: float | None,
) -> tuple[Pipeline, Stage]:
    """With no data there is nothing to learn: no normalisation, no limits, and no fingerprint."""
    if not (scale := options.get("scale")):
        raise UsageError("no_scale", "say what scale the data to be scored is on; give --scale")
    learnt = [options.get(name) for name in ("layout", "housekeeping", "gene_map")]
    if options.get("normalize") not in (None, "none") or max_missing or any(learnt):
        raise UsageError(
            "no_reference", "normalising, mapping and filling need data; give --reference"
        )
    features = tuple(sorted(names[at] for at in model.positions.tolist()))
    # Made-up samples, for the self-tests alone.
    made_up: Floats = 8 + np.sin(np.outer(np.arange(1, 6), np.arange(1, len(features) + 1)))
    made_up = made_up / LOG2_PER_UNIT[scale] if known_scale(scale) in LOG2_PER_UNIT else 2**made_up
    raw = Stage(list("abcde"), features, list(map(RawSample, made_up)))
    steps = protocols.for_table("none", scale, options.get("pseudocount"), ()).fit(raw).steps
    checks = Checks(*possible_range(scale, signed=False), 0, None, LANE_LIMITS)
    source = TableInput(scale, features, options.get("duplicates") or "refuse")
    return Pipeline(
        source, None, steps, features, checks, None, _among(model, names, features), decision
    ), raw
