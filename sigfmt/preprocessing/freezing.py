"""Cuts the fitted steps down to what a model and its checks need, and sets the input's limits."""

from dataclasses import dataclass, replace

import numpy as np

from scorer.analysis import is_shift_invariant
from scorer.parts import (
    Decision,
    Fingerprint,
    Imputation,
    Indices,
    Input,
    Mask,
    MedianRatio,
    Message,
    Model,
    Pipeline,
    Step,
    TableInput,
    UsageError,
    carried,
    required_inputs,
)
from sigfmt.data.dataset import Dataset
from sigfmt.data.imputation import fit_imputation
from sigfmt.data.limits import averaged, require_known_scores, stored
from sigfmt.data.matrix import SampleMatrix
from sigfmt.data.pruning import pruned
from sigfmt.data.quality import fit_limits, widest_limits, within_range
from sigfmt.data.weights import moved
from sigfmt.preprocessing.protocols import Normalised


@dataclass(frozen=True)
class Frozen:
    pipeline: Pipeline
    inputs: SampleMatrix  # the dataset, as that takes it
    imputed: Mask | None  # which of those had no value


def freeze(
    normalised: Normalised,
    model: Model,
    decision: Decision,
    fingerprint: Fingerprint | None,
    max_missing: float,
) -> Frozen:
    """The positions of the model and of the fingerprint count along all normalised features."""
    dataset, raw, scale = normalised.dataset, normalised.dataset.raw, normalised.dataset.input.scale
    outputs = np.union1d(model.positions, (fingerprint or model).positions)
    if imputation := _imputation(dataset, max_missing):
        # A step takes no input that none of its outputs needs, so the anchors' outputs stay.
        anchors = np.isin(np.arange(raw.width), imputation.anchors)
        outputs = np.union1d(outputs, np.flatnonzero(carried(normalised.steps, anchors)))

    if names := averaged(dataset.limits):
        listed = np.isin(dataset.input.features, names)
        outputs = np.union1d(outputs, np.flatnonzero(carried(normalised.steps, listed)))

    steps, needed = pruned(normalised.steps, raw.width, outputs)
    steps = steps if is_shift_invariant(model) else tuple(map(_insisting, steps))
    input_ = _narrowed(dataset, needed)
    if len(input_) < raw.width:
        raw = raw.settled(raw.values(needed))
    model = moved(model, outputs.searchsorted(model.positions))
    if fingerprint:
        fingerprint = replace(fingerprint, positions=outputs.searchsorted(fingerprint.positions))
    required = required_inputs(steps, len(input_), np.sort(model.positions))
    if imputation:
        allowed = max_missing if max_missing >= 1 else max_missing * len(required)
        left = np.flatnonzero(np.isin(needed, imputation.anchors))
        imputation = Imputation(
            int(min(allowed, len(required))),
            imputation.typical[needed],
            left if len(left) else required,
        )

    if dataset.made_up:
        limits = widest_limits(scale, signed=False)
    else:
        limits = fit_limits(raw, scale, required, signed=dataset.protocol.takes_negatives)
    lane, declared = (
        replace(limits.lane, codesets=dataset.codesets),
        stored(dataset.limits, input_.features),
    )
    limits = replace(within_range(limits, dataset), lane=lane, declared=declared)
    require_known_scores(declared, model)
    features = tuple(normalised.features[at] for at in outputs)
    pipeline = Pipeline(input_, imputation, steps, features, limits, fingerprint, model, decision)
    return Frozen(pipeline, raw, None if dataset.imputed is None else dataset.imputed[:, needed])


def _insisting(step: Step) -> Step:
    """Unless the weights sum to zero, a rough depth is a wrong score."""
    if isinstance(step, MedianRatio):
        return replace(step, min_genes=len(step.reference) // 4)
    return step


def _imputation(dataset: Dataset, max_missing: float) -> Imputation | None:
    if not max_missing >= 0 or (max_missing and dataset.imputed is None):
        raise UsageError("bad_max_missing", Message("{max_missing} is for tables, and at least 0"))
    if not max_missing or dataset.imputed is None:
        return None
    measured = np.where(dataset.imputed, np.nan, dataset.raw.values())
    return fit_imputation(measured, dataset.input.scale, 0)


def _narrowed(dataset: Dataset, needed: Indices) -> Input:
    """A table takes just the needed features, and their aliases."""
    if not isinstance(input_ := dataset.input, TableInput):
        return input_
    positions = {input_.features[at]: new for new, at in enumerate(needed.tolist())}
    aliases = {alias: positions[name] for name, alias in dataset.aliases if name in positions}
    return replace(
        input_,
        features=tuple(positions),
        alias_features=tuple(aliases) or None,
        alias_positions=np.array(list(aliases.values())) if aliases else None,
    )
