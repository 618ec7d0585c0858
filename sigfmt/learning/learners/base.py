"""What every learner is: a series of linear models, from the simplest to the richest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from scorer.parts import Floats, Indices, Mask
from sigfmt.solver.homotopy import Penalty
from sigfmt.solver.losses import LOSSES, Loss, StratifiedCox
from sigfmt.stats.target import Target


def loss_of(target: Target) -> Loss:
    if target.family == "cox" and target.studies is not None:
        return StratifiedCox(target.values, target.studies)
    return LOSSES[target.family](target.values)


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
    # Every feature that some fit weights, and fits x those: whether each does.
    used: Indices
    uses: Mask
    link: str
    # Fits x samples: the squared change of the score on a second platform, where that is known.
    drift: Floats | None = None


def linear_candidate(
    setting: float, features: Indices, weights: Floats, offsets: Floats, values: Floats, link: str
) -> Candidate:
    """From fits x scores x `features` weights, and fits x scores offsets."""
    taken = values if len(features) == values.shape[1] else values[:, features]
    products = weights.reshape(offsets.size, len(features)) @ taken.T
    scores = (products.reshape(*offsets.shape, -1) + offsets[:, :, None]).transpose(0, 2, 1)
    uses = np.any(weights, axis=1)
    return Candidate(
        setting, features[uses[0]], weights[0][:, uses[0]], offsets[0], scores, features, uses, link
    )


@dataclass(frozen=True)
class Learner:
    # From samples x features, the target, fits x samples weights, and a fixed setting or None.
    candidates: Callable[[Floats, Target, Floats, float | None], Iterator[Candidate]]
    setting: str  # what its candidates differ in
    families: tuple[str, ...]
    penalty: Penalty | None = None  # for the lasso and its kin
    tuned: bool = True
    # Judged by wrong calls, since its scores are no calibrated likelihood.
    by_errors: bool = False

    @property
    def zero_sum(self) -> bool:
        return self.penalty is not None and bool(np.any(self.penalty.tied))
