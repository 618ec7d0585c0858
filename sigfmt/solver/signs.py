"""Keeps a Newton step from changing a weight's sign, by pinning it at zero."""

import numpy as np

from scorer.parts import Floats, Mask
from sigfmt.solver.systems import System


def pinned_step(system: System, used: Mask, point: Floats, sign: Floats) -> Floats:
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
