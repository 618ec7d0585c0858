"""Tukey's median polish."""

import numpy as np

from scorer.parts import Floats, median

# As in R's affy.
PASSES = 10
SETTLED = 0.01


def column_effects(values: Floats) -> Floats:
    """Tables x columns, from tables x rows x columns. Each table stops on its own, as in R."""
    residuals = np.array(values, order="C")
    effects = np.zeros((len(values), values.shape[2]))
    tables, before = np.arange(len(values)), np.zeros(len(values))
    for _ in range(PASSES):
        by_column = median(residuals.transpose(0, 2, 1))
        residuals -= by_column[:, None, :]
        residuals -= median(residuals)[:, :, None]
        effects[tables] += by_column
        total = np.abs(residuals).reshape(len(tables), -1).sum(axis=1)
        going = (total > 0) & (np.abs(total - before) >= SETTLED * total)
        if not going.any():
            break
        tables, before = tables[going], total[going]
        residuals = residuals if going.all() else residuals[going]
    return effects - median(effects)[:, None]
