"""Finds a wrong scale in a calibration's samples, before it is baked into a child.

Together they show what one sample alone could not.
"""

from collections.abc import Sequence

import numpy as np

from scorer.core import Fingerprint, Floats, Indices, InputError, Likeness, Message, Scale, mistakes
from sigfmt.stats.correlation import correlation

# These limits are chosen.
MIN_LOG_ODDS = 10  # summed over a bridge
MIN_DIRECTION = 2  # in standard errors of the correlation of two platforms' mean profiles
CT_RANGE = (5, 18, 45)  # no Ct is below the first or above the last, and most exceed the second
MAX_SPREAD_RATIO = 2.2  # of scores; platforms compress them to 0.7, and log10 to 0.3


def require_right_scale(bridge: Sequence[Likeness], scale: Scale) -> None:
    """`bridge` is how each sample compares with the fingerprint of the parent, on that `scale`."""
    judged = [one for one in bridge if one.values > 1]
    odds = {one: np.array([own.log_odds(one.factor) for own in judged]) for one in mistakes(scale)}
    if not odds or not judged:
        return
    best = max(odds, key=lambda one: odds[one].sum())
    shown = (odds[best] > 0) & np.array([own.is_explained_by(best) for own in judged])
    if odds[best].sum() > MIN_LOG_ODDS and shown.mean() > 0.5:
        detail = "the bridge looks like {mistake}; convert it, or give its scale with {scale}"
        raise InputError("wrong_scale", Message(detail, mistake=best.name))


def require_same_direction(parent: Fingerprint, features: Indices, values: Floats) -> None:
    """`values` is samples x the parent's `features`. With a case mix, nothing else shows Ct."""
    _, theirs, own = np.intersect1d(parent.positions, features, return_indices=True)
    likeness = correlation(parent.means[theirs], values[:, own].mean(axis=0)) if len(own) > 3 else 0
    direction, (least, most, highest) = likeness * np.sqrt(len(own)), CT_RANGE
    like_ct = least <= values.min() and most <= np.median(values) and values.max() <= highest
    if direction < (MIN_DIRECTION if like_ct else -MIN_DIRECTION):
        detail = (
            "the data looks like reversed values, such as Ct: its mean profile correlates "
            "{r:.2f} with the parent's. Give minus the values, or use {bridge} or {labels}"
        )
        raise InputError("wrong_scale", Message(detail, r=likeness))


def require_same_spread(parent: Fingerprint, scores: Floats) -> None:
    ratio = scores.std(axis=0, ddof=1).sum() / max(sum(parent.score_spreads), 1e-300)
    if not 1 / MAX_SPREAD_RATIO <= ratio <= MAX_SPREAD_RATIO:
        detail = (
            "the scores spread {ratio:.2g} times as far as in the parent's cohort, so the case "
            "mix or the scale is another; check {scale}, or use {bridge} or {labels}"
        )
        raise InputError("scores_disagree", Message(detail, ratio=ratio))
