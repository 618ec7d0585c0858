"""Drops the weights that are too small to matter, since each makes its feature a required one."""

from dataclasses import replace

import numpy as np

from scorer.parts import Floats, LinearModel

TRIFLE = 0.005  # of the scores' standard deviation: what all the dropped weights may move them by


def without_trifles(model: LinearModel, design: Floats, covariates: int) -> LinearModel:
    """The last columns of the `design` are so many `covariates`, which all stay."""
    molecular = model.positions < design.shape[1] - covariates
    if molecular.sum() < 3:
        return model
    values, scores = design[:, model.positions], model.scores(design)
    spreads = (values - values[:, molecular].mean(axis=1, keepdims=True) * model.zero_sum).std(
        axis=0
    )
    sizes = np.where(molecular, np.abs(model.weights).max(axis=0) * spreads, np.inf)
    order = sizes.argsort()
    retained = np.sort(order[(sizes[order].cumsum() < TRIFLE * scores.std(axis=0).min()).sum() :])
    if len(retained) == len(order):
        return model
    weights = model.weights[:, retained]
    if model.zero_sum:
        parts = np.abs(weights) * molecular[retained]
        excess = weights[:, molecular[retained]].sum(axis=1, keepdims=True)
        weights = weights - excess * parts / np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)
    lighter = replace(model, positions=model.positions[retained], weights=weights)
    offsets = np.array(model.offsets) + (scores - lighter.scores(design)).mean(axis=0)
    return replace(lighter, offsets=tuple(offsets.tolist()))
