"""Active-set Newton steps for a batch of fits.

With the signs of the non-zero weights held, a fit is smooth and has only linear constraints, so
a step solves one linear system. Zero weights that are pulled too hard join; weights that reach
zero leave.
"""

import numpy as np

from scorer.arrays import Floats, Mask
from scorer.errors import InputError
from sigfmt.solver.problem import Problem
from sigfmt.solver.systems import Square, Wide

MAX_STEPS = 1000
MAX_HALVINGS = 60
ROUNDING = 1e-13
# The values of all Hessian roots that are built at once, so that they stay in the cache.
BATCH_VALUES = 2**19


def minimise(problem: Problem, penalty: float, start: Floats, tolerance: float) -> Floats:
    """The optimal weights, from a start that keeps the constraint."""
    solution = np.empty_like(start)
    fits, weights, shares = np.arange(len(start)), start, problem.shares
    scores = problem.scores(weights)
    objective = problem.objective(weights, scores, shares, penalty)
    bounds = penalty * problem.l1
    for _ in range(MAX_STEPS):
        pull, _ = problem.pull(problem.slopes(scores, shares), weights, penalty)
        active = (weights != 0) | problem.smooth
        signs = np.sign(np.where(active, weights, pull)) * ~problem.smooth
        descent = pull - bounds * signs
        violation = np.where(active, np.abs(descent), np.abs(pull) - bounds)

        done = violation.max(axis=(1, 2)) <= tolerance
        if done.any():
            solution[fits[done]] = weights[done]
            if done.all():
                return solution
            fits, weights, scores, shares, objective, active, signs, descent, violation = (
                part[~done]
                for part in (
                    fits,
                    weights,
                    scores,
                    shares,
                    objective,
                    active,
                    signs,
                    descent,
                    violation,
                )
            )

        moving = active | _entering(violation * ~active, signs, active, problem.tied, tolerance)
        aim = np.empty_like(weights)
        batch = max(1, BATCH_VALUES * len(fits) // (int(moving.sum()) * scores[0].size))
        for first in range(0, len(fits), batch):
            some = slice(first, first + batch)
            aim[some] = _newton_point(
                problem,
                penalty,
                scores[some],
                shares[some],
                weights[some],
                signs[some],
                descent[some],
                moving[some],
            )
        for _ in range(MAX_HALVINGS):
            scores = problem.scores(aim)
            reached = problem.objective(aim, scores, shares, penalty)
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


def _newton_point(
    problem: Problem,
    penalty: float,
    scores: Floats,
    shares: Floats,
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

    root = problem.root(scores, shares, columns, outputs)
    ridge = problem.curvature(penalty)[columns]
    ties = (problem.tied[columns] & used)[..., None] * np.eye(weights.shape[1])[outputs]
    wide = root.shape[1] > 1.5 * root.shape[2] and ridge.any()
    system = (Wide if wide else Square)(root, ridge, ties)

    step = _step(system, ties, used, point, sign, right)
    aim = np.zeros_like(weights)
    aim.put(places[used], (point + step)[used])
    return aim


def _step(
    system: Square | Wide, ties: Floats, used: Mask, point: Floats, sign: Floats, right: Floats
) -> Floats:
    """Solve, pin the weights that would cross zero, and solve again until none does.

    Pinning all of them at once is quick, but may overshoot. A fit that it does not improve
    starts again, and pins only the first weight that it meets on its way, which cannot fail.
    """
    fits, free = np.arange(len(point)), used.copy()
    step = system.solve(fits, free, right, np.zeros((len(fits), ties.shape[2])))
    crossing = sign * (point + step) < 0
    if not crossing.any():
        return step
    plain, walked, careful = step.copy(), np.zeros_like(step), np.zeros(len(fits), bool)
    fits = fits[crossing.any(axis=1)]
    while len(fits):
        here, way = point[fits] + walked[fits], step[fits] - walked[fits]
        crossing = sign[fits] * (point[fits] + step[fits]) < 0
        reach = np.divide(-here, way, out=np.ones_like(way), where=crossing)
        length = reach.min(axis=1, keepdims=True)
        walked[fits] += careful[fits, None] * length * way
        free[fits] &= ~(crossing & ((reach <= length) | ~careful[fits, None]))

        pinned = np.where(free[fits], 0, -point[fits])
        rest = right[fits] - system.times(fits, pinned)
        step[fits] = pinned + system.solve(
            fits, free[fits], rest, -(pinned[:, None] @ ties[fits])[:, 0]
        )
        going = np.any(sign[fits] * (point[fits] + step[fits]) < 0, axis=1)
        if len(judged := fits[~going & ~careful[fits]]):
            gain = (step[judged] * (right[judged] - system.times(judged, step[judged]) / 2)).sum(
                axis=1
            )
            again = judged[gain <= 1e-3 * (plain[judged] * right[judged]).sum(axis=1)]
            careful[again], free[again], step[again] = True, used[again], plain[again]
            going |= np.isin(fits, again)
        fits = fits[going]
    return step
