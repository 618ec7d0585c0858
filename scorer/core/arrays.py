"""Names for the array types that the code passes around, and what is done with all of them."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def rows_with(failed: Mask) -> list[int]:
    """The samples with a failure, in a mask of samples or of samples x features."""
    if not np.count_nonzero(failed):
        return []
    rows: list[int] = np.flatnonzero(failed.reshape(len(failed), -1).any(axis=1)).tolist()
    return rows


def median(values: Floats) -> Floats:
    """Along the last axis. With `np.median`, RMA's short rows take several times as long."""
    ordered = np.array(values, order="C")
    ordered.sort(axis=-1)
    count = ordered.shape[-1]
    middle: Floats = (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2
    middle[np.isnan(ordered[..., -1])] = np.nan
    return middle


def runs(ordered: Floats) -> tuple[Floats, Indices]:
    """The distinct values of a sorted vector, and how often each occurs."""
    edges = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1], [True])))
    return ordered[edges[:-1]], edges[1:] - edges[:-1]


def twice_ranks(values: Floats, ordered: Floats) -> Indices:
    """Twice the rank of each value within `ordered`, counted from 0. Ties share their mean."""
    # Looking up only distinct values, and in rising order, is many times faster.
    order = values.argsort()
    distinct, counts = runs(values[order])
    twice = ordered.searchsorted(distinct, "left") + ordered.searchsorted(distinct, "right") - 1
    ranks = np.empty(len(values), np.intp)
    ranks[order] = twice.repeat(counts)
    return ranks
