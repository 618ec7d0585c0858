"""The experiment of Kostka and Spang (2008): does an outside array get the study's diagnosis?

Each draw learns a signature on an internal set, and diagnoses one external sample three ways.
The reference normalises it together with the internal set. By value applies the stored steps.
By reference runs the protocol on that sample alone.
"""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, Unpack

import numpy as np

from scorer.core.arrays import Floats, Indices, Mask
from scorer.core.errors import UsageError
from scorer.core.steps import apply_steps
from scorer.runtime.parallel import in_parallel
from sigfmt.data.labels import LabelOptions, load_study
from sigfmt.data.options import DataOptions
from sigfmt.dependencies import one_blas_thread
from sigfmt.learning.crossvalidation import Tuning, select
from sigfmt.learning.folds import FOLDS, checked_seed, stratified_folds
from sigfmt.learning.learners import learner_for
from sigfmt.learning.zones import zones
from sigfmt.stats.agreement import Agreement, Estimate, agreement, paired_gain
from sigfmt.stats.target import Target

MIN_CLASS_SIZE = 2  # in an internal set, so that every fold has every class


@dataclass(frozen=True)
class Consistency:
    """How often an outside sample got the study's diagnosis."""

    protocol: str
    method: str
    size: int
    draws: int
    by_value: Agreement
    by_reference: Agreement | None  # vsn cannot run on one sample
    gain: Estimate | None  # of by value over by reference
    # Draws x (together, by value, by reference). Of several scores, the lead of the study's call.
    scores: Floats = field(repr=False, compare=False)
    changed: Mask = field(repr=False, compare=False)


def consistency(
    data: Any,
    labels: Any,
    *,
    target: str | None = None,
    id_column: str | None = None,
    family: str | None = None,
    method: str = "zero-sum",
    size: int = 20,
    draws: int = 200,
    seed: int = 0,
    **options: Unpack[DataOptions],
) -> Consistency:
    """Run the experiment with internal sets of `size`. Data and labels are as for `train`."""
    study = load_study(data, labels, LabelOptions(target, id_column, family), options, seed)
    cohort, truth = study.cohort, study.target
    if not truth.classes:
        raise UsageError("no_classes", "consistency compares calls; give a target of classes")
    learner, decision = learner_for(method, truth), zones(truth.classes, None, None)
    smallest = 2 * MIN_CLASS_SIZE * len(truth.classes)
    if not smallest <= size < len(cohort.raw) or draws < 1:
        raise UsageError(
            "bad_size",
            f"give a --size from {smallest} to {len(cohort.raw) - 1}, and --draws above 0",
        )
    protocol, raw = cohort.protocol, cohort.raw

    @cache
    def alone(sample: int) -> Floats:
        return protocol.fit(raw.subset([sample])).matrix()

    def diagnoses(draw: int) -> tuple[list[str | None], Floats]:
        internal, external = _draw(truth, size, np.random.default_rng([checked_seed(seed), draw]))
        fitted, known = protocol.fit(raw.subset(internal.tolist())), truth.subset(internal)
        folds = stratified_folds(known.values, FOLDS, draw)
        model = select(learner, fitted.matrix(), known, folds, Tuning(), nested=False).model
        versions = [
            protocol.fit(raw.subset([*internal.tolist(), external])).subset([size]).matrix(),
            apply_steps(fitted.steps, raw.subset([external]).matrix()),
            *([] if "vsn" in protocol.name else [alone(external)]),
        ]
        with np.errstate(all="ignore"):
            scores = model.scores(np.vstack(versions))
        calls = decision.decide(scores)
        scored = np.all(np.isfinite(scores), axis=1)
        return [call if ok else None for call, ok in zip(calls, scored, strict=True)], _leads(
            scores
        )

    with one_blas_thread():
        calls, scores = map(
            np.array, zip(*in_parallel(diagnoses, range(draws), "Draws"), strict=True)
        )
    reference, by_value, *rest = calls.T
    return Consistency(
        protocol.name,
        method,
        size,
        draws,
        agreement(reference, by_value),
        agreement(reference, rest[0]) if rest else None,
        paired_gain(reference == by_value, reference == rest[0]) if rest else None,
        scores,
        calls != calls[:, :1],
    )


def _leads(scores: Floats) -> Floats:
    if scores.shape[1] == 1:
        return scores[:, 0]
    winner = scores[0].argmax()
    leads: Floats = scores[:, winner] - np.delete(scores, winner, axis=1).max(axis=1)
    return leads


def _draw(truth: Target, size: int, random: np.random.Generator) -> tuple[Indices, int]:
    """An internal set with the cohort's class shares, and one other sample."""
    external, *others = random.permutation(len(truth.values)).tolist()
    classes = truth.values[others]
    # Each sample's turn within its class, as a share; the first of each class come before all.
    turns = np.zeros(len(others))
    for label in set(classes.tolist()):
        order = np.arange((classes == label).sum())
        turns[classes == label] = (order + 0.5) / len(order) - (order < MIN_CLASS_SIZE)
    return np.sort(np.array(others)[turns.argsort(kind="stable")[:size]]), external
