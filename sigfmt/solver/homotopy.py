"""Follows a batch of fits down a falling lambda, each optimum the start of the next.

Newton steps see only the few candidate features that could enter. One matrix product then
checks every other feature for all fits together, so the screening never costs exactness.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from scorer.parts import Floats, Indices, InputError, Mask
from sigfmt.solver import newton
from sigfmt.solver.candidates import Candidates
from sigfmt.solver.design import Design
from sigfmt.solver.entry import entry_lambdas
from sigfmt.solver.losses import Loss
from sigfmt.solver.problem import Problem
from sigfmt.solver.span import Span
from sigfmt.solver.steps import Stepper

# Of the optimality conditions, relative to the largest gradient that the data could give.
TOLERANCE = 1e-9
# The fits after the first only give held-out losses, which this leaves good to about six digits.
FOLD_TOLERANCE = 1e-7
# With so few columns, screening costs more than it saves.
UNSCREENED = {True: 256, False: 64}  # by whether the loss is quadratic
# Features of no effect can all look needed at once, as the other side of a zero sum. Only so many
# of them, and a few for each weight, become candidates at a time.
SPARE_COLUMNS = 300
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

    features: Indices  # those that some fit weights
    uses: Mask  # fits x those features
    weights: Floats  # of the first fit: outputs x those features
    intercepts: Floats  # of the first fit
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

        self.candidates = Candidates(
            self.design, loss, self.sample_weights, (self.l1, self.l2, self.ridge)
        )
        self.null = null = self.candidates.problem(np.flatnonzero(self.l1 + self.l2 == 0)[None])
        start = np.zeros((len(sample_weights), loss.outputs, null.columns.size))
        start[..., 0] = loss.null_intercepts(sample_weights)
        slopes = null.slopes(null.scores(start), self.sample_weights)
        self.gradient_bound = self.design.longest * float(np.linalg.norm(slopes, axis=2).max())
        self.null_weights, scores, self.null_slopes, _ = newton.minimise(
            null, 1.0, start, self._tolerances(np.inf), Stepper()
        )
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

    def _still_growing(self, scores: Floats) -> bool:
        """At a true optimum, a stricter tolerance changes nothing."""
        tolerances = self._tolerances(np.inf) / 100
        stricter = newton.minimise(self.null, 1.0, self.null_weights, tolerances, Stepper())[1]
        return bool(np.abs(stricter - scores)[0].max() > 0.5)

    def default_lambdas(self) -> Floats:
        """100 lambdas, down from the smallest at which the first fit has no penalised feature."""
        blocks = np.array_split(np.arange(len(self.l1)), 1 + len(self.l1) // 1000)
        gradient = np.hstack([self.null_slopes[0] @ self.design.rows(block).T for block in blocks])
        largest = float(entry_lambdas(gradient, self.l1, self.l2, self.tied).max())
        if largest <= TOLERANCE * self.gradient_bound:
            largest = 1.0  # nothing varies with the target, so every lambda gives the null model
        return largest * np.geomspace(1, 1e-2 if len(self.l1) > self.design.samples else 1e-3, 100)

    def follow(self, lambdas: Floats) -> Iterator[Optimum]:
        """Yield the optimum at each of the falling `lambdas`."""
        values, noise = self.design.tables
        plain = not (
            self.l1.any() or self.ridge.any() or len(noise) or self.tied[self.l2 == 0].any()
        )
        if plain and values.shape[1] > len(values) + np.count_nonzero(self.l2 == 0):
            return self._in_span(lambdas)
        return self._by_steps(lambdas)

    def _in_span(self, lambdas: Floats) -> Iterator[Optimum]:
        span = Span(self.design.tables[0], self.l2[1:], self.tied[1:])
        inner = Homotopy(
            span.values, self.loss, self.sample_weights, Penalty(0, span.l2, tied=False)
        )
        features = np.arange(len(self.l2) - 1)
        uses = np.broadcast_to(True, (len(self.sample_weights), len(features)))
        for optimum in inner._by_steps(lambdas):
            weights = np.zeros((self.loss.outputs, len(span.l2)))
            weights[:, optimum.features] = optimum.weights
            yield Optimum(features, uses, *span.lifted(weights, optimum.intercepts), optimum.scores)

    def _by_steps(self, lambdas: Floats) -> Iterator[Optimum]:
        l1, null, stepper = self.l1, self.null.columns[0], Stepper()
        always = (l1 == 0) | (len(l1) <= UNSCREENED[self.loss.quadratic])
        gradients = self.design.gradients(np.concatenate(self.null_slopes))[0]
        entry = np.max(
            [
                entry_lambdas(own.astype(float), l1, self.l2, self.tied)
                for own in np.split(gradients, len(self.null_slopes))
            ],
            axis=0,
        )
        before = last = max(entry.max() * l1.any(), lambdas[0])
        strength, screened = entry * l1, not always.all()
        # With screening, each output has its own columns. The unpenalised ones lead them all.
        columns = np.append(null, np.setdiff1d(np.flatnonzero(always), null))
        constant = self.loss.quadratic and len(l1) <= UNSCREENED[True]
        part = self.candidates.problem(
            np.tile(columns, (len(entry) if screened else 1, 1)), constant=constant
        )
        earlier = weights = _widened(self.null_weights, part)
        for wanted in lambdas:
            for penalty in _waypoints(last, float(wanted)):
                start = _extrapolate(part, earlier, weights, before - last, last - penalty)
                # The sequential strong rule: a gradient seldom grows faster than lambda falls.
                room = SPARE_COLUMNS + 3 * int(weights.any(axis=0).sum(axis=1).max())
                needed = always | newton.largest(strength - (2 * penalty - last) * l1, 0, room)
                while True:
                    if screened:
                        outputs, slots = np.nonzero(weights.any(axis=0) | start.any(axis=0))
                        needed[outputs, part.columns[outputs, slots]] = True
                        part = self.candidates.admitting(part, needed, strength)
                        start, weights = _widened(start, part), _widened(weights, part)
                    start, scores, *rest = newton.minimise(
                        part, penalty, start, self._tolerances(penalty), stepper
                    )
                    if not screened:
                        break
                    strength = self._strength(*rest)
                    excess = strength - penalty * l1
                    np.put_along_axis(excess, part.columns, 0, axis=1)
                    if excess.max() <= 0:
                        break
                    needed |= newton.largest(excess, 0, room := 2 * room)
                    np.put_along_axis(needed, part.columns, True, axis=1)
                earlier, weights, before, last = weights, start, last, penalty
            part.balance(weights[:1])
            self._centre(part, weights, scores)
            yield self._optimum(part, weights, scores)

    def _optimum(self, part: Problem, weights: Floats, scores: Floats) -> Optimum:
        intercepts = weights[0, :, 0] - (weights[0] * self.design.means[part.columns]).sum(axis=1)
        fits, outputs, slots = weights[..., 1:].nonzero()
        columns = part.at(part.columns, slots + 1, outputs)
        places = np.bincount(columns, minlength=1).astype(bool)
        features, places = np.flatnonzero(places), (places.cumsum() - 1)[columns]
        uses, first = np.zeros((len(weights), len(features)), bool), fits == 0
        own = np.zeros((weights.shape[1], len(features)))
        uses[fits, places] = True
        own[outputs[first], places[first]] = weights[0, outputs[first], slots[first] + 1]
        return Optimum(features - 1, uses, own, intercepts, scores)

    def _centre(self, part: Problem, weights: Floats, scores: Floats) -> None:
        """Fix, in place, what the loss leaves open: the level of a hazard, or of all classes."""
        count = self.design.samples
        if self.loss.link == "log_hazard":
            levels = np.einsum("fkn,fn->fk", scores[..., :count], self.sample_weights[:, :count])
            weights[..., 0] -= levels
            scores[..., :count] -= levels[..., None]
        elif self.loss.outputs > 1:
            unpenalised = np.flatnonzero((part.l1 + part.l2 + part.tied)[0] == 0)
            levels = weights[..., unpenalised].mean(axis=1, keepdims=True)
            weights[..., unpenalised] -= levels
            scores -= levels @ part.design[0, unpenalised]

    def _tolerances(self, penalty: float) -> Floats:
        sample_weights = np.where(np.arange(len(self.sample_weights)), FOLD_TOLERANCE, TOLERANCE)
        smallest = max(1e-5 * penalty / self.gradient_bound, 1e-14) if self.gradient_bound else 1
        return self.gradient_bound * sample_weights * min(1, smallest / TOLERANCE)

    def _strength(self, slopes: Floats, multipliers: Floats) -> Floats:
        """Outputs x columns: a bound on each reduced gradient at zero, in any of the fits."""
        gradient, rounding = self.design.gradients(slopes.reshape(multipliers.size, -1))
        # A mask is slow, and the intercept's strength is never asked for.
        tied = True if self.tied[1:].all() else self.tied
        np.subtract(
            gradient, multipliers.astype(np.float32).reshape(-1, 1), out=gradient, where=tied
        )
        largest = np.abs(gradient, out=gradient).reshape(*multipliers.shape, -1).max(axis=0)
        # With the worst rounding added, a doubtful feature is judged in double precision.
        return np.asarray(largest.astype(float) + rounding)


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


def _widened(weights: Floats, problem: Problem) -> Floats:
    """With a 0 in each slot that is new."""
    more = problem.columns.shape[1] - weights.shape[2]
    return np.concatenate([weights, np.zeros((*weights.shape[:2], more))], 2) if more else weights
