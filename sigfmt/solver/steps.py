"""One Newton step for a batch of fits, by whichever linear system costs least.

| System | For | Is kept |
|---|---|---|
| `Square` | Few weights; and any fit that is slow to settle | For the next step |
| `UpdatedCholesky` | Many weights of one output | Along the path |
| `Conjugate` | Many weights, with several outputs, a ridge or many samples | For the next step |
"""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from scorer.parts import Floats, Indices, Mask
from sigfmt.solver.cholesky import UpdatedCholesky
from sigfmt.solver.conditioners import main_directions
from sigfmt.solver.conjugate import Conjugate
from sigfmt.solver.losses import Reals
from sigfmt.solver.problem import Problem
from sigfmt.solver.signs import pinned_step
from sigfmt.solver.systems import Square, System

# These were chosen by timing.
BATCH_VALUES = 2**19  # of all Hessian roots that are built at once, so that they stay in the cache
LARGE = 160  # from this many weights of one output, a Hessian costs too much for every step
LARGE_WORK = 2**22  # and from this many products, one of several outputs
KIND_RIDGE = 0.02  # of the Hessian's diagonal; with this much, conjugate gradients are quick
MAX_FACTORS = 2**25  # values of all fits' roots, which their factors would keep in memory
MAX_SQUARE = 2**24  # values of one fit's root, beyond which even a slow fit gets no exact step


class Point(NamedTuple):
    """Where some fits stand. But for the first two, each is fits x outputs x slots."""

    fits: Indices
    scores: Floats
    weights: Floats
    signs: Floats
    descent: Floats
    moving: Mask  # the weights that may move: they keep their sign, or become 0
    near: Mask  # and those that may well do so in the next step


class Built(NamedTuple):
    """A system for some fits, with each one's weights in it by their flat places."""

    fits: Indices
    places: Indices
    used: Mask  # the other places only fill a row up
    system: Square | Conjugate


class Stepper:
    def __init__(self) -> None:
        self.factors: dict[int, UpdatedCholesky] = {}
        self.built: list[Built] = []
        self.basis: Reals | None = None

    def forget(self) -> None:
        """For when the scores have moved too far for the last step's Hessians."""
        self.built = []

    def aim(
        self, problem: Problem, penalty: float, point: Point, *, rough: bool
    ) -> tuple[Floats, bool]:
        """The weights that lower each fit's quadratic model, and whether that is exact."""
        size, rank = int(np.count_nonzero(point.moving)) // len(point.fits), point.scores[0].size
        aim, iterate = np.zeros_like(point.weights), size * max(size, rank) > MAX_SQUARE
        if rough and problem.loss.outputs > 1:
            iterate = size * size * rank > LARGE_WORK
        elif rough and size >= LARGE:
            too_large = size * rank * len(problem.sample_weights) > MAX_FACTORS
            iterate = too_large or size > 1.5 * rank or _has_kind_ridge(problem, penalty, point)
            if not iterate:
                for row in range(len(point.fits)):
                    self._by_factor(problem, penalty, point, row, aim)
                return aim, False
        if iterate:
            self.factors.clear()
        exact = problem.loss.quadratic and not iterate
        # A square system gains by being rough only where building it costs more than solving it.
        rough = rough and not exact and (iterate or rank > 2 * size)
        if not (rough and self._covers(point)):
            batch = (
                len(point.fits)
                if iterate
                else BATCH_VALUES // (size * (size if problem.constant else rank)) + 1
            )
            parts = (slice(first, first + batch) for first in range(0, len(point.fits), batch))
            self.built = [
                self._build(problem, penalty, point, some, iterate=iterate, rough=rough)
                for some in parts
            ]
        self.built = [own for one in self.built if (own := _stepped(one, point, aim))]
        return aim, exact

    def _build(
        self,
        problem: Problem,
        penalty: float,
        point: Point,
        some: slice,
        *,
        iterate: bool,
        rough: bool,
    ) -> Built:
        chosen = point.moving[some]
        # Features of no effect can all be near at once, as the other side of a zero sum.
        if rough and np.count_nonzero(point.near[some]) < 2 * np.count_nonzero(chosen):
            chosen = chosen | point.near[some]
        places, used = _in_rows(chosen, chosen.shape[1] if iterate else 1)
        outputs, slots = np.divmod(places, chosen.shape[2])
        given = problem, penalty, point.fits[some], point.scores[some], slots
        system = (
            Conjugate(*given, used, partial(self._basis, problem), rough=rough)
            if iterate
            else _square(*given, outputs, rough=rough)
        )
        return Built(point.fits[some], places, used, system)

    def _basis(self, problem: Problem) -> Reals:
        if self.basis is None:
            self.basis = main_directions(problem.rough[0])
        return self.basis

    def _covers(self, point: Point) -> bool:
        """Whether the systems of the last step have every weight that is to move."""
        covered = 0
        for one in self.built:
            left, places = _places_in(one, point)
            covered += int(np.count_nonzero(point.moving.take(places) & one.used[left]))
        return covered == int(np.count_nonzero(point.moving))

    def _by_factor(
        self, problem: Problem, penalty: float, point: Point, row: int, aim: Floats
    ) -> None:
        slots, fits, scores = (
            point.moving[row].nonzero()[1],
            point.fits[row, None],
            point.scores[row, None],
        )
        weights, signs, right = (
            part[row][:, slots] for part in (point.weights, point.signs, point.descent)
        )
        factor = self.factors.pop(fits[0], None)
        if factor is None or not factor.suits(problem, scores, penalty, slots):
            factor = UpdatedCholesky(problem, scores, fits, penalty, len(slots))
        system: System | None = None
        with suppress(np.linalg.LinAlgError):  # too near singular for a Cholesky factor
            factor.prepare(problem, slots, right)
            system = self.factors[fits[0]] = factor
        if system is None:
            system = _square(
                problem, penalty, fits, scores, slots[None], 0 * slots[None], rough=False
            )
            system.aim(0 * fits, right)
        aim[row][:, slots] = weights + pinned_step(
            system, np.ones(weights.shape, bool), weights, signs
        )


