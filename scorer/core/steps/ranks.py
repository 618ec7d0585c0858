"""Ranks and ties. An array has some thousands of distinct values, however many its cells."""

import numpy as np

from scorer.core.arrays import Floats, Indices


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
