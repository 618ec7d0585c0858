"""Works out whether adding a constant to a sample's log values leaves its scores as they are."""

import numpy as np

from scorer.analysis.weights import as_linear
from scorer.core.arrays import Floats
from scorer.core.chain import Affine, Chain, Curve, Operation, UnitLength
from scorer.core.models import Model

# Of the size of a sum's terms. Weights that were printed to seven digits leave about so much.
ROUNDING = 1e-6


def is_shift_invariant(model: Model) -> bool:
    """Proven from the model's own numbers. What cannot be proven counts as false."""
    if not isinstance(model, Chain):
        return as_linear(model).zero_sum
    gains = np.ones(len(model.positions))
    for operation in model.operations:
        gains = np.concatenate([gains, _gains(operation, gains[operation.members])])
    return bool((gains[model.results] == 0).all())


def _gains(operation: Operation, given: Floats) -> Floats:
    """How far a shift of 1 moves each of its values; or NaN, if that depends on the sample."""
    with np.errstate(all="ignore"):
        if isinstance(operation, Affine):
            terms = np.where(operation.factors == 0, 0, operation.factors * given)
            starts = operation.sizes.cumsum() - operation.sizes
            sums, sizes = (np.add.reduceat(one, starts) for one in (terms, np.abs(terms)))
            return np.where(np.abs(sums) / np.maximum(sizes, 1e-300) <= ROUNDING, 0, sums)
        if isinstance(operation, Curve):
            return np.where(given == 0, 0, np.nan)
        # Ranks, and centred values, ignore a shift that all of them share.
        shared = 0 if isinstance(operation, UnitLength) and not operation.centred else given[0]
        alike = (np.abs(given - shared) <= ROUNDING * abs(shared)).all()
    return np.full(len(given), 0 if alike else np.nan)
