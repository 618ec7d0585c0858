"""Reads curves of held-out loss: where to stop, and which point to take."""

import numpy as np

from scorer.parts import Floats, Indices, UsageError

RULES = ("min", "1se")
# A curve has clearly turned once it is this far above a minimum that lies this far back.
TURNED_ERRORS = 1.0
TURNED_CANDIDATES = 10


def mean_and_error(losses: Floats, sample_weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean along the last axis, and its standard error."""
    means = (losses * sample_weights).sum(axis=-1)
    counts = np.maximum(np.count_nonzero(sample_weights, axis=-1), 2)
    squares = ((sample_weights * (losses - means[..., None])) ** 2).sum(axis=-1)
    return means, np.sqrt(squares * counts / (counts - 1))


def turned(losses: Floats, errors: Floats) -> bool:
    """Whether all curves have. Both arguments are candidates x curves, as in `chosen`."""
    best = losses.argmin(axis=0)
    risen = losses[-1] > losses.min(axis=0) + TURNED_ERRORS * errors[best, np.arange(len(best))]
    return bool((risen & (len(losses) - 1 - best >= TURNED_CANDIDATES)).all())


def require_rule(rule: str) -> None:
    if rule not in RULES:
        raise UsageError("unknown_rule", f"{rule!r} is none of {', '.join(RULES)}")


def chosen(losses: Floats, errors: Floats, rule: str) -> Indices:
    """The best candidate; or under "1se" the first within one standard error of it."""
    require_rule(rule)
    best = losses.argmin(axis=0)
    margin = errors[best, np.arange(len(best))] * (rule == "1se")
    first: Indices = (losses <= losses.min(axis=0) + margin).argmax(axis=0)
    return first
