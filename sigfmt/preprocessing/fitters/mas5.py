import numpy as np

from scorer.core.arrays import Indices
from scorer.core.errors import InputError
from scorer.core.inputs import ChipInput
from scorer.core.steps.mas5 import Mas5
from sigfmt.data.layouts.layout import ProbeSets
from sigfmt.data.matrix import Stage

TARGET = 500.0


def mas5_cells(probes: ProbeSets) -> Indices:
    if probes.mismatches is None:
        raise InputError(
            "no_mismatches",
            "MAS5 needs a mismatch probe for each perfect match, and this layout lacks them; "
            "use rma or vsn-rma",
        )
    return np.union1d(probes.matches, probes.mismatches)


def fit_mas5(stage: Stage, chip: ChipInput, probes: ProbeSets) -> Stage:
    """MAS5 treats each array on its own, so there is nothing to learn but the layout."""
    assert probes.mismatches is not None
    matches, mismatches = map(chip.cells.searchsorted, (probes.matches, probes.mismatches))
    keep = np.arange(len(probes.sizes))
    step = Mas5(
        keep, chip.columns, chip.rows, chip.cells, matches, mismatches, probes.sizes, TARGET
    )
    return stage.then(step, probes.names)
