"""The experiment of Kostka and Spang (2008): does an outside array get the study's diagnosis?

Each draw learns a signature on an internal set, and diagnoses one external sample three ways.
The reference normalises it together with the internal set. By value applies the stored steps.
By reference runs the protocol on that sample alone.
"""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, Unpack

import numpy as np

from scorer.parts import Floats, Indices, Mask, Message, UsageError, apply_steps
from scorer.readers import TableOptions, refuse_unused
from scorer.runtime import in_parallel
from sigfmt.arguments import takes
from sigfmt.data.labels import LabelOptions
from sigfmt.data.loading import load_labelled
from sigfmt.data.options import DataOptions
from sigfmt.data.tables import Purpose
from sigfmt.dependencies import one_blas_thread
from sigfmt.learning.crossvalidation import Tuning, select
from sigfmt.learning.decision import make_decision
from sigfmt.learning.folds import FOLDS, checked_seed, stratified_folds
from sigfmt.learning.learners import learner_for
from sigfmt.preprocessing.protocols import normalise
from sigfmt.stats.agreement import Agreement, Estimate, agreement, paired_gain
from sigfmt.stats.target import Target

MIN_CLASS_SIZE = 2  # in an internal set, so that every fold has every class


@dataclass(frozen=True)
class Consistency:
    """How often an outside sample got the study's diagnosis: `by_value` and `by_reference`.

    Each has the `share` that agree, with its 95% interval, and Cohen's `kappa`.
    """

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


@takes(DataOptions, TableOptions)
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
    """Measure how often an outside sample gets the diagnosis that the study would have given.

    Parameters
    ----------
    data, labels, target, id_column, family, method
        As for `train`: the data has the shape (samples, features), and the labels are classes.
    size : int, default 20
        The samples in an internal set.
    draws : int, default 200
        How often to draw one.
    seed : int, default 0
        Decides the draws.
    **options

    Examples
    --------
    >>> result = sigfmt.consistency(X, y, features=genes, scale="log2", method="pam", draws=5)
    """
    refuse_unused("where no signature is written", aliases=options.get("aliases"))
    columns: LabelOptions = {
        "target": target,
        "id_column": id_column,
        "family": family,
        "study": "none",
    }
    purpose, seed = Purpose(makes_signature=False, prefer_complete=True), checked_seed(seed)
    dataset, known = load_labelled(data, labels, options, columns, purpose)
    if not (truth := known.outcomes(dataset.ids, columns).target).classes:
        raise UsageError("no_classes", "consistency compares calls; give a target of classes")
    learner, decision = learner_for(method, truth), make_decision(truth.classes, None, None)
    smallest = 2 * MIN_CLASS_SIZE * len(truth.classes)
    if not smallest <= size < len(dataset) or draws < 1:
        detail = "{size} must be from {low} to {high}, and {draws} above 0"
        raise UsageError("bad_size", Message(detail, low=smallest, high=len(dataset) - 1))

    @cache
    def alone(sample: int) -> Floats:
        return normalise(dataset.subset([sample])).values

    def diagnoses(draw: int) -> tuple[list[str | None], Floats]:
        internal, external = _draw(truth, size, np.random.default_rng([seed, draw]))
        fitted, known = normalise(dataset.subset(internal.tolist())), truth.subset(internal)
        folds = stratified_folds(known.values, FOLDS, draw)
        model = select(learner, fitted.values, known, folds, Tuning(), nested=False).model
        versions = [
            normalise(dataset.subset([*internal.tolist(), external])).values[size:],
            apply_steps(fitted.steps, dataset.raw.subset([external]).values()),
            *([] if "vsn" in dataset.protocol.name else [alone(external)]),
        ]
        with np.errstate(all="ignore"):
            scores = model.scores(np.vstack(versions))
        scored = np.all(np.isfinite(scores), axis=1)
        calls = zip(decision.decide(scores), scored, strict=True)
        return [call if finite else None for call, finite in calls], _leads(scores)

    with one_blas_thread():
        calls, scores = map(
            np.array, zip(*in_parallel(diagnoses, range(draws), "Draws"), strict=True)
        )
    reference, by_value, *rest = calls.T
    return Consistency(
        dataset.protocol.name,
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
    """An internal set with the cohort's class mix, and one other sample."""
    external, *others = random.permutation(len(truth.values)).tolist()
    classes = truth.values[others]
    # Each sample's turn within its class, as a fraction; the first of each class come before all.
    turns = np.zeros(len(others))
    for label in set(classes.tolist()):
        order = np.arange((classes == label).sum())
        turns[classes == label] = (order + 0.5) / len(order) - (order < MIN_CLASS_SIZE)
    return np.sort(np.array(others)[turns.argsort(kind="stable")[:size]]), external
