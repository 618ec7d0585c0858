"""The likelihoods, apart from the solver that minimises them.

Every method serves a batch of fits at once. `scores` and `shares` are fits x samples, and a
fit's shares say how much each sample counts in it: they sum to one, and are zero if held out.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scorer.arrays import Floats


@dataclass(frozen=True)
class Loss(ABC):
    target: Floats
    link: ClassVar[str]

    @abstractmethod
    def each(self, scores: Floats) -> Floats:
        """The loss of every sample, in the shape of `scores`."""

    @abstractmethod
    def derivatives(self, scores: Floats, shares: Floats) -> tuple[Floats, Floats]:
        """The first and second derivative of the mean loss by each score."""

    @abstractmethod
    def null_intercepts(self, shares: Floats) -> Floats:
        """The best constant score of each fit."""

    def mean(self, scores: Floats, shares: Floats) -> Floats:
        total: Floats = np.einsum("fn,fn->f", self.each(scores), shares)
        return total


class Gaussian(Loss):
    """Half the squared error."""

    link = "identity"

    def each(self, scores: Floats) -> Floats:
        return 0.5 * (scores - self.target) ** 2

    def derivatives(self, scores: Floats, shares: Floats) -> tuple[Floats, Floats]:
        return shares * (scores - self.target), shares

    def null_intercepts(self, shares: Floats) -> Floats:
        return shares @ self.target


class Binomial(Loss):
    """The negative log-likelihood of a target of zeros and ones."""

    link = "logistic"

    def each(self, scores: Floats) -> Floats:
        against = (1 - 2 * self.target) * scores
        return np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))

    def derivatives(self, scores: Floats, shares: Floats) -> tuple[Floats, Floats]:
        side = 1 - 2 * self.target
        # The chance of the wrong class keeps its digits where classes are well separated.
        wrong = 1 / (1 + np.exp(np.clip(-side * scores, -700, 700)))
        weighted = shares * wrong
        return side * weighted, weighted * (1 - wrong)

    def null_intercepts(self, shares: Floats) -> Floats:
        positive = shares @ self.target
        return np.log(positive / (1 - positive))


LOSSES: dict[str, type[Loss]] = {"gaussian": Gaussian, "binomial": Binomial}
