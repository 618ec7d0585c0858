"""Follows a batch of fits down a falling lambda, each optimum the start of the next.

Newton steps see only the few candidate features that could enter. One matrix product then
checks every other feature for all fits together, so the screening never costs exactness.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scorer.arrays import Floats, Indices, Mask
from scorer.errors import InputError
from sigfmt.solver import newton
from sigfmt.solver.losses import Loss
from sigfmt.solver.problem import Problem

# Of the optimality conditions, relative to the largest gradient that the data could give.
TOLERANCE = 1e-9
# Newton steps are sure-footed only near the optimum, so a wider gap in lambda gets waypoints.
SMALLEST_RATIO = 0.8


@dataclass(frozen=True)
class Penalty:
    """How each feature is penalised and constrained. A number stands for all features."""

    l1: Floats | float = 1.0
    l2: Floats | float = 0.0
    ridge: Floats | float = 0.0  # like l2, but not scaled by lambda
    tied: Mask | bool = True
    # Rows x features, whose scores should be near zero, and each fit's weight for each row.
    noise: tuple[Floats, Floats] | None = None


@dataclass(frozen=True)
class Optimum:
    """A batch of fits at one lambda."""

    features: Indices  # those that can be non-zero
    weights: Floats  # fits x outputs x those features
    intercepts: Floats  # fits x outputs
    scores: Floats  # fits x outputs x (samples, then noise rows), held-out ones too


class Homotopy:
    def __init__(self, values: Floats, loss: Loss, shares: Floats, penalty: Penalty) -> None:
        """`values` is samples x features, and `shares` is fits x samples."""
        count, features = values.shape
        noise, noise_shares = penalty.noise or (values[:0], shares[:, :0])
        l1, l2, ridge, tied = (
            np.insert(np.broadcast_to(part, features), 0, 0)
            for part in (penalty.l1, penalty.l2, penalty.ridge, penalty.tied)
        )
        design = np.zeros((features + 1, count + len(noise)))
        design[0, :count], design[1:, :count], design[1:, count:] = 1, values.T, noise.T
        # The constraint cancels sample means and the intercept absorbs feature means. Taking
        # both out first makes shifted data give the same arithmetic, not just the same optimum.
        if tied.any():
            np.subtract(design, tied @ design / tied.sum(), out=design, where=tied[:, None])
        self.means = np.insert(design[1:, :count].mean(axis=1), 0, 0)
        design[:, :count] -= self.means[:, None]
        self.problem = Problem(loss, design, np.hstack([shares, noise_shares]), l1, l2, ridge, tied)

        self.null_columns = np.flatnonzero(l1 + l2 == 0)
        start = np.zeros((len(shares), loss.outputs, len(self.null_columns)))
        start[..., 0] = loss.null_intercepts(shares)
        null = self.problem.on(self.null_columns)
        longest = np.sqrt(np.einsum("mn,mn->m", design, design).max())
        slopes = null.slopes(null.scores(start), null.shares)
        self.gradient_bound = float(longest * np.linalg.norm(slopes, axis=2).max())
        self.null_weights = newton.minimise(null, 1.0, start, self._tolerance(np.inf))
        self.null_slopes = null.slopes(null.scores(self.null_weights), null.shares)
        # Checking all features takes most of the time, and single precision halves it.
        self.coarse_design = design.astype(np.float32)
        self.coarse_error = longest * (design.shape[1] + 4) * float(np.finfo(np.float32).eps)

    def default_lambdas(self) -> Floats:
        """100 lambdas, down from the smallest at which the first fit has no penalised feature."""
        largest = float(self._entry_lambdas(slice(1)).max())
        if largest <= TOLERANCE * self.gradient_bound:
            raise InputError(
                "no_signal",
                "no signal: no ratio of features varies with the target; check the data",
            )
        wide = len(self.problem.design) > self.problem.samples
        return largest * np.geomspace(1, 1e-2 if wide else 1e-3, 100)

    def _entry_lambdas(self, fits: slice) -> Floats:
        """For each column, the lambda at which it would leave the null model of these fits."""
        problem = self.problem
        slopes = self.null_slopes[fits]
        gradient = slopes.reshape(-1, slopes.shape[2]) @ problem.design.T
        # Ridge has no such lambda, so like glmnet this starts where a trace of lasso would.
        l1 = np.maximum(problem.l1, 1e-3 * problem.l2)
        anchors, tied = problem.tied & (l1 == 0), np.flatnonzero(problem.tied)
        for row in gradient if len(tied) else ():
            row[tied] -= (
                row[anchors].mean() if anchors.any() else _meeting_point(row[tied], l1[tied])
            )
        entry: Floats = np.abs(gradient).max(axis=0) / np.where(l1 > 0, l1, np.inf)
        return entry

    def follow(self, lambdas: Floats) -> Iterator[Optimum]:
        """Yield the optimum at each of the falling `lambdas`."""
        l1, smooth = self.problem.l1, self.problem.smooth
        entry = self._entry_lambdas(slice(None))
        before = last = float(lambdas[0]) if smooth.all() else max(entry.max(), lambdas[0])
        strength, columns, weights = entry * l1, self.null_columns, self.null_weights
        earlier, part = weights, self.problem.on(columns)
        for wanted in lambdas:
            for penalty in _waypoints(last, float(wanted)):
                # The sequential strong rule: a pull seldom grows faster than lambda falls.
                candidate = smooth | (strength > (2 * penalty - last) * l1)
                candidate[columns[weights.any(axis=(0, 1))]] = True
                start = _extrapolate(part, earlier, weights, before - last, last - penalty)
                chosen = columns
                while True:
                    start, chosen = _move(start, chosen, np.flatnonzero(candidate))
                    part = self.problem.on(chosen)
                    start = newton.minimise(part, penalty, start, self._tolerance(penalty))
                    part.balance(start)
                    scores = part.scores(start)
                    strength = self._strength(part, start, scores, penalty)
                    missed = (strength > penalty * l1) & ~candidate
                    if not missed.any():
                        break
                    candidate |= missed
                earlier, columns = _move(weights, columns, chosen)
                weights, before, last = start, last, penalty
            intercepts = weights[..., 0] - weights @ self.means[columns]
            yield Optimum(columns[1:] - 1, weights[..., 1:], intercepts, scores)

    def _tolerance(self, penalty: float) -> float:
        bound = self.gradient_bound
        return min(TOLERANCE * bound, max(1e-5 * penalty, 1e-14 * bound))

    def _strength(self, part: Problem, weights: Floats, scores: Floats, penalty: float) -> Floats:
        """A bound on the pull that each column would feel at zero, in any of the fits."""
        slopes = part.slopes(scores, part.shares)
        multipliers = part.pull(slopes, weights, penalty)[1].astype(np.float32).reshape(-1, 1)
        slopes = slopes.reshape(len(multipliers), -1)
        gradient = slopes.astype(np.float32) @ self.coarse_design.T
        np.subtract(gradient, multipliers, out=gradient, where=self._tied)
        # With the worst rounding added, a doubtful feature is judged in double precision.
        rounding = self.coarse_error * np.linalg.norm(slopes, axis=1).max()
        strength: Floats = np.abs(gradient, out=gradient).max(axis=0).astype(float) + rounding
        return strength

    @property
    def _tied(self) -> Mask | bool:
        """A mask is slow, and the intercept's strength is never asked for."""
        return True if self.problem.tied[1:].all() else self.problem.tied


