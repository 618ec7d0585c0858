"""Follows a batch of fits down a falling lambda, each optimum the start of the next.

Newton steps see only the few candidate features that could enter. One matrix product then
checks every other feature for all fits together, so the screening never costs exactness.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scorer.arrays import Floats, Indices
from scorer.errors import InputError
from sigfmt.solver import newton
from sigfmt.solver.losses import Loss

# Of the optimality conditions, relative to the largest gradient that the data could give.
TOLERANCE = 1e-9
# Newton steps are sure-footed only near the optimum, so a wider gap in lambda gets waypoints.
SMALLEST_RATIO = 0.8


@dataclass(frozen=True)
class Optimum:
    """A batch of fits at one lambda."""

    features: Indices  # those that can be non-zero
    weights: Floats  # fits x those features
    intercepts: Floats  # a value a fit
    scores: Floats  # fits x samples, held-out samples too


class Homotopy:
    def __init__(self, values: Floats, loss: Loss, shares: Floats) -> None:
        """`values` is samples x features, and `shares` is fits x samples."""
        self.loss, self.shares = loss, shares
        # The constraint cancels sample means and the intercept absorbs feature means. Taking
        # both out first makes shifted data give the same arithmetic, not just the same optimum.
        self.design = np.ones((values.shape[1] + 1, len(values)))
        features = self.design[1:]
        np.subtract(values.T, values.mean(axis=1), out=features)
        self.means = features.mean(axis=1)
        features -= self.means[:, None]

        self.null_intercepts = loss.null_intercepts(shares)
        scores = np.repeat(self.null_intercepts[:, None], len(values), axis=1)
        slope, _ = loss.derivatives(scores, shares)
        gradient = slope @ self.design.T
        self.null_pull = np.abs(newton.pull(gradient, np.zeros_like(gradient), 0.0))
        longest = np.sqrt(np.einsum("mn,mn->m", self.design, self.design).max())
        self.gradient_bound = float(longest * np.linalg.norm(slope, axis=1).max())
        # Checking all features takes most of the time, and single precision halves it.
        self.coarse_design = self.design.astype(np.float32)
        self.coarse_error = longest * (len(values) + 4) * float(np.finfo(np.float32).eps)

    def default_lambdas(self) -> Floats:
        """100 lambdas, down from the smallest at which the first fit has no feature."""
        largest = float(self.null_pull[0, 1:].max())
        if largest <= TOLERANCE * self.gradient_bound:
            raise InputError(
                "no_signal",
                "no signal: no ratio of features varies with the target; check the data",
            )
        columns, samples = self.design.shape
        return largest * np.geomspace(1, 1e-2 if columns > samples else 1e-3, 100)

    def follow(self, lambdas: Floats) -> Iterator[Optimum]:
        """Yield the optimum at each of the falling `lambdas`."""
        strength = self.null_pull.max(axis=0)
        before = last = max(float(strength.max()), float(lambdas[0]))
        columns: Indices = np.zeros(1, np.intp)
        weights = self.null_intercepts[:, None]
        earlier = weights
        for wanted in lambdas:
            for penalty in _waypoints(last, float(wanted)):
                # The sequential strong rule: a pull seldom grows faster than lambda falls.
                candidate = strength > 2 * penalty - last
                candidate[columns[weights.any(axis=0)]] = True
                candidate[:2] = True
                start = _extrapolate(earlier, weights, before - last, last - penalty)
                start_columns = columns
                while True:
                    chosen = np.flatnonzero(candidate)
                    start = _move(start, start_columns, chosen)
                    start, scores, strength = self._solve(chosen, penalty, start)
                    start_columns = chosen
                    missed = (strength > penalty) & ~candidate
                    if not missed.any():
                        break
                    candidate |= missed
                earlier, weights, columns = _move(weights, columns, chosen), start, chosen
                before, last = last, penalty
            features = columns[1:] - 1
            intercepts = weights[:, 0] - weights[:, 1:] @ self.means[features]
            yield Optimum(features, weights[:, 1:], intercepts, scores)

    def _solve(
        self, columns: Indices, penalty: float, start: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The optimum on some columns, its scores, and a bound on every column's pull."""
        design = self.design[columns]
        bound = self.gradient_bound
        tolerance = min(TOLERANCE * bound, max(1e-5 * penalty, 1e-14 * bound))
        weights = newton.minimise(design, self.loss, self.shares, penalty, start, tolerance)
        newton.balance(weights)
        scores = weights @ design
        slope, _ = self.loss.derivatives(scores, self.shares)
        seen = slope @ design.T
        multipliers = newton.pull(seen, weights, penalty)[:, 1] + seen[:, 1]
        gradient = slope.astype(np.float32) @ self.coarse_design.T
        gradient -= multipliers.astype(np.float32)[:, None]
        # With the worst rounding added, a doubtful feature is judged in double precision.
        rounding = self.coarse_error * np.linalg.norm(slope, axis=1).max()
        return weights, scores, np.abs(gradient, out=gradient).max(axis=0).astype(float) + rounding


def _waypoints(start: float, end: float) -> list[float]:
    if end >= start * SMALLEST_RATIO:
        return [end]
    count = int(np.ceil(np.log(end / start) / np.log(SMALLEST_RATIO)))
    return [*np.geomspace(start, end, count + 1)[1:-1].tolist(), end]


def _extrapolate(earlier: Floats, weights: Floats, last_gap: float, gap: float) -> Floats:
    """Guess the next optimum from the last two: between kinks the path is nearly straight."""
    if gap > 2 * last_gap or last_gap == 0:
        return weights
    guess = weights + (weights - earlier) * (gap / last_gap)
    guess[:, 1:] *= guess[:, 1:] * weights[:, 1:] > 0
    newton.balance(guess)
    return guess


def _move(weights: Floats, columns: Indices, to: Indices) -> Floats:
    """The same weights on another sorted set of columns, which holds all the non-zero ones."""
    moved = np.zeros((len(weights), len(to)))
    kept = weights.any(axis=0)
    moved[:, np.searchsorted(to, columns[kept])] = weights[:, kept]
    return moved
