"""Decides what becomes of gaps in a training table."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scorer.parts import Floats, Imputation, InputError, Mask, Scale, TableInput, some
from sigfmt.stats.robust import evenly_spaced

log = logging.getLogger(__name__)

MAX_GAP_FRACTION = 0.2  # the 80% rule of proteomics and metabolomics
MAX_ANCHORS = 500  # more would not steady their median any further
# With this many complete features, a signature that must find all of its own is better off
# without the others, which new samples will often lack too.
PLENTY = 200


def impute(
    input_: TableInput, values: Floats, names: Sequence[str], *, prefer_complete: bool
) -> tuple[TableInput, Floats, Mask]:
    """The features that are used, their values with gaps filled, and where those gaps were."""
    fractions = np.isnan(values).mean(axis=0)
    plenty = prefer_complete and (fractions == 0).sum() >= PLENTY
    usable = fractions <= (0 if plenty else MAX_GAP_FRACTION)
    if usable.sum() < 2:
        raise InputError(
            "too_few_features",
            f"{usable.sum()} features have a value in {1 - MAX_GAP_FRACTION:.0%} of the samples, "
            "and training needs 2",
        )
    if not usable.all():
        log.info(
            "Left out %d of %d features, which have %sgaps.",
            (~usable).sum(),
            len(usable),
            "" if plenty else "many ",
        )
        input_ = replace(input_, features=tuple(np.array(input_.features)[usable].tolist()))
        values = values.compress(usable, axis=1)
    gaps = np.isnan(values)
    if gaps.any():
        rule = fit_imputation(values, input_.scale, 0)
        if sparse := [
            name for name, missing in zip(names, gaps, strict=True) if missing.mean() > 0.5
        ]:
            raise InputError(
                "nearly_empty",
                f"over half the features are missing in {some(sparse, 50)}; leave those out",
            )
        for sample, missing in zip(values, gaps, strict=True):
            sample[missing] = rule.expected(sample, input_.scale)[missing]
        log.info("Filled %d gaps in %d features.", gaps.sum(), gaps.any(axis=0).sum())
    return input_, values, gaps


def fit_imputation(values: Floats, scale: Scale, max_missing: int) -> Imputation:
    """`values` is samples x inputs, with NaN for the gaps."""
    logged = scale.additive
    with np.errstate(all="ignore"):
        logs = values if logged else np.log(values)
    shown = np.isfinite(logs)
    counts = shown.sum(axis=0)
    steady = np.flatnonzero(counts >= np.quantile(counts, 0.5))
    anchors = evenly_spaced(steady, MAX_ANCHORS)

    def means(table: Floats) -> Floats:
        averages: Floats = np.where(shown, table, 0).sum(axis=0) / np.maximum(counts, 1)
        return averages

    # A feature's mean must not depend on the level of the samples that happen to have it.
    typical = means(logs)
    for _ in range(0 if scale.absolute else 3):
        residuals = np.where(shown[:, anchors], logs[:, anchors] - typical[anchors], 0)
        levels = residuals.sum(axis=1) / np.maximum(shown[:, anchors].sum(axis=1), 1)
        typical = means(logs - (levels - levels.mean())[:, None])
    if not logged:
        typical = np.where(2 * counts >= len(values), np.exp(typical), 0)
    return Imputation(max_missing, typical, anchors)
