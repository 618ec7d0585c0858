"""Active-set Newton steps for a batch of zero-sum lassos on one design.

Each fit minimises `mean loss + lambda * |b|_1` subject to `sum b = 0`. The design is
columns x samples. Its row 0 is the intercept, which is outside both penalty and constraint.
With the signs of the non-zero weights held, the problem is smooth and has one linear
constraint, so a Newton step solves a small bordered system.
"""

import numpy as np

from scorer.arrays import Floats, Indices, Mask
from scorer.errors import InputError
from sigfmt.solver.losses import Loss

MAX_STEPS = 1000
MAX_HALVINGS = 60
# Keeps the system regular when features are collinear or outnumber the samples. It shortens
# a step but does not move the optimum.
DAMPING = 1e-11
ROUNDING = 1e-13


def pull(gradient: Floats, weights: Floats, penalty: float) -> Floats:
    """How hard the loss pulls on each weight, net of the constraint: fits x columns.

    At the optimum it is `penalty * sign` for a non-zero weight, at most `penalty` in size for a
    zero one, and zero for the intercept.
    """
    features, signs = gradient[:, 1:], np.sign(weights[:, 1:])
    active = signs != 0
    count = active.sum(axis=1)
    multiplier = np.einsum("fm,fm->f", features, active) + penalty * signs.sum(axis=1)
    multiplier /= np.maximum(count, 1)
    if not count.all():
        middle = (features.max(axis=1) + features.min(axis=1)) / 2
        multiplier = np.where(count > 0, multiplier, middle)
    net: Floats = multiplier[:, None] - gradient
    net[:, 0] = -gradient[:, 0]
    return net


def balance(weights: Floats) -> None:
    """Scale the positive and the negative weights of each fit until they cancel, in place."""
    features = weights[:, 1:]
    positive, negative = np.maximum(features, 0), np.minimum(features, 0)
    up, down = positive.sum(axis=1, keepdims=True), -negative.sum(axis=1, keepdims=True)
    total = np.maximum(up + down, np.finfo(float).tiny)
    features[:] = positive * (2 * down / total) + negative * (2 * up / total)


def minimise(
    design: Floats, loss: Loss, shares: Floats, penalty: float, start: Floats, tolerance: float
) -> Floats:
    """The optimal weights, fits x columns, from a start that sums to zero."""
    solution = np.empty_like(start)
    fits = np.arange(len(start))
    weights = start
    scores = weights @ design
    objective = _objective(loss, scores, shares, penalty, weights)
    for _ in range(MAX_STEPS):
        slope, curvature = loss.derivatives(scores, shares)
        net = pull(slope @ design.T, weights, penalty)
        active = weights != 0
        active[:, 0] = True
        signs = np.sign(np.where(active, weights, net))
        signs[:, 0] = 0
        descent = net - penalty * signs
        violation = np.where(active, np.abs(descent), np.abs(net) - penalty)

        done = violation.max(axis=1) <= tolerance
        if done.any():
            solution[fits[done]] = weights[done]
            if done.all():
                return solution
            fits, weights, scores, shares, objective = (
                part[~done] for part in (fits, weights, scores, shares, objective)
            )
            curvature, active, signs, descent, violation = (
                part[~done] for part in (curvature, active, signs, descent, violation)
            )

        moving = active | _entering(np.where(active, 0, violation), signs, active, tolerance)
        aim = _newton_point(design, curvature, weights, signs, descent, moving)
        for _ in range(MAX_HALVINGS):
            scores = aim @ design
            reached = _objective(loss, scores, shares, penalty, aim)
            worse = ~(reached <= objective * (1 + ROUNDING))
            if not worse.any():
                break
            aim[worse] = (aim[worse] + weights[worse]) / 2
        weights, objective = aim, reached
    raise InputError(
        "not_converged", f"the fit did not converge at lambda {penalty:.3g}; use a larger lambda"
    )


def _objective(
    loss: Loss, scores: Floats, shares: Floats, penalty: float, weights: Floats
) -> Floats:
    size: Floats = np.abs(weights[:, 1:]).sum(axis=1)
    return loss.mean(scores, shares) + penalty * size


def _entering(violation: Floats, signs: Floats, active: Mask, tolerance: float) -> Mask:
    """The zero weights to set free: the worst few, since most of a crowd would leave again."""
    entering = violation > tolerance / 2
    counts = active.sum(axis=1)
    room = 4 + int(counts.max()) // 8
    if entering.sum(axis=1).max() > room:
        entering &= violation >= np.partition(violation, -room, axis=1)[:, -room, None]
    # From all zeros, only a pair of opposite signs is sure to move.
    for fit in np.flatnonzero(counts == 1):
        signed = signs[fit] * np.maximum(violation[fit], 0)
        entering[fit] = False
        entering[fit, [signed.argmin(), signed.argmax()]] = True
    return entering


def _newton_point(
    design: Floats, curvature: Floats, weights: Floats, signs: Floats, descent: Floats, moving: Mask
) -> Floats:
    """Minimise each fit's quadratic model over its moving weights, with no change of sign."""
    counts = moving.sum(axis=1)
    size = int(counts.max())
    used = np.arange(size) < counts[:, None]
    # Fits differ in their number of moving weights, so short ones are padded with inert slots.
    columns = np.zeros(used.shape, np.intp)
    fit, column = np.divmod(np.flatnonzero(moving), moving.shape[1])
    columns[used] = column
    point, sign, right = (
        np.take_along_axis(part, columns, axis=1) * used for part in (weights, signs, descent)
    )

    rooted = design[columns]
    rooted *= np.sqrt(curvature)[:, None, :]
    rooted[~used] = 0
    system = np.zeros((len(weights), size + 1, size + 1))
    system[:, :size, :size] = rooted @ rooted.transpose(0, 2, 1)
    diagonal = np.einsum("fkk->fk", system)[:, :size]
    diagonal += DAMPING * (diagonal + diagonal[:, :1]) + ~used
    system[:, size, 1:size] = system[:, 1:size, size] = used[:, 1:]

    _descend(system, right, point, sign)
    aim = np.zeros_like(weights)
    aim[fit, column] = point[used]
    return aim


def _descend(system: Floats, right: Floats, point: Floats, sign: Floats) -> None:
    """Move `point` along the Newton step; pin a weight that reaches zero, and solve again."""
    fits: Indices = np.arange(len(point))
    right = np.concatenate([right, np.zeros((len(point), 1))], axis=1)
    while True:
        # Once every weight is pinned, the constraint has nothing left to hold.
        system[:, -1, -1] = ~system[:, -1, :-1].any(axis=1)
        step = np.linalg.solve(system, right[:, :, None])[:, :-1, 0]
        here = point[fits]
        crossing = sign * (here + step) < 0
        reach = np.divide(-here, step, out=np.ones_like(step), where=crossing)
        length = reach.min(axis=1, keepdims=True)
        pinned = crossing & (reach <= length)
        point[fits] = np.where(pinned, 0, here + length * step)
        blocked = pinned.any(axis=1)
        if not blocked.any():
            return
        fits, system, sign = fits[blocked], system[blocked], sign[blocked]
        right = right[blocked] * (1 - length[blocked])
        fit, slot = np.nonzero(pinned[blocked])
        system[fit, slot, :] = system[fit, :, slot] = right[fit, slot] = 0
        system[fit, slot, slot] = 1
