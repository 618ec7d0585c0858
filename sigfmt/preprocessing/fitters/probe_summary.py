"""Learns probe effects by median polish."""

import numpy as np

from scorer.parts import Floats, Indices, ProbeSummary, places_of
from scorer.runtime import in_parallel
from sigfmt.data.matrix import SampleMatrix
from sigfmt.data.pruning import only
from sigfmt.stats.polish import column_effects

# Normalised values held at once, and values polished at once, which should fit in the cache.
HELD_VALUES = 2**25
POLISHED_VALUES = 2**16


def fit_probe_summary(
    matrix: SampleMatrix, members: Indices, sizes: Indices, names: tuple[str, ...]
) -> SampleMatrix:
    whole = ProbeSummary(members, sizes, np.zeros(len(members)))
    expression = np.empty((len(matrix), len(sizes)))
    blocks = (sizes.cumsum() - 1) * len(matrix) // HELD_VALUES
    for block in sorted(set(blocks.tolist())):
        sets = np.flatnonzero(blocks == block)
        part, probes = only(whole, matrix.width, sets)
        expression[:, sets] = _fit_block(matrix.values(probes), part)
        whole.effects[places_of(sizes, sets)] = part.effects
    return matrix.then(whole, names).settled(expression)


def _fit_block(values: Floats, step: ProbeSummary) -> Floats:
    """Fill in the step's effects, and return what it then makes of `values`."""

    def polish(places: Indices) -> None:
        step.effects[places] = column_effects(
            values.take(step.members[places], axis=1).transpose(1, 0, 2)
        )

    pieces = [
        piece
        for _, places in step.batches
        for piece in np.array_split(
            places, min(len(places), 1 + places.size * len(values) // POLISHED_VALUES)
        )
    ]
    list(in_parallel(polish, pieces, "Median polish"))
    return np.array([step.apply(sample[None, :])[0] for sample in values])
