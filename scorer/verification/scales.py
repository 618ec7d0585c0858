"""Finds a mistake of scale that a batch shows as a whole."""

from collections.abc import Sequence

from scorer.core.scale_mistakes import Likeness, Mistake, mistakes
from scorer.core.scales import Scale

# Chosen: the summed log odds that show a mistake in a batch, and how much of it must agree.
BATCH_LOG_ODDS = 10
BATCH_SHARE = 0.6


def shared_mistake(samples: Sequence[Likeness], scale: Scale) -> Mistake | None:
    """The one that a batch shows as a whole, if any."""
    judged = [one for one in samples if one.values > 1]
    odds = {one: [own.log_odds(one.factor) for own in judged] for one in mistakes(scale)}
    best = max(odds, key=lambda one: sum(odds[one]), default=None)
    if best is None or sum(odds[best]) <= BATCH_LOG_ODDS:
        return None
    pairs = zip(odds[best], judged, strict=True)
    shown = sum(own > 0 and sample.is_explained_by(best) for own, sample in pairs)
    return best if shown > BATCH_SHARE * len(judged) else None
