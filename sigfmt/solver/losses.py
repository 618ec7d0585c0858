"""The likelihoods, apart from the solver that minimises them.

Every method serves a batch of fits at once. `scores` is fits x outputs x samples, with one
output but for the multinomial family. `sample_weights` is fits x samples, and says how much each
sample counts in a fit: they sum to one, and are zero for those held out.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorer.parts import Floats, Indices

Reals = NDArray[Any]  # in single or double precision


class Bend(NamedTuple):
    """The Hessian by the scores: its diagonal, or near that; and its product with other scores."""

    diagonal: Reals
    times: Callable[[Reals], Reals]


@dataclass(frozen=True)
class Loss(ABC):
    target: Floats
    link: ClassVar[str]
    quadratic: ClassVar[bool] = False  # if so, the Hessian never changes

    @property
    def outputs(self) -> int:
        return 1

    @abstractmethod
    def each(self, scores: Floats, sample_weights: Floats) -> Floats:
        """The loss of every sample, fits x samples."""

    @abstractmethod
    def slopes(self, scores: Floats, sample_weights: Floats) -> Floats:
        """The derivative of the mean loss by each score."""

    @abstractmethod
    def bend(self, scores: Reals, sample_weights: Reals) -> Bend:
        """In the precision of its arguments."""

    def root(
        self, scores: Floats, sample_weights: Floats, columns: Reals, outputs: Indices
    ) -> Reals:
        """R with `R @ R.T` the Hessian by some weights. It may overwrite `columns`.

        `columns` is fits x weights x samples, and `outputs` says which score each weight feeds.
        This one is for a loss that is a sum over single scores.
        """
        columns *= np.sqrt(self.bend(scores, sample_weights).diagonal).astype(columns.dtype)
        return columns

    @abstractmethod
    def null_intercepts(self, sample_weights: Floats) -> Floats:
        """The best constant scores, fits x outputs."""

    def mean(self, scores: Floats, sample_weights: Floats) -> Floats:
        total: Floats = np.einsum("fn,fn->f", self.each(scores, sample_weights), sample_weights)
        return total


class Gaussian(Loss):
    """Half the squared error."""

    link = "identity"
    quadratic = True

    def each(self, scores: Floats, sample_weights: Floats) -> Floats:
        return 0.5 * (scores[:, 0] - self.target) ** 2

    def slopes(self, scores: Floats, sample_weights: Floats) -> Floats:
        return sample_weights[:, None] * (scores - self.target)

    def bend(self, scores: Reals, sample_weights: Reals) -> Bend:
        return Bend(sample_weights[:, None], sample_weights[:, None].__mul__)

    def null_intercepts(self, sample_weights: Floats) -> Floats:
        return sample_weights @ self.target[:, None]


class Binomial(Loss):
    """The negative log-likelihood of a target of zeros and ones."""

    link = "logistic"

    def each(self, scores: Floats, sample_weights: Floats) -> Floats:
        against = (1 - 2 * self.target) * scores[:, 0]
        losses: Floats = np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))
        return losses

    def slopes(self, scores: Floats, sample_weights: Floats) -> Floats:
        side = 1 - 2 * self.target
        # The chance of the wrong class keeps its digits where classes are well separated.
        wrong: Floats = 1 / (1 + np.exp(np.minimum(-side * scores, 700)))
        return side * sample_weights[:, None] * wrong

    def bend(self, scores: Reals, sample_weights: Reals) -> Bend:
        odds = np.exp(-np.abs(scores))
        diagonal = sample_weights[:, None] * odds / (1 + odds) ** 2
        return Bend(diagonal, diagonal.__mul__)

    def null_intercepts(self, sample_weights: Floats) -> Floats:
        positive = sample_weights @ self.target[:, None]
        return np.log(positive / (1 - positive))


class Multinomial(Loss):
    """The negative log-likelihood of classes 0, 1, 2 and so on, each with a score of its own."""

    link = "softmax"

    @cached_property
    def members(self) -> Floats:
        indicators: Floats = 1.0 * (self.target == np.arange(self.target.max() + 1)[:, None])
        return indicators

    @property
    def outputs(self) -> int:
        return len(self.members)

    def each(self, scores: Floats, sample_weights: Floats) -> Floats:
        against = scores - (scores * self.members).sum(axis=1, keepdims=True)
        top = against.max(axis=1)
        others = (np.exp(against - top[:, None]) * (1 - self.members)).sum(axis=1)
        losses: Floats = top + np.log1p(others + np.expm1(-top))
        return losses

    def slopes(self, scores: Floats, sample_weights: Floats) -> Floats:
        wrong = _softmax(scores) * (1 - self.members)
        slopes: Floats = sample_weights[:, None] * (
            wrong - self.members * wrong.sum(axis=1, keepdims=True)
        )
        return slopes

    def bend(self, scores: Reals, sample_weights: Reals) -> Bend:
        probabilities = _softmax(scores)
        weighted = probabilities * sample_weights[:, None]

        def times(way: Reals) -> Reals:
            way -= np.einsum("fkn,fkn->fn", probabilities, way)[:, None]
            way *= weighted
            return way

        return Bend(weighted * (1 - probabilities), times)

    def root(
        self, scores: Floats, sample_weights: Floats, columns: Reals, outputs: Indices
    ) -> Reals:
        # A choice among K classes is K - 1 choices of "this one, or a later one".
        probabilities = _softmax(scores)
        rest = np.maximum(probabilities[:, ::-1].cumsum(axis=1)[:, ::-1], 1e-300)
        size = np.sqrt(
            sample_weights[:, None] * probabilities[:, :-1] * (rest[:, 1:] / rest[:, :-1])
        )
        own = np.eye(self.outputs)[:, :-1, None]
        later = np.tri(self.outputs, k=-1)[:, :-1, None]
        factors = (own - later * probabilities[:, :, None] / rest[:, None, 1:]) * size[:, None]
        root: Reals = factors.astype(columns.dtype)[np.arange(len(outputs))[:, None], outputs]
        root *= columns[:, :, None]
        return root.reshape(*outputs.shape, -1)

    def null_intercepts(self, sample_weights: Floats) -> Floats:
        logs = np.log(sample_weights @ self.members.T)
        centred: Floats = logs - logs.mean(axis=1, keepdims=True)
        return centred


def _softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


class Cox(Loss):
    """Breslow's negative log partial likelihood. The target is samples x (time, event)."""

    link = "log_hazard"

    @cached_property
    def order(self) -> Indices:
        """Latest first, so that those at risk at a time are a run from the start."""
        return np.argsort(-self.target[:, 0], kind="stable")

    @cached_property
    def ties(self) -> tuple[Indices, Indices]:
        """In `order`, the first and the last place that has each sample's time."""
        times = -self.target[:, 0]
        ordered = times[self.order]
        return ordered.searchsorted(times, "left"), ordered.searchsorted(times, "right") - 1

    def _risks(self, scores: Floats, sample_weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Scores less their largest, each sample's risk, and the running total in `order`."""
        counted = np.where(sample_weights > 0, scores[:, 0], -np.inf)
        top = counted.max(axis=1, keepdims=True) - 300  # room on both sides of 1
        top[np.isinf(top)] = 0  # a fit may hold out a whole stratum
        risks = (
            sample_weights
            * np.count_nonzero(sample_weights, axis=1)[:, None]
            * np.exp(counted - top)
        )
        return scores[:, 0] - top, risks, np.maximum(risks[:, self.order].cumsum(axis=1), 1e-290)

    def _hazards(self, totals: Floats, sample_weights: Floats) -> Floats:
        """The cumulative baseline hazard at each sample's time."""
        steps = (sample_weights * self.target[:, 1] / totals[:, self.ties[1]])[:, self.order]
        return steps[:, ::-1].cumsum(axis=1)[:, ::-1][:, self.ties[0]]

    def each(self, scores: Floats, sample_weights: Floats) -> Floats:
        lowered, _, totals = self._risks(scores, sample_weights)
        losses: Floats = self.target[:, 1] * (np.log(totals[:, self.ties[1]]) - lowered)
        return losses

    def slopes(self, scores: Floats, sample_weights: Floats) -> Floats:
        _, risks, totals = self._risks(scores, sample_weights)
        return (risks * self._hazards(totals, sample_weights) - sample_weights * self.target[:, 1])[
            :, None
        ]

    def bend(self, scores: Reals, sample_weights: Reals) -> Bend:
        _, risks, totals = self._risks(scores.astype(float), sample_weights)
        expected = risks * self._hazards(totals, sample_weights)

        def times(way: Reals) -> Reals:
            means = ((risks * way[:, 0])[:, self.order].cumsum(axis=1) / totals)[:, self.ties[1]]
            shared = risks * self._hazards(totals, sample_weights * means)
            return np.asarray(expected * way[:, 0] - shared, way.dtype)[:, None]

        return Bend(expected[:, None].astype(scores.dtype), times)

    def root(
        self, scores: Floats, sample_weights: Floats, columns: Reals, outputs: Indices
    ) -> Reals:
        # The Hessian sums the covariance of nested risk sets. As in Welford's update, each
        # sample adds its distance from the mean of those before it.
        _, risks, totals = self._risks(scores, sample_weights)
        expected = (risks * self._hazards(totals, sample_weights))[:, self.order]
        columns = columns.take(self.order, axis=2)
        # Single precision has less room than the risks were given.
        kind, unit = columns.dtype, totals[:, -1:] / np.finfo(columns.dtype).max ** 0.25
        means = _running_sums(columns * (risks[:, self.order] / unit).astype(kind)[:, None])
        means /= np.maximum(totals / unit, np.finfo(kind).tiny).astype(kind)[:, None]
        root = columns[..., 1:]
        root -= means[..., :-1]
        root *= np.sqrt(expected[:, 1:] * (totals[:, :-1] / totals[:, 1:])).astype(kind)[:, None]
        return root

    def null_intercepts(self, sample_weights: Floats) -> Floats:
        return np.zeros((len(sample_weights), 1))


@dataclass(frozen=True)
class StratifiedCox(Loss):
    """Each stratum has its own baseline, so only its own patients are at risk together."""

    strata: Indices
    link = "log_hazard"

    @cached_property
    def parts(self) -> list[tuple[Indices, Cox]]:
        members = (np.flatnonzero(self.strata == stratum) for stratum in np.unique(self.strata))
        return [(own, Cox(self.target[own])) for own in members]

    def each(self, scores: Floats, sample_weights: Floats) -> Floats:
        losses = np.empty(scores.shape[::2])
        for own, part in self.parts:
            losses[:, own] = part.each(scores[..., own], sample_weights[:, own])
        return losses

    def slopes(self, scores: Floats, sample_weights: Floats) -> Floats:
        slopes = np.empty_like(scores)
        for own, part in self.parts:
            slopes[..., own] = part.slopes(scores[..., own], sample_weights[:, own])
        return slopes

    def bend(self, scores: Reals, sample_weights: Reals) -> Bend:
        bends = [
            (own, part.bend(scores[..., own], sample_weights[:, own])) for own, part in self.parts
        ]
        back = np.concatenate([own for own, _ in bends]).argsort()

        def times(way: Reals) -> Reals:
            return np.concatenate([one.times(way[..., own]) for own, one in bends], 2)[..., back]

        return Bend(np.concatenate([one.diagonal for _, one in bends], 2)[..., back], times)

    def root(
        self, scores: Floats, sample_weights: Floats, columns: Reals, outputs: Indices
    ) -> Reals:
        roots = [
            part.root(scores[..., own], sample_weights[:, own], columns[..., own], outputs)
            for own, part in self.parts
        ]
        return np.concatenate(roots, axis=2)

    def null_intercepts(self, sample_weights: Floats) -> Floats:
        return np.zeros((len(sample_weights), 1))


def _running_sums(values: Reals, width: int = 16) -> Reals:
    """Along the last axis. As products with a small triangle, this beats `cumsum` threefold."""
    count = values.shape[-1]
    sums = np.zeros((*values.shape[:-1], count + -count % width), values.dtype)
    sums[..., :count] = values
    blocks = sums.reshape(*sums.shape[:-1], -1, width)
    blocks[..., 1:, 0] += (
        (sums.reshape(-1, width) @ np.ones(width, values.dtype))
        .reshape(blocks.shape[:-1])
        .cumsum(axis=-1)[..., :-1]
    )
    products: Reals = sums.reshape(-1, width) @ np.tri(width, dtype=values.dtype).T
    return products.reshape(sums.shape)[..., :count]


LOSSES: dict[str, type[Loss]] = {
    "gaussian": Gaussian,
    "binomial": Binomial,
    "multinomial": Multinomial,
    "cox": Cox,
}
