"""The Newton system of a batch of fits, solved by conjugate gradients with no Hessian at hand.

It serves where that would be large but is kind: with several classes, which hardly affect each
other, and with a ridge. A product with the Hessian is two with the design, for all fits at once.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scorer.parts import Floats, Indices, Mask
from sigfmt.solver.conditioners import blocks, factors, of_fits
from sigfmt.solver.losses import Reals
from sigfmt.solver.problem import Problem
from sigfmt.solver.systems import System

# A Newton step is itself a guess, so it is solved only until this much of its gradient is left.
LEFT = {True: 2e-2, False: 1e-4}  # by whether it is rough
MAX_ITERATIONS = {True: 40, False: 1000}
DAMPING = {True: 1e-5, False: 1e-10}
WORTH_A_COPY = 0.85  # of the slots
MAX_BLOCK = 150  # of an output's weights


class Conjugate(System):
    """Its weights are fits x outputs x as many each, which the callers see flat."""

    def __init__(
        self,
        problem: Problem,
        penalty: float,
        fits: Indices,
        scores: Floats,
        slots: Indices,
        used: Mask,
        basis: Callable[[], Reals],
        *,
        rough: bool,
    ) -> None:
        """Outputs with many weights need the `basis` of the design's main directions."""
        self.problem, self.rough, self.kind = problem, rough, np.float32 if rough else np.float64
        self.slots = slots = slots.reshape(*scores.shape[:2], -1)
        self.used, outputs = used.reshape(slots.shape), np.arange(slots.shape[1])[:, None]
        self.scores, self.sample_weights = (
            scores.astype(self.kind),
            problem.sample_weights[fits].astype(self.kind),
        )
        self.ties = (problem.at(problem.tied, slots, outputs) * self.used).astype(self.kind)
        self.bend = problem.bend(self.scores, self.sample_weights)
        ridge = problem.at(problem.curvature(penalty), slots, outputs)
        given = problem, self.bend.diagonal, slots, self.used, ridge, DAMPING[rough]
        many = slots.shape[2] > MAX_BLOCK
        self.conditioner = factors(*given, basis()) if many else blocks(*given)
        self.problem, self.slots = _narrowed(problem, slots, problem.like(self.scores))

    def aim(self, fits: Indices, right: Floats) -> None:
        """Keep these fits, and solve for another right side."""
        if len(fits) < len(self.slots):
            for name in ("slots", "used", "scores", "sample_weights", "ties"):
                setattr(self, name, getattr(self, name)[fits])
            self.conditioner = of_fits(self.conditioner, fits)
            self.bend = self.problem.bend(self.scores, self.sample_weights)
        self.right = right
        # Single precision has no room for the squares of a small gradient.
        self.unit = np.maximum(np.abs(right).max(axis=1), 1e-300)[:, None, None]
        self.steps, self.products = np.zeros((2, *self.slots.shape), self.kind)

    def solve(self, fits: Indices, free: Mask, pinned: Floats | None) -> Floats:
        some = fits if len(fits) < len(self.slots) else slice(None)
        bend = (
            self.problem.bend(self.scores[fits], self.sample_weights[fits])
            if some is fits
            else self.bend
        )
        shape, conditioner = (
            self.slots[some].shape,
            of_fits(self.conditioner, some),
        )
        free, ties, unit = free.reshape(shape).astype(self.kind), self.ties[some], self.unit[some]
        # An unused weight goes to a place of its own, past the end.
        size = self.problem.design.shape[1]
        places = self.slots[some] + size * np.arange(shape[0] * shape[1]).reshape(*shape[:2], 1)
        spread = np.zeros(shape[0] * shape[1] * size + 1, self.kind)
        targets = np.where(self.used[some], places, -1)

        def times(way: Reals) -> Reals:
            spread[targets] = way
            scores = self.problem.scores(spread[:-1].reshape(*shape[:2], size))
            bent: Reals = self.problem.gradient(bend.times(scores)).take(places)
            return np.asarray(bent + conditioner.ridge * way)

        along = conditioner.times(normals := ties * free) * free
        along /= np.maximum(_sums(along * normals), 1e-30)
        step, product = self.steps[some], self.products[some]
        if pinned is not None:
            step = step * free + (pinned.reshape(shape) / unit).astype(self.kind)
            step -= along * _sums(step * ties)
            product = times(step)
        right = (self.right[some].reshape(shape) / unit).astype(self.kind)
        way, last = np.zeros_like(step), np.full((1, 1, 1), np.inf, self.kind)
        for _ in range(MAX_ITERATIONS[self.rough]):
            # Net of the constraints' multipliers, so that the way keeps every sum.
            residual = (right - product) * free
            residual -= normals * _sums(along * residual)
            if np.abs(residual).max() < LEFT[self.rough]:
                break
            direction = conditioner.times(residual) * free
            slope = _dots(residual, direction)
            way, last = direction + slope / last * way, np.maximum(slope, 1e-30)
            bent = times(way)
            length = slope / np.maximum(_dots(way, bent), 1e-30)
            step, product = step + length * way, product + length * bent
        self.steps[some], self.products[some] = step, product
        flat = (step * free * unit).reshape(len(fits), -1)
        return np.asarray(flat if pinned is None else flat + pinned)

    def curvature(self, fits: Indices, step: Floats) -> Floats:
        return np.asarray(
            _dots(self.steps[fits], self.products[fits]) * self.unit[fits] ** 2
        ).ravel()


def _narrowed(problem: Problem, slots: Indices, rows: Reals) -> tuple[Problem, Indices]:
    """For products alone, with only the slots that some fit uses; and the new places of those."""
    sets = np.arange(slots.shape[1])[:, None] % len(rows)
    taken = np.zeros(rows.shape[:2], bool)
    taken[sets, slots] = True
    if (count := taken.sum(axis=1).max()) > WORTH_A_COPY * rows.shape[1]:
        return problem, slots
    rows = rows[sets[: len(rows)], (~taken).argsort(axis=1, kind="stable")[:, :count]]
    return replace(problem, design=rows, rough=rows), (taken.cumsum(axis=1) - 1)[sets, slots]


def _sums(values: Reals) -> Reals:
    return np.asarray(values.sum(axis=2, keepdims=True))


def _dots(left: Reals, right: Reals) -> Reals:
    return np.asarray(np.einsum("fkm,fkm->f", left, right)[:, None, None])
