"""Follows a batch of fits down a falling lambda, each optimum the start of the next.

Newton steps see only the few candidate features that could enter. One matrix product then
checks every other feature for all fits together, so the screening never costs exactness.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from scorer.parts import Floats, Indices, InputError, Mask
from sigfmt.solver import newton
from sigfmt.solver.cholesky import UpdatedCholesky
from sigfmt.solver.design import Design
from sigfmt.solver.losses import Loss
from sigfmt.solver.problem import Problem

# Of the optimality conditions, relative to the largest gradient that the data could give.
TOLERANCE = 1e-9
# The fits after the first only give held-out losses, which this leaves good to about six digits.
FOLD_TOLERANCE = 1e-7
# With so few columns, screening costs more than it saves.
UNSCREENED = {True: 256, False: 64}  # by whether the loss is quadratic
# Newton steps are sure-footed only near the optimum, so a wider gap in lambda gets waypoints.
SMALLEST_RATIO = 0.8
# Unpenalised scores this far apart may have grown only until the tolerance stopped them.
SEPARATED = 10


@dataclass(frozen=True)
class Penalty:
    """How each feature is penalised and constrained. A number stands for all features."""

    l1: Floats | float = 1.0
    l2: Floats | float = 0.0
    ridge: Floats | float = 0.0  # like l2, but not scaled by lambda
    tied: Mask | bool = True
    # Rows x features, whose scores should be near zero, and each fit's weight for each row.
    noise: tuple[Floats, Floats] | None = None

    def on(self, features: Indices) -> "Penalty":
        parts = {name: getattr(self, name) for name in ("l1", "l2", "ridge", "tied")}
        return replace(
            self, **{name: part[features] for name, part in parts.items() if np.ndim(part)}
        )


@dataclass(frozen=True)
class Optimum:
    """A batch of fits at one lambda."""

    features: Indices  # those that can be non-zero
    weights: Floats  # fits x outputs x those features
    intercepts: Floats  # fits x outputs
    scores: Floats  # fits x outputs x (samples, then noise rows), held-out ones too


class Homotopy:
    def __init__(
        self, values: Floats, loss: Loss, sample_weights: Floats, penalty: Penalty
    ) -> None:
        """`values` is samples x features, and `sample_weights` is fits x samples."""
        noise, noise_shares = penalty.noise or (values[:0], sample_weights[:, :0])
        self.loss, self.sample_weights = loss, np.hstack([sample_weights, noise_shares])
        self.l1, self.l2, self.ridge, self.tied = (
            np.insert(np.broadcast_to(part, values.shape[1]), 0, 0)
            for part in (penalty.l1, penalty.l2, penalty.ridge, penalty.tied)
        )
        self.design = Design(values, noise, self.tied)

        self.null = null = self._problem(np.flatnonzero(self.l1 + self.l2 == 0))
        start = np.zeros((len(sample_weights), loss.outputs, len(null.columns)))
        start[..., 0] = loss.null_intercepts(sample_weights)
        slopes = null.slopes(null.scores(start), self.sample_weights)
        self.gradient_bound = self.design.longest * float(np.linalg.norm(slopes, axis=2).max())
        self.null_weights, scores = newton.minimise(null, 1.0, start, self._tolerances(np.inf), {})
        counted = scores[0, :, : len(values)][:, sample_weights[0] > 0]
        if (
            not loss.quadratic
            and np.ptp(counted, axis=1).max() > SEPARATED
            and self._still_growing(scores)
        ):
            raise InputError(
                "separated",
                "what is not penalised predicts some samples perfectly, so it has no optimum; "
                "merge rare levels of a covariate, or drop it",
            )
        self.null_slopes = null.slopes(scores, self.sample_weights)

    def _still_growing(self, scores: Floats) -> bool:
        """At a true optimum, a stricter tolerance changes nothing."""
        _, stricter = newton.minimise(
            self.null, 1.0, self.null_weights, self._tolerances(np.inf) / 100, {}
        )
        return bool(np.abs(stricter - scores)[0].max() > 0.5)

    def _problem(self, columns: Indices, earlier: Problem | None = None) -> Problem:
        """The problem on some rising columns. Those of an `earlier` one are not gathered again."""
        if earlier is None:
            rows = self.design.rows(columns)
        elif np.array_equal(columns, earlier.columns):
            return earlier
        else:
            places = earlier.columns.searchsorted(columns).clip(max=len(earlier.columns) - 1)
            rows, new = earlier.design[places], earlier.columns[places] != columns
            rows[new] = self.design.rows(columns[new])
        l1, l2, ridge = (part[columns] for part in (self.l1, self.l2, self.ridge))
        whole = len(columns) == len(self.l1) <= UNSCREENED[True]
        return Problem(
            self.loss, rows, self.sample_weights, l1, l2, ridge, self.tied[columns], columns, whole
        )

    def default_lambdas(self) -> Floats:
        """100 lambdas, down from the smallest at which the first fit has no penalised feature."""
        blocks = np.array_split(np.arange(len(self.l1)), 1 + len(self.l1) // 1000)
        gradient = np.hstack([self.null_slopes[0] @ self.design.rows(block).T for block in blocks])
        largest = float(self._entry_lambdas(gradient).max())
        if largest <= TOLERANCE * self.gradient_bound:
            largest = 1.0  # nothing varies with the target, so every lambda gives the null model
        return largest * np.geomspace(1, 1e-2 if len(self.l1) > self.design.samples else 1e-3, 100)

    def _entry_lambdas(self, gradient: Floats) -> Floats:
        """For each column, the lambda at which it would leave the null model in some row."""
        # Ridge has no such lambda, so like glmnet this starts where a trace of lasso would.
        l1 = np.maximum(self.l1, 1e-3 * self.l2)
        anchors, tied = self.tied & (l1 == 0), np.flatnonzero(self.tied)
        for row in gradient if len(tied) else ():
            row[tied] -= (
                row[anchors].mean() if anchors.any() else _meeting_point(row[tied], l1[tied])
            )
        entry: Floats = np.abs(gradient).max(axis=0) / np.where(l1 > 0, l1, np.inf)
        return entry

    def follow(self, lambdas: Floats) -> Iterator[Optimum]:
        """Yield the optimum at each of the falling `lambdas`."""
        l1, part, weights = self.l1, self.null, self.null_weights
        always = (l1 == 0) | (len(l1) <= UNSCREENED[self.loss.quadratic])
        entry = self._entry_lambdas(
            self.design.gradients(np.concatenate(self.null_slopes))[0].astype(float)
        )
        before = last = max(entry.max() * l1.any(), lambdas[0])
        strength, earlier = entry * l1, weights
        factors: dict[int, UpdatedCholesky] = {}
        for wanted in lambdas:
            for penalty in _waypoints(last, float(wanted)):
                # The sequential strong rule: a gradient seldom grows faster than lambda falls.
                candidate = always | (strength > (2 * penalty - last) * l1)
                candidate[part.columns[weights.any(axis=(0, 1))]] = True
                start = _extrapolate(part, earlier, weights, before - last, last - penalty)
                while True:
                    narrower, part = part, self._problem(np.flatnonzero(candidate), part)
                    start, weights = (_move(one, narrower, part) for one in (start, weights))
                    start, scores = newton.minimise(
                        part, penalty, start, self._tolerances(penalty), factors
                    )
                    if always.all():
                        break
                    strength = self._strength(part, start, scores, penalty)
                    missed = (strength > penalty * l1) & ~candidate
                    if not missed.any():
                        break
                    candidate |= missed
                earlier, weights, before, last = weights, start, last, penalty
            part.balance(weights[:1])
            self._centre(part, weights, scores)
            intercepts = weights[..., 0] - weights @ self.design.means[part.columns]
            yield Optimum(part.columns[1:] - 1, weights[..., 1:], intercepts, scores)

    def _centre(self, part: Problem, weights: Floats, scores: Floats) -> None:
        """Fix, in place, what the loss leaves open: the level of a hazard, or of all classes."""
        count = self.design.samples
        if self.loss.link == "log_hazard":
            levels = np.einsum("fkn,fn->fk", scores[..., :count], self.sample_weights[:, :count])
            weights[..., 0] -= levels
            scores[..., :count] -= levels[..., None]
        elif self.loss.outputs > 1:
            unpenalised = np.flatnonzero(part.l1 + part.l2 + part.tied == 0)
            levels = weights[..., unpenalised].mean(axis=1, keepdims=True)
            weights[..., unpenalised] -= levels
            scores -= levels @ part.design[unpenalised]

    def _tolerances(self, penalty: float) -> Floats:
        sample_weights = np.where(np.arange(len(self.sample_weights)), FOLD_TOLERANCE, TOLERANCE)
        smallest = max(1e-5 * penalty / self.gradient_bound, 1e-14) if self.gradient_bound else 1
        return self.gradient_bound * sample_weights * min(1, smallest / TOLERANCE)

    def _strength(self, part: Problem, weights: Floats, scores: Floats, penalty: float) -> Floats:
        """A bound on each column's reduced gradient at zero, in any of the fits."""
        slopes = part.slopes(scores, self.sample_weights)
        multipliers = (
            part.reduced_descent(slopes, weights, penalty)[1].astype(np.float32).reshape(-1, 1)
        )
        gradient, rounding = self.design.gradients(slopes.reshape(len(multipliers), -1))
        # A mask is slow, and the intercept's strength is never asked for.
        np.subtract(
            gradient, multipliers, out=gradient, where=True if self.tied[1:].all() else self.tied
        )
        # With the worst rounding added, a doubtful feature is judged in double precision.
        strength: Floats = np.abs(gradient, out=gradient).max(axis=0).astype(float) + rounding
        return strength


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


def _move(weights: Floats, old: Problem, new: Problem) -> Floats:
    """The same weights on another set of columns, which holds all the non-zero ones."""
    if new is old:
        return weights
    moved = np.zeros((*weights.shape[:2], len(new.columns)))
    active = weights.any(axis=(0, 1))
    moved[..., new.columns.searchsorted(old.columns[active])] = weights[..., active]
    return moved
