"""The likelihoods, apart from the solver that minimises them.

Every method serves a batch of fits at once. `scores` is fits x outputs x samples, with one
output but for the multinomial family. `shares` is fits x samples, and says how much each sample
counts in a fit: its shares sum to one, and are zero for those held out.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scorer.arrays import Floats, Indices


@dataclass(frozen=True)
class Loss(ABC):
    target: Floats
    link: ClassVar[str]

    @property
    def outputs(self) -> int:
        return 1

    @abstractmethod
    def each(self, scores: Floats, shares: Floats) -> Floats:
        """The loss of every sample, fits x samples."""

    @abstractmethod
    def slopes(self, scores: Floats, shares: Floats) -> Floats:
        """The derivative of the mean loss by each score."""

    @abstractmethod
    def root(self, scores: Floats, shares: Floats, columns: Floats, outputs: Indices) -> Floats:
        """R with `R @ R.T` the Hessian by some weights. It may overwrite `columns`.

        `columns` is fits x weights x samples, and `outputs` says which score each weight feeds.
        """

    @abstractmethod
    def null_intercepts(self, shares: Floats) -> Floats:
        """The best constant scores, fits x outputs."""

    def mean(self, scores: Floats, shares: Floats) -> Floats:
        total: Floats = np.einsum("fn,fn->f", self.each(scores, shares), shares)
        return total


class Gaussian(Loss):
    """Half the squared error."""

    link = "identity"

    def each(self, scores: Floats, shares: Floats) -> Floats:
        return 0.5 * (scores[:, 0] - self.target) ** 2

    def slopes(self, scores: Floats, shares: Floats) -> Floats:
        return shares[:, None] * (scores - self.target)

    def root(self, scores: Floats, shares: Floats, columns: Floats, outputs: Indices) -> Floats:
        columns *= np.sqrt(shares)[:, None]
        return columns

    def null_intercepts(self, shares: Floats) -> Floats:
        return shares @ self.target[:, None]


class Binomial(Loss):
    """The negative log-likelihood of a target of zeros and ones."""

    link = "logistic"

    def each(self, scores: Floats, shares: Floats) -> Floats:
        against = (1 - 2 * self.target) * scores[:, 0]
        losses: Floats = np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))
        return losses

    def slopes(self, scores: Floats, shares: Floats) -> Floats:
        side = 1 - 2 * self.target
        # The chance of the wrong class keeps its digits where classes are well separated.
        wrong: Floats = 1 / (1 + np.exp(np.minimum(-side * scores, 700)))
        return side * shares[:, None] * wrong

    def root(self, scores: Floats, shares: Floats, columns: Floats, outputs: Indices) -> Floats:
        odds = np.exp(-np.abs(scores) / 2)
        columns *= np.sqrt(shares)[:, None] * odds / (1 + odds * odds)
        return columns

    def null_intercepts(self, shares: Floats) -> Floats:
        positive = shares @ self.target[:, None]
        return np.log(positive / (1 - positive))


LOSSES: dict[str, type[Loss]] = {"gaussian": Gaussian, "binomial": Binomial}
