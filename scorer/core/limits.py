"""The limits on a sample's raw values, and the figures that are held to them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.errors import Reason
from scorer.core.samples import Lane
from scorer.core.store import Json, require

VARIETY_VALUES = 4096  # the spec's: of a longer input, this many evenly spaced values are enough


@dataclass(frozen=True)
class LaneLimits:
    min_imaging: float
    min_binding_density: float
    max_binding_density: float
    min_linearity: float

    def failure(self, lane: Lane) -> Reason | None:
        densities = self.min_binding_density, self.max_binding_density
        for check, figure, (lowest, highest) in (
            ("imaging", lane.imaging, (self.min_imaging, 1)),
            ("binding_density", lane.binding_density, densities),
            ("positive_linearity", lane.linearity, (self.min_linearity, np.inf)),
        ):
            if figure is not None and not lowest <= figure <= highest:
                limit = f"at most {highest:g}" if figure > highest else f"at least {lowest:g}"
                detail = f"the lane has {figure:.3g}, and needs {limit}; run the sample again"
                return Reason(f"lane_{check}", detail)
        return None


@dataclass(frozen=True)
class InputLimits:
    lowest: float
    highest: float
    min_variety: float
    min_depth: float | None
    lane: LaneLimits

    @classmethod
    def read(cls, entry: Json) -> Self:
        require(entry["lowest"] < entry["highest"], "the lowest value is below the highest")
        limits: Json = entry | {"lane": LaneLimits(**entry["lane"])}
        return cls(**limits)


def variety(inputs: Floats) -> Floats:
    """Each sample's fraction of present values that differ from its commonest value.

    A failed assay is mostly one value: zero, or whatever zero became on the way to a log scale.
    """
    ordered = inputs[:, :: -(-inputs.shape[1] // VARIETY_VALUES)].copy()
    ordered.sort()
    # The edges of the runs of equal values, row after row. NaN is equal to nothing.
    width, values, edges = ordered.shape[1], ordered.ravel(), np.empty(ordered.size + 1, bool)
    edges[1:-1], edges[::width] = values[1:] != values[:-1], True
    (starts,) = edges.nonzero()
    rows = starts.searchsorted(np.arange(0, ordered.size, width))
    commonest = np.maximum.reduceat(starts[1:] - starts[:-1], rows)
    fractions: Floats = 1 - commonest / np.maximum((ordered == ordered).sum(axis=1), 1)
    return fractions


def depth(inputs: Floats, required: Indices) -> Floats:
    with np.errstate(all="ignore"):
        totals: Floats = inputs.take(required, axis=1).sum(axis=1)
    return totals
