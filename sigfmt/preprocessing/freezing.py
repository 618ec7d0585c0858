"""Cuts the fitted steps down to what the model and the checks need."""

from dataclasses import replace

import numpy as np

from scorer.core.arrays import Indices
from scorer.core.errors import UsageError
from scorer.core.fingerprint import Fingerprint
from scorer.core.inputs import TableInput
from scorer.core.models import Decision, Model
from scorer.core.pipeline import Pipeline
from scorer.core.steps import carried, trace_needs
from sigfmt.data.dataset import Cohort
from sigfmt.data.imputation import fit_gaps
from sigfmt.data.matrix import Stage, cut
from sigfmt.data.quality import fit_checks


def moved(model: Model, positions: Indices) -> Model:
    """The model with its features at other positions, which the format wants in rising order."""
    order = positions.argsort()
    return replace(model, positions=positions[order], weights=model.weights.take(order, axis=1))


def freeze(
    cohort: Cohort,
    normalised: Stage,
    model: Model,
    decision: Decision,
    fingerprint: Fingerprint,
    max_missing: float,
) -> tuple[Pipeline, Stage]:
    """The pipeline, and the cohort as its input. Model and fingerprint index all outputs."""
    source, raw, gaps = cohort.input, cohort.raw, None
    outputs = np.union1d(model.positions, fingerprint.positions)
    if not max_missing >= 0 or (max_missing and cohort.gaps is None):
        raise UsageError("bad_max_missing", "--max-missing is for tables, and at least 0")
    if max_missing and cohort.gaps is not None:
        gaps = fit_gaps(np.where(cohort.gaps, np.nan, raw.matrix()), source.scale, 0)
        # A step takes no input that none of its outputs needs, so the anchors' outputs stay.
        anchored = carried(normalised.steps, np.isin(np.arange(len(source)), gaps.anchors))
        outputs = np.union1d(outputs, np.flatnonzero(anchored))

    steps, needed = cut(normalised.steps, len(source), outputs)
    if isinstance(source, TableInput) and len(needed) < len(source):
        source = replace(source, features=tuple(source.features[at] for at in needed))
        raw = raw.settled(raw.matrix(needed))
    position_of = {name: at for at, name in enumerate(source.features)}
    aliases = {alias: position_of[name] for name, alias in cohort.aliases if name in position_of}
    if isinstance(source, TableInput) and aliases:
        source = replace(
            source, alias_features=tuple(aliases), alias_positions=np.array(list(aliases.values()))
        )
    model = replace(model, positions=outputs.searchsorted(model.positions))
    required = trace_needs(steps, len(source), model.positions)[0]
    if gaps is not None:
        allowed = int(
            min(max_missing if max_missing >= 1 else max_missing * len(required), len(required))
        )
        anchors = np.flatnonzero(np.isin(needed, gaps.anchors))
        gaps = replace(
            gaps,
            max_missing=allowed,
            typical=gaps.typical[needed],
            anchors=anchors if len(anchors) else required,
        )
    pipeline = Pipeline(
        source,
        gaps,
        steps,
        tuple(normalised.features[at] for at in outputs),
        fit_checks(raw, source.scale, required, signed=cohort.protocol.takes_negatives),
        replace(fingerprint, positions=outputs.searchsorted(fingerprint.positions)),
        model,
        decision,
    )
    return pipeline, raw
