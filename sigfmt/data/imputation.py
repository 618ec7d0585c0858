"""Decides what becomes of gaps in a training table."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scorer.core.arrays import Floats, Mask
from scorer.core.errors import InputError, some
from scorer.core.imputation import Gaps
from scorer.core.inputs import TableInput
from scorer.core.scales import LOG2_PER_UNIT
from sigfmt.export.fingerprint import WITNESSES, spaced

log = logging.getLogger(__name__)

MAX_GAP_SHARE = 0.2
# With this many complete features, a signature that must find all of its own is better off
# without the others, which new samples will often lack too.
PLENTY = 200


def fill_gaps(
    source: TableInput, values: Floats, names: Sequence[str], *, prefer_complete: bool
) -> tuple[TableInput, Floats, Mask]:
    """The features that are kept, their values with gaps filled, and where those gaps were."""
    shares = np.isnan(values).mean(axis=0)
    plenty = prefer_complete and (shares == 0).sum() >= PLENTY
    kept = shares <= (0 if plenty else MAX_GAP_SHARE)
    if kept.sum() < 2:
        raise InputError(
            "too_few_features",
            f"{kept.sum()} features have a value in {1 - MAX_GAP_SHARE:.0%} of the samples, and "
            "training needs 2",
        )
    if not kept.all():
        log.info(
            "Left out %d of %d features, which have %sgaps.",
            (~kept).sum(),
            len(kept),
            "" if plenty else "many ",
        )
        source = replace(source, features=tuple(np.array(source.features)[kept].tolist()))
        values = values.compress(kept, axis=1)
    gaps = np.isnan(values)
    if gaps.any():
        rule = fit_gaps(values, source.scale, 0)
        if sparse := [
            name for name, missing in zip(names, gaps, strict=True) if missing.mean() > 0.5
        ]:
            raise InputError(
                "nearly_empty",
                f"over half the features are missing in {some(sparse, 50)}; leave those out",
            )
        for sample, missing in zip(values, gaps, strict=True):
            sample[missing] = rule.guesses(sample, logged=source.scale in LOG2_PER_UNIT)[missing]
        log.info("Filled %d gaps in %d features.", gaps.sum(), gaps.any(axis=0).sum())
    return source, values, gaps


def fit_gaps(values: Floats, scale: str, max_missing: int) -> Gaps:
    """`values` is samples x inputs, with NaN for the gaps."""
    logged = scale in LOG2_PER_UNIT
    with np.errstate(all="ignore"):
        logs = values if logged else np.log(values)
    shown = np.isfinite(logs)
    counts = shown.sum(axis=0)
    steady = np.flatnonzero(counts >= np.quantile(counts, 0.5))
    anchors = spaced(steady, WITNESSES)

    def means(table: Floats) -> Floats:
        averages: Floats = np.where(shown, table, 0).sum(axis=0) / np.maximum(counts, 1)
        return averages

    # A feature's mean must not depend on the level of the samples that happen to have it.
    typical = means(logs)
    for _ in range(3):
        residuals = np.where(shown[:, anchors], logs[:, anchors] - typical[anchors], 0)
        levels = residuals.sum(axis=1) / np.maximum(shown[:, anchors].sum(axis=1), 1)
        typical = means(logs - (levels - levels.mean())[:, None])
    if not logged:
        typical = np.where(2 * counts >= len(values), np.exp(typical), 0)
    return Gaps(max_missing, typical, anchors)