def _meeting_point(gradient: Floats, l1: Floats) -> float:
    """The multiplier that keeps all weights at zero down to the smallest lambda."""
    penalty = 0.0
    while True:
        high, low = (gradient - penalty * l1).argmax(), (gradient + penalty * l1).argmin()
        needed = (gradient[high] - gradient[low]) / (l1[high] + l1[low])
        if needed <= penalty:
            return float(gradient[high] - penalty * l1[high])
        penalty = needed


def _waypoints(start: float, end: float) -> list[float]:
    if end >= start * SMALLEST_RATIO:
        return [end]
    count = int(np.ceil(np.log(end / start) / np.log(SMALLEST_RATIO)))
    return [*np.geomspace(start, end, count + 1)[1:-1].tolist(), end]


def _extrapolate(
    problem: Problem, earlier: Floats, weights: Floats, last_gap: float, gap: float
) -> Floats:
    """Guess the next optimum from the last two: between kinks the path is nearly straight."""
    if gap > 2 * last_gap or last_gap == 0:
        return weights
    guess = weights + (weights - earlier) * (gap / last_gap)
    guess *= (guess * weights > 0) | problem.smooth
    problem.balance(guess)
    return guess


def _move(weights: Floats, columns: Indices, to: Indices) -> tuple[Floats, Indices]:
    """The same weights on another sorted set of columns, which holds all the non-zero ones."""
    moved = np.zeros((*weights.shape[:2], len(to)))
    kept = weights.any(axis=(0, 1))
    moved[..., to.searchsorted(columns[kept])] = weights[..., kept]
    return moved, to
