"""Active-set Newton steps for a batch of fits.

With the signs of the non-zero weights held, a fit is smooth and has only linear constraints, so
a step solves one linear system. Zero weights with a steep gradient join; weights that reach
zero leave.
"""

import numpy as np

from scorer.parts import Floats, InputError, Mask
from sigfmt.solver.problem import Problem
from sigfmt.solver.steps import Point, Stepper

MAX_STEPS = 1000
MAX_HALVINGS = 60
ROUNDING = 1e-13
ROUGH_STEPS = 15  # a fit that is slow to settle then gets exact steps
# So many steps share a Hessian, and are taken on trust unless they move a score by much.
TRUSTED_STEPS, TRUSTED_MOVE = 4, 0.5
NEAR = 0.01  # of its bound: a zero weight that is this near to entering may do so in the next step


# A rough step may overflow. It then fails the search below, and later ones are exact.
@np.errstate(over="ignore", invalid="ignore")
def minimise(
    problem: Problem, penalty: float, start: Floats, tolerances: Floats, stepper: Stepper
) -> tuple[Floats, Floats, Floats, Floats]:
    """The optimal weights, from a start that keeps the constraint.

    With them come their scores, the slopes of those, and the constraints' multipliers.
    """
    fits, weights, sample_weights = np.arange(len(start)), start, problem.sample_weights
    scores, bounds, kinked = problem.scores(weights), penalty * problem.l1, 1.0 - problem.smooth
    solution = (
        np.empty_like(weights),
        np.empty_like(scores),
        np.empty_like(scores),
        np.empty(weights.shape[:2]),
    )
    trusted = True
    stepper.forget()
    for steps in range(MAX_STEPS):
        slopes = problem.slopes(scores, sample_weights)
        downhill, multipliers = problem.reduced_descent(slopes, weights, penalty)
        active = (weights != 0) | problem.smooth
        signs = np.copysign(kinked, np.where(active, weights, downhill))
        descent = downhill - bounds * signs
        violation = np.where(active, np.abs(descent), descent * signs)

        done = violation.max(axis=(1, 2)) <= tolerances[fits]
        if done.any():
            for whole, part in zip(solution, (weights, scores, slopes, multipliers), strict=True):
                whole[fits[done]] = part[done]
            if done.all():
                return solution
            going = np.flatnonzero(~done)
            fits, active = fits[going], active[going]
            weights, scores, sample_weights, signs, descent, violation = (
                part[going] for part in (weights, scores, sample_weights, signs, descent, violation)
            )

        moving = active | _entering(
            violation * ~active, signs, active, problem.tied, tolerances.min()
        )
        if not trusted:
            stepper.forget()
        point = Point(fits, scores, weights, signs, descent, moving, violation > -NEAR * bounds)
        aim, exact = stepper.aim(problem, penalty, point, rough=steps < ROUGH_STEPS)
        if not exact:
            problem.balance(aim)
        reached = problem.scores(aim)
        trusted = exact or (steps < TRUSTED_STEPS and np.abs(reached - scores).max() < TRUSTED_MOVE)
        if not trusted:
            before = problem.objective(weights, scores, sample_weights, penalty)
            for _ in range(MAX_HALVINGS):
                after = problem.objective(aim, reached, sample_weights, penalty)
                if not (worse := ~(after <= before + ROUNDING * np.abs(before))).any():
                    break
                aim[worse] = (np.nan_to_num(aim[worse]) + weights[worse]) / 2
                reached = problem.scores(aim)
        weights, scores = aim, reached
    raise InputError(
        "not_converged", f"the fit did not converge at lambda {penalty:.3g}; use a larger lambda"
    )


def largest(values: Floats, floor: float, most: int) -> Mask:
    """Along the last axis, those above the floor; but of a crowd, only the largest."""
    chosen = values > floor
    if chosen.sum(axis=-1).max() > most:
        chosen &= values >= np.partition(values, -most, axis=-1)[..., -most, None]
    return chosen


def _entering(violation: Floats, signs: Floats, active: Mask, tied: Mask, tolerance: float) -> Mask:
    """The zero weights to set free: the worst few, since most of a crowd would leave again."""
    entering = largest(violation, tolerance / 2, 4 + int(active.sum(axis=2).max()) // 8)
    # From all zeros, only a pair of opposite signs is sure to move.
    for fit, output in np.argwhere(~(active & tied).any(axis=2) & (entering & tied).any(axis=2)):
        own = tied[output % len(tied)]
        signed = signs[fit, output] * violation[fit, output].clip(0) * own
        entering[fit, output, own] = False
        entering[fit, output, [signed.argmin(), signed.argmax()]] = True
    return entering
