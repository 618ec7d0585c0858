"""What every learner is: a series of linear models, from the simplest to the richest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scorer.arrays import Floats, Indices
from sigfmt.target import Target


@dataclass(frozen=True)
class Candidate:
    """One setting of a learner, fitted to several subsets of the samples at once."""

    setting: float
    # The model of the first subset.
    features: Indices
    weights: Floats  # scores x features
    offsets: Floats
    # What every subset's model gives every sample, held out or not.
    scores: Floats  # fits x samples x scores
    link: str


@dataclass(frozen=True)
class Learner:
    setting: str  # what its candidates differ in
    zero_sum: bool
    # From samples x features, the target, fits x samples shares, and a fixed setting or None.
    candidates: Callable[[Floats, Target, Floats, float | None], Iterator[Candidate]]
