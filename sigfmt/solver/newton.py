"""Active-set Newton steps for a batch of fits.

With the signs of the non-zero weights held, a fit is smooth and has only linear constraints, so
a step solves one linear system. Zero weights with a steep gradient join; weights that reach
zero leave.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from scorer.parts import Floats, Indices, InputError, Mask
from sigfmt.solver.cholesky import UpdatedCholesky
from sigfmt.solver.problem import Problem
from sigfmt.solver.systems import Square, System, Wide

MAX_STEPS = 1000
MAX_HALVINGS = 60
ROUNDING = 1e-13
# The values of all Hessian roots that are built at once, so that they stay in the cache.
BATCH_VALUES = 2**18
# With this many moving weights, keeping a factor beats factoring afresh.
UPDATE_FROM = 160
UPDATED_STEPS = 15


def minimise(
    problem: Problem,
    penalty: float,
    start: Floats,
    tolerances: Floats,
    factors: dict[int, UpdatedCholesky],
) -> tuple[Floats, Floats]:
    """The optimal weights and their scores, from a start that keeps the constraint.

    `factors` holds the systems of large fits from one call to the next.
    """
    fits, weights, sample_weights = np.arange(len(start)), start, problem.sample_weights
    scores = problem.scores(weights)
    solution, solved_scores = np.empty_like(weights), np.empty_like(scores)
    objective, bounds = None, penalty * problem.l1
    kinked = 1.0 - problem.smooth
    for steps in range(MAX_STEPS):
        downhill, _ = problem.reduced_descent(
            problem.slopes(scores, sample_weights), weights, penalty
        )
        active = (weights != 0) | problem.smooth
        signs = np.copysign(kinked, np.where(active, weights, downhill))
        descent = downhill - bounds * signs
        violation = np.where(active, np.abs(descent), np.abs(downhill) - bounds)

        done = violation.max(axis=(1, 2)) <= tolerances[fits]
        if done.any():
            solution[fits[done]], solved_scores[fits[done]] = weights[done], scores[done]
            if done.all():
                return solution, solved_scores
            going = np.flatnonzero(~done)
            fits, active = fits[going], active[going]
            weights, scores, sample_weights, signs, descent, violation = (
                part[going] for part in (weights, scores, sample_weights, signs, descent, violation)
            )
            objective = None if objective is None else objective[going]

        moving = active | _entering(
            violation * ~active, signs, active, problem.tied, tolerances.min()
        )
        size, rank = int(moving.sum()) // len(fits), scores[0].size
        # A fit that is slow to settle gets exact steps.
        updating = UPDATE_FROM <= size <= 1.5 * rank and steps < UPDATED_STEPS
        batch = (
            1 if updating else max(1, BATCH_VALUES // (size * (size if problem.constant else rank)))
        )
        aim = np.empty_like(weights)
        for first in range(0, len(fits), batch):
            some = slice(first, first + batch)
            build = partial(
                _system, problem, penalty, fits[some], scores[some], factors if updating else None
            )
            aim[some] = _newton_point(
                build, weights[some], signs[some], descent[some], moving[some]
            )
        if problem.loss.quadratic and not updating:
            # The model was the objective itself.
            weights, scores, objective = aim, problem.scores(aim), None
            continue
        if updating:
            problem.balance(aim)
        if objective is None:
            objective = problem.objective(weights, scores, sample_weights, penalty)
        for _ in range(MAX_HALVINGS):
            scores = problem.scores(aim)
            reached = problem.objective(aim, scores, sample_weights, penalty)
            worse = ~(reached <= objective + ROUNDING * np.abs(objective))
            if not worse.any():
                break
            aim[worse] = (aim[worse] + weights[worse]) / 2
        weights, objective = aim, reached
    raise InputError(
        "not_converged", f"the fit did not converge at lambda {penalty:.3g}; use a larger lambda"
    )


def _entering(violation: Floats, signs: Floats, active: Mask, tied: Mask, tolerance: float) -> Mask:
    """The zero weights to set free: the worst few, since most of a crowd would leave again."""
    entering = violation > tolerance / 2
    room = 4 + int(active.sum(axis=2).max()) // 8
    if entering.sum(axis=2).max() > room:
        entering &= violation >= np.partition(violation, -room, axis=2)[..., -room, None]
    # From all zeros, only a pair of opposite signs is sure to move.
    for fit, output in np.argwhere(~(active @ tied) & (entering @ tied)):
        signed = signs[fit, output] * violation[fit, output].clip(0) * tied
        entering[fit, output, tied] = False
        entering[fit, output, [signed.argmin(), signed.argmax()]] = True
    return entering


def _system(
    problem: Problem,
    penalty: float,
    fits: Indices,
    scores: Floats,
    factors: dict[int, UpdatedCholesky] | None,
    columns: Indices,
    outputs: Indices,
    right: Floats,
) -> System:
    if factors is not None:
        system = factors.pop(int(fits[0]), None)
        if system is None or not system.suits(
            problem, scores, penalty, problem.keys(columns, outputs)[0]
        ):
            system = UpdatedCholesky(scores, problem.sample_weights[fits], penalty, columns.size)
        with suppress(np.linalg.LinAlgError):  # too near singular for a Cholesky factor
            system.prepare(problem, columns[0], outputs[0], right)
            factors[int(fits[0])] = system
            return system
    ridge, ties = problem.curvature(penalty)[columns], problem.ties(columns, outputs)
    if columns.shape[1] > 1.5 * scores[0].size and ridge.any():
        return Wide(
            problem.root(scores, problem.sample_weights[fits], columns, outputs), ridge, ties, right
        )
    return Square(problem.hessian(fits, scores, columns, outputs), ridge, ties, right)


def _newton_point(
    build: Callable[[Indices, Indices, Floats], System],
    weights: Floats,
    signs: Floats,
    descent: Floats,
    moving: Mask,
) -> Floats:
    """Lower each fit's quadratic model over its moving weights, with no change of sign."""
    counts = moving.sum(axis=(1, 2))
    # Fits differ in their number of moving weights, so short ones are padded with unused slots.
    used = np.arange(counts.max()) < counts[:, None]
    places = np.zeros(used.shape, np.intp)
    places[used] = np.flatnonzero(moving)
    point, sign, right = (part.take(places) * used for part in (weights, signs, descent))
    outputs, columns = np.divmod(places % weights[0].size, weights.shape[2])
    step = _step(build(columns, outputs, right), used, point, sign)
    aim = np.zeros_like(weights)
    aim.put(places[used], (point + step)[used])
    return aim


