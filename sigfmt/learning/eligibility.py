"""Decides which of the normalised features a learner may weight."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from scorer.parts import Floats, Indices, Mask, Scale, loose
from scorer.readers import FilePath
from sigfmt.data.imputation import PLENTY
from sigfmt.data.maps import read_panel
from sigfmt.stats.target import Target

log = logging.getLogger(__name__)

MIN_COUNT = 10  # the default of edgeR's filterByExpr
MIN_EXPRESSING = 0.9  # of the smallest class; chosen to leave room for a few odd samples
# Chosen. A target may be censored in so many samples, or else must be plainly on or off.
MAX_CENSORED = 0.1
ON_OR_OFF = 3.0  # cycles, between the mean of the detected and the earliest of the others


def eligible_features(
    values: Floats,
    features: Sequence[str],
    scale: Scale,
    target: Target,
    panel: FilePath | Iterable[str] | None,
    answers: Iterable[object],
    censored: Mask | None = None,
) -> Indices:
    """The author's list; or else all, less those with too few counts to survive another depth.

    `answers` names the label columns, since one sheet may hold both the data and the labels.
    `censored` is samples x features, for Ct.
    """
    eligible = np.arange(len(features))
    # A gene may be on in the smallest class alone. Which samples show it is not looked at.
    smallest = min([len(values) / 2, *target.class_sizes.values()])
    if panel is not None:
        eligible = read_panel(panel, features)
    elif scale.counts:
        expressing = (values >= np.log2(MIN_COUNT + 1)).sum(axis=0)
        counted = np.flatnonzero(expressing >= MIN_EXPRESSING * smallest)
        if PLENTY <= len(counted) < len(features):
            log.info(
                "Learning from the %d features that often have %d counts.", len(counted), MIN_COUNT
            )
            eligible = counted
    if censored is not None:
        # A late Ct is only a bound, and a weight on it costs the calls that it could change.
        detected = _well_detected(values[:, eligible], censored[:, eligible], smallest)
        if not detected.all() and detected.sum() > 1:
            log.info(
                "Passed over %d features that are often late or not detected.", (~detected).sum()
            )
            eligible = eligible[detected]
    barred = {loose(name) for name in answers if isinstance(name, str)}
    return eligible[[loose(features[at]) not in barred for at in eligible.tolist()]]


def _well_detected(values: Floats, censored: Mask, smallest: float) -> Mask:
    off, on = censored.sum(axis=0), (~censored).sum(axis=0)
    gaps = values.sum(axis=0, where=~censored) / np.maximum(on, 1)
    gaps -= values.max(axis=0, where=censored, initial=-np.inf)
    switched = (gaps >= ON_OR_OFF) & (on >= MIN_EXPRESSING * smallest)
    detected: Mask = (off <= MAX_CENSORED * len(values)) | switched
    return detected