def _has_kind_ridge(problem: Problem, penalty: float, point: Point) -> bool:
    if not problem.has_ridge:
        return False
    total = problem.bend(point.scores[:1], problem.sample_weights[point.fits[:1]]).diagonal.sum()
    variance = np.mean(problem.rough[0, :: 1 + problem.rough.shape[1] // 50] ** 2)
    return bool(np.median(problem.curvature(penalty)) > KIND_RIDGE * total * variance)


def _places_in(built: Built, point: Point) -> tuple[Indices, Indices]:
    """Which of its fits are still going, and the places of their weights in the point's arrays."""
    rows = point.fits.searchsorted(built.fits)
    (left,) = (point.fits.take(rows, mode="clip") == built.fits).nonzero()
    return left, built.places[left] + point.moving[0].size * rows[left, None]


def _stepped(built: Built, point: Point, aim: Floats) -> Built | None:
    """Put its fits' new weights into `aim`. It is then without the fits that have finished."""
    left, places = _places_in(built, point)
    if not len(left):
        return None
    free = built.used[left] & point.moving.take(places)
    weights, signs, right = (
        part.take(places) * free for part in (point.weights, point.signs, point.descent)
    )
    built.system.aim(left, right)
    aim.put(places[free], (weights + pinned_step(built.system, free, weights, signs))[free])
    return Built(built.fits[left], built.places[left], built.used[left], built.system)


def _square(
    problem: Problem,
    penalty: float,
    fits: Indices,
    scores: Floats,
    slots: Indices,
    outputs: Indices,
    *,
    rough: bool,
) -> Square:
    ridge = problem.at(problem.curvature(penalty), slots, outputs) if problem.has_ridge else 0
    hessian = problem.hessian(fits, scores, slots, outputs, rough=rough)
    return Square(hessian, ridge, problem.ties(slots, outputs), rough=rough)


def _in_rows(chosen: Mask, groups: int) -> tuple[Indices, Mask]:
    """Each fit's chosen weights in a row, and which are real: each group is padded to one size."""
    rows = chosen.reshape(len(chosen) * groups, -1)
    counts = rows.sum(axis=1)
    used = np.arange(counts.max()) < counts[:, None]
    places = np.zeros(used.shape, np.intp)
    places[used] = rows.nonzero()[1]
    if groups > 1:
        places += rows.shape[1] * (np.arange(len(rows)) % groups)[:, None]
    return places.reshape(len(chosen), -1), used.reshape(len(chosen), -1)