def _step(system: System, used: Mask, point: Floats, sign: Floats) -> Floats:
    """Solve, pin the weights that would cross zero, and solve again until none does.

    Pinning all of them at once is quick, but may overshoot. A fit that it does not improve
    starts again, and pins only the first weight that it meets on its way, which cannot fail.
    """
    fits = np.arange(len(point))
    step = system.solve(fits, used, None)
    crossing = sign * (point + step) < 0
    if not crossing.any():
        return step
    free, plain, right = used.copy(), step.copy(), system.right
    walked, careful = np.zeros_like(step), np.zeros(len(fits), bool)
    fits = fits[crossing.any(axis=1)]
    while len(fits):
        here, way = point[fits] + walked[fits], step[fits] - walked[fits]
        crossing = sign[fits] * (point[fits] + step[fits]) < 0
        reach = np.divide(-here, way, out=np.ones_like(way), where=crossing & (way != 0))
        length = reach.min(axis=1, keepdims=True)
        walked[fits] += careful[fits, None] * length * way
        free[fits] &= ~(crossing & ((reach <= length) | ~careful[fits, None]))

        step[fits] = system.solve(fits, free[fits], np.where(free[fits], 0, -point[fits]))
        going = np.any(sign[fits] * (point[fits] + step[fits]) < 0, axis=1)
        if len(judged := fits[~going & ~careful[fits]]):
            gain = (step[judged] * right[judged]).sum(axis=1) - system.curvature(
                judged, step[judged]
            ) / 2
            again = judged[gain <= 1e-3 * (plain[judged] * right[judged]).sum(axis=1)]
            careful[again], free[again], step[again] = True, used[again], plain[again]
            going |= (fits[:, None] == again).any(axis=1)
        fits = fits[going]
    return step
