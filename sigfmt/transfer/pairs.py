"""The same samples on two platforms: the model of their differences, and a check of the pairing."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scorer.parts import Floats, Indices, InputError, Mask, median, some
from sigfmt.stats.blocks import by_rows
from sigfmt.stats.correlation import row_products, unit_rows
from sigfmt.stats.polish import column_effects

log = logging.getLogger(__name__)

# With fewer features, a sample's best match is too much a matter of chance.
MIN_MATCHING_FEATURES = 30
# Chosen, not measured: beyond this the tables are out of step as a whole.
MAX_MISMATCHED = 0.3
MATCHED_AT_ONCE = 128  # samples; enough for a quick matrix product
MISMATCH_MARGIN = 0.05  # of a correlation; chosen so that replicates are no mismatch


@dataclass(frozen=True)
class Differences:
    """`second - first = sample effect + feature effect + residual`, by median polish."""

    sample_effects: Floats
    feature_effects: Floats  # their median is 0
    residuals: Floats  # samples x features
    explained: float  # the share of the squared differences, about their mean


def differences(first: Floats, second: Floats) -> Differences:
    gap = second - first
    total = float(by_rows(lambda rows: rows.var(axis=1), gap).mean() + gap.mean(axis=1).var())
    by_feature = column_effects(gap[None])[0]
    residuals = np.subtract(second, first, out=gap)
    residuals -= by_feature
    by_sample = by_rows(median, residuals)
    residuals -= by_sample[:, None]
    left = float(row_products(residuals, residuals).sum()) / residuals.size
    return Differences(by_sample, by_feature, residuals, 1 - left / total if total else 1.0)


@dataclass(frozen=True)
class Matches:
    """For each sample of the first table, correlations after each feature is centred."""

    own: Floats
    best: Floats
    partners: Indices  # the sample of the second table that gives `best`
    mismatched: Mask


def best_matches(first: Floats, second: Floats) -> Matches:
    centres, right = (first.mean(axis=0), second.mean(axis=0)), np.empty(second.shape)
    for row, sample in zip(right, second, strict=True):
        row[:] = unit_rows(sample - centres[1])
    own, best, partners = np.empty(len(first)), np.empty(len(first)), np.empty(len(first), np.intp)
    for rows in np.array_split(np.arange(len(first)), 1 + len(first) // MATCHED_AT_ONCE):
        products = unit_rows(first[rows] - centres[0]) @ right.T
        own[rows], best[rows] = products[:, rows].diagonal(), products.max(axis=1)
        partners[rows] = products.argmax(axis=1)
    # Replicates and very similar patients match each other about as well as themselves.
    mismatched = (best > own + MISMATCH_MARGIN) & (first.shape[1] >= MIN_MATCHING_FEATURES)
    return Matches(own, best, partners, mismatched)


def sound_pairs(first: Floats, second: Floats, names: Sequence[str]) -> Mask:
    """Name the pairs that are not each other's best match, and refuse if they are many."""
    matches = best_matches(first, second)
    odd = [
        f"{names[at]} (matches {names[int(matches.partners[at])]})"
        for at in np.flatnonzero(matches.mismatched).tolist()
    ]
    if len(odd) > MAX_MISMATCHED * len(names):
        raise InputError(
            "mismatched_pairs",
            f"{len(odd)} of {len(names)} pairs match another sample better than their namesake: "
            f"{some(odd)}. Check the pairing with `sigfmt compare`",
        )
    if odd:
        log.warning("Dropped %d mismatched pairs: %s.", len(odd), ", ".join(odd))
    return ~matches.mismatched
