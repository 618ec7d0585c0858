"""The same samples on two platforms: the model of their differences, and a check of the pairing."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scorer.parts import Floats, Indices, InputError, Mask, median, some
from sigfmt.stats.correlation import row_products, unit_rows
from sigfmt.stats.polish import column_effects

log = logging.getLogger(__name__)

# With fewer features, a sample's best match is too much a matter of chance.
MIN_MATCHING_FEATURES = 30
# Chosen, not measured: beyond this the tables are out of step as a whole.
MAX_MISMATCHED = 0.3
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
    by_feature = column_effects(gap[None])[0]
    by_sample = median(gap - by_feature)
    residuals = gap - by_feature - by_sample[:, None]
    total = float(gap.var())
    return Differences(
        by_sample, by_feature, residuals, 1 - float((residuals**2).mean()) / total if total else 1.0
    )


@dataclass(frozen=True)
class Matches:
    """For each sample of the first table, correlations after each feature is centred."""

    own: Floats
    best: Floats
    partners: Indices  # the sample of the second table that gives `best`
    mismatched: Mask


def best_matches(first: Floats, second: Floats) -> Matches:
    left, right = (unit_rows(table - table.mean(axis=0)) for table in (first, second))
    blocks = np.array_split(left, 1 + len(left) // 1000)
    partners = np.concatenate([(block @ right.T).argmax(axis=1) for block in blocks])
    own, best = row_products(left, right), row_products(left, right[partners])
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
