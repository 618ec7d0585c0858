"""Finds a wrong scale or specimen in a calibration's samples, before it is baked into a child.

Together they show what one sample alone could not.
"""

import logging
from collections.abc import Sequence

import numpy as np

from scorer.parts import Fingerprint, Floats, InputError, Likeness, Message, Profile, Scale
from scorer.verification import covariances, shared_mistake
from sigfmt.stats.correlation import correlation, unit_rows

log = logging.getLogger(__name__)

# These limits are chosen.
MIN_DIRECTION = 2  # in standard errors of the correlation of two platforms' mean profiles
MIN_CT_DIRECTION = 1  # for values in the range of Ct
MIN_PROFILE = 0.1  # of the variance that sampling alone gives the features' means
CLEAR_DIRECTION = 4
CT_RANGE = (5, 18, 45)  # no Ct is below the first or above the last, and most exceed the second
MAX_SPREAD_RATIO = 2.2  # of scores; platforms compress them to 0.7, and log10 to 0.3
MIN_FEATURES = 30
MIN_PANEL = 10
MIN_STRUCTURE = 0.06  # shuffled IDs gave under 0.03, and other platforms over 0.1
MAX_DISTANCE, MAX_PATTERNS = 2.0, 0.7  # times the scatter at home; and the share of two patterns
# An artefact of a platform: the share of it that the parent's factors hold, and of the scores'
# variance that it explains. Sorted blood cells had over 0.45 of the first, and qPCR about 0.3.
MAX_KNOWN, MAX_MOVED = 0.4, 0.3


def require_right_scale(bridge: Sequence[Likeness], scale: Scale) -> None:
    """`bridge` is how each sample compares with the fingerprint of the parent, on that `scale`."""
    if mistake := shared_mistake(bridge, scale):
        detail = "the bridge looks like {mistake}; convert it, or give its scale with {scale}"
        raise InputError("wrong_scale", Message(detail, mistake=mistake.name))


def require_uncentred(values: Floats) -> None:
    sampling = values.var(axis=0, ddof=1).mean() / len(values)
    if values.shape[1] > 3 and values.mean(axis=0).var() < MIN_PROFILE * sampling:
        detail = (
            "each feature is centred on these samples, as in delta-delta Ct, so nothing shows "
            "which way the values run; give them uncentred, or use {bridge} or {labels}"
        )
        raise InputError("wrong_scale", Message(detail))


def require_same_direction(parent: Profile, values: Floats) -> None:
    """`values` is samples x the parent's features. With no labels, nothing else shows Ct."""
    direction, (least, most, highest) = _agreement(parent.means, values.mean(axis=0)), CT_RANGE
    like_ct = least <= values.min() and most <= np.median(values) and values.max() <= highest
    if direction < (MIN_CT_DIRECTION if like_ct else -MIN_DIRECTION):
        detail = (
            "the data looks reversed, as when Ct and expression are confused: its mean profile "
            "does not follow the parent's. Check {scale}; if it is right, use {bridge} or {labels}"
        )
        raise InputError("wrong_scale", Message(detail))
    if direction < MIN_DIRECTION:
        log.warning(
            "One side has no mean profile, as with log ratios, so nothing shows that a high value "
            "means much. Delta Ct given as another scale than ct would reverse every call."
        )


def require_same_biology(parent: Profile, values: Floats, scores: Floats) -> None:
    """The features must vary together as at home. A few features cannot show that."""
    if values.shape[1] < MIN_FEATURES:
        return
    residuals = values - values.mean(axis=0)
    residuals -= np.median(residuals, axis=1, keepdims=True)
    others = (residuals - _artefact(parent, residuals, scores)) / parent.spreads
    strengths = np.linalg.svd(others, compute_uv=False) ** 2
    distance = parent.figures(residuals).distance.sum() / (len(values) - 1) / values.shape[1]
    if distance > MAX_DISTANCE and strengths[:2].sum() > MAX_PATTERNS * strengths.sum():
        cause = "a few patterns dominate the data far more than at home, as in another specimen"
    elif (
        abs(_agreement(parent.means, values.mean(axis=0))) < CLEAR_DIRECTION
        and _structure(parent, residuals) < MIN_STRUCTURE
    ):
        cause = "the features do not vary together as the parent's do, as when IDs are mixed up"
    else:
        return
    detail = Message("{cause}; check that, or use {bridge} or {labels}", cause=cause)
    raise InputError("foreign_batch", detail)


def require_same_spread(parent: Fingerprint, scores: Floats, most: float) -> None:
    ratio = scores.std(axis=0, ddof=1).sum() / max(sum(parent.score_spreads), 1e-300)
    if not 1 / most <= ratio <= MAX_SPREAD_RATIO:
        detail = (
            "the scores spread {ratio:.2g} times as far as in the parent's cohort, so the case "
            "mix or the scale is another; check {scale}, or use {bridge} or {labels}"
        )
        raise InputError("scores_disagree", Message(detail, ratio=ratio))


def _artefact(parent: Profile, residuals: Floats, scores: Floats) -> Floats:
    """The batch's largest pattern, if it is new to the parent and spares the scores; or else 0."""
    scores = scores - scores.mean(axis=0)
    samples, sizes, patterns = np.linalg.svd(residuals / parent.spreads, full_matrices=False)
    factors = np.vstack([parent.loadings, np.ones_like(parent.means)]) / parent.spreads
    known = patterns[0] @ np.linalg.pinv(factors) @ factors @ patterns[0]
    moved = np.square(samples[:, 0] @ scores).sum() / max(np.square(scores).sum(), 1e-300)
    size = sizes[0] * (known < MAX_KNOWN and moved < MAX_MOVED)
    return np.outer(size * samples[:, 0], patterns[0] * parent.spreads)


def added_noise(parent: Profile, effects: Floats, values: Floats) -> Floats:
    """How far the scores scatter because features are noisier here than at home."""
    # With enough weighted features, the error must not depend on what else a lab measures.
    if (weighted := np.any(effects, axis=0)).sum() >= MIN_PANEL:
        parent, effects, values = parent.on(weighted), effects[:, weighted], values[:, weighted]
    causes, gains, _ = parent.regression
    own = effects - effects @ causes.T @ gains  # on what a shift and the factors leave of a sample
    variances = (values @ own.T).var(axis=0, ddof=1) - (covariances(parent, own) * own).sum(axis=1)
    noise: Floats = np.sqrt(np.maximum(variances, 0))
    return noise


def _agreement(first: Floats, second: Floats) -> float:
    """Their correlation, in standard errors."""
    return float(correlation(first, second) * np.sqrt(len(first))) if len(first) > 3 else 0


def _structure(parent: Profile, residuals: Floats) -> float:
    """How well the features' correlations in the batch follow those at home."""
    loadings = parent.loadings / parent.spreads
    used = np.argsort(-(loadings**2).sum(axis=0), kind="stable")[:200]
    own, pairs = unit_rows(residuals[:, used].T), np.triu_indices(len(used), 1)
    known = (loadings[:, used].T @ loadings[:, used])[pairs]
    return float(correlation(known, (own @ own.T)[pairs])) if known.any() else 1
