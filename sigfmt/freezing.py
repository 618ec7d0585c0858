"""Cuts the fitted steps down to what the model and the checks need."""

from dataclasses import replace

import numpy as np

from scorer.inputs import TableInput
from scorer.model import Decision, Model
from scorer.pipeline import Pipeline
from scorer.steps import trace_needs
from sigfmt.cohort import Cohort
from sigfmt.limits import fit_checks
from sigfmt.stage import Stage, cut

# A few weighted features cannot show a wrong scale or a failed assay. These others can.
WITNESSES = 500


def freeze(
    cohort: Cohort, normalised: Stage, model: Model, decision: Decision
) -> tuple[Pipeline, Stage]:
    """The pipeline, and the training samples as its input. `model` indexes all outputs."""
    witnesses = np.linspace(0, normalised.width - 1, WITNESSES).round().astype(np.intp)
    outputs = np.union1d(model.positions, witnesses)
    steps, needed = cut(normalised.steps, len(cohort.input), outputs)
    source, raw = cohort.input, cohort.raw
    if isinstance(source, TableInput) and len(needed) < len(source):
        source = replace(source, features=tuple(source.features[at] for at in needed))
        raw = raw.settled(raw.matrix(needed))
    model = replace(model, positions=outputs.searchsorted(model.positions))
    required = trace_needs(steps, len(source), model.positions)[0]
    checks = fit_checks(raw, source.scale, required, signed=cohort.protocol.takes_negatives)
    features = tuple(normalised.features[at] for at in outputs)
    return Pipeline(source, steps, features, checks, model, decision), raw
