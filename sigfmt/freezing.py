"""Cuts the fitted steps down to what the model and the checks need."""

from dataclasses import replace

import numpy as np

from scorer.arrays import Floats, Indices
from scorer.model import Decision, Model
from scorer.pipeline import Pipeline
from scorer.steps import trace_needs
from sigfmt.cohort import Cohort
from sigfmt.fitters import Preprocessing
from sigfmt.limits import fit_checks

# A few weighted features cannot show a wrong scale or a failed assay. These others can.
WITNESSES = 500


def freeze(
    cohort: Cohort, preprocessing: Preprocessing, model: Model, decision: Decision
) -> tuple[Pipeline, Floats]:
    """The pipeline, and the training samples as its input. `model` indexes all outputs."""
    outputs = np.union1d(model.positions, _witnesses(preprocessing.values))
    needs = trace_needs(preprocessing.steps, len(cohort.input), outputs)
    steps = tuple(
        step.only(kept) for step, kept in zip(preprocessing.steps, needs[1:], strict=True)
    )
    source = replace(cohort.input, features=tuple(cohort.input.features[at] for at in needs[0]))
    values = cohort.values.take(needs[0], axis=1)
    model = replace(model, positions=outputs.searchsorted(model.positions))
    checks = fit_checks(values, source, trace_needs(steps, len(source), model.positions)[0])
    features = tuple(cohort.input.features[at] for at in outputs)
    return Pipeline(source, steps, features, checks, model, decision), values


def _witnesses(values: Floats) -> Indices:
    return np.unique(np.linspace(0, values.shape[1] - 1, WITNESSES).round().astype(np.intp))
