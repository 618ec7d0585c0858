"""Learns probe effects by median polish."""

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.steps.groups import median, places_of
from scorer.core.steps.probe_summary import ProbeSummary
from scorer.runtime.parallel import in_parallel
from sigfmt.data.matrix import Stage

PASSES = 10
SETTLED = 0.01
# Normalised values held at once, and values polished at once, which should fit in the cache.
HELD_VALUES = 2**25
POLISHED_VALUES = 2**16


def fit_probe_summary(
    stage: Stage, members: Indices, sizes: Indices, names: tuple[str, ...]
) -> Stage:
    whole = ProbeSummary(members, sizes, np.zeros(len(members)))
    expression = np.empty((len(stage), len(sizes)))
    blocks = (sizes.cumsum() - 1) * len(stage) // HELD_VALUES
    for block in sorted(set(blocks.tolist())):
        sets = np.flatnonzero(blocks == block)
        part = whole.only(sets)
        expression[:, sets] = _fit_block(stage.matrix(whole.needs(sets, stage.width)), part)
        whole.effects[places_of(sizes, sets)] = part.effects
    return stage.then(whole, names).settled(expression)


def _fit_block(values: Floats, step: ProbeSummary) -> Floats:
    """Fill in the step's effects, and return what it then makes of `values`."""

    def polish(places: Indices) -> None:
        step.effects[places] = probe_effects(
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


def probe_effects(values: Floats) -> Floats:
    """Sets x probes, from sets x arrays x probes. Each set stops on its own, as in R."""
    residuals = np.array(values, order="C")
    effects = np.zeros((len(values), values.shape[2]))
    sets, before = np.arange(len(values)), np.zeros(len(values))
    for _ in range(PASSES):
        by_probe = median(residuals.transpose(0, 2, 1))
        residuals -= by_probe[:, None, :]
        residuals -= median(residuals)[:, :, None]
        effects[sets] += by_probe
        total = np.abs(residuals).reshape(len(sets), -1).sum(axis=1)
        going = (total > 0) & (np.abs(total - before) >= SETTLED * total)
        if not going.any():
            break
        sets, before = sets[going], total[going]
        residuals = residuals if going.all() else residuals[going]
    return effects - median(effects)[:, None]
