import numpy as np

from scorer.parts import ChipInput, Mas5
from sigfmt.data.layouts.layout import ProbeSets
from sigfmt.data.matrix import SampleMatrix

TARGET = 500.0  # Affymetrix's default


def fit_mas5(matrix: SampleMatrix, chip: ChipInput, probes: ProbeSets) -> SampleMatrix:
    """MAS5 treats each array on its own, so there is nothing to learn but the layout."""
    assert probes.mismatches is not None
    matches, mismatches = map(chip.cells.searchsorted, (probes.matches, probes.mismatches))
    keep = np.arange(len(probes.sizes))
    step = Mas5(
        keep, chip.columns, chip.rows, chip.cells, matches, mismatches, probes.sizes, TARGET
    )
    return matrix.then(step, probes.names)
