"""Tukey's median polish."""

import numpy as np

from scorer.parts import Floats, median
from sigfmt.stats.blocks import by_rows

# As in R's affy.
PASSES = 10
SETTLED = 0.01


def column_effects(residuals: Floats) -> Floats:
    """Tables x columns, from tables x rows x columns, which it overwrites.

    Each table stops on its own, as in R.
    """
    effects = np.zeros((len(residuals), residuals.shape[2]))
    tables, before = np.arange(len(residuals)), np.zeros(len(residuals))
    for _ in range(PASSES):
        by_column = by_rows(median, residuals.transpose(2, 0, 1)).T
        residuals -= by_column[:, None, :]
        effects[tables] += by_column
        total = by_rows(_centred_sizes, residuals.transpose(1, 0, 2)).sum(axis=0)
        going = (total > 0) & (np.abs(total - before) >= SETTLED * total)
        if not going.any():
            break
        tables, before = tables[going], total[going]
        residuals = residuals if going.all() else residuals[going]
    return effects - median(effects)[:, None]


def _centred_sizes(rows: Floats) -> Floats:
    """Take off each row's median, in place, and give the summed size of what is left."""
    rows -= median(rows)[..., None]
    sizes: Floats = np.abs(rows).sum(axis=-1)
    return sizes
