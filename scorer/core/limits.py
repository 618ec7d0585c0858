"""The limits on a sample, and the QC figures that are held to them."""

from dataclasses import dataclass
from math import inf, isnan
from typing import Any, NamedTuple, Self

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.samples import Lane
from scorer.core.scales import Scale
from scorer.core.store import ArrayStore, Json, require
from scorer.core.wells import LATEST_CT, WELL_SPREAD

VARIETY_VALUES = 4096  # the spec's: of a longer input, this many evenly spaced values are enough


class Figure(NamedTuple):
    """A QC figure, with the range that passes."""

    name: str
    value: float  # NaN fails
    lowest: float = -inf
    highest: float = inf

    @property
    def passed(self) -> bool:
        return self.lowest <= self.value <= self.highest

    def __str__(self) -> str:
        if isnan(self.value):
            return f"the {self.name} cannot be worked out, as values are missing"
        limit = self.highest if self.value > self.highest else self.lowest
        return f"the {self.name} is {self.value:.5g}, and the limit is {limit:.5g}"


@dataclass(frozen=True)
class LaneLimits:
    min_imaging: float
    min_binding_density: float
    max_binding_density: float
    min_linearity: float
    codesets: tuple[str, ...] = ()  # those that the signature was made on, if it knows

    def figures(self, lane: Lane) -> dict[str, Figure]:
        """By the code of their failure. The fixed limits are the vendor's, but for a blank's."""
        densest = min(self.max_binding_density, 1.8 if lane.sprint else inf)
        density = self.min_binding_density, densest
        figures: dict[str, tuple[Any, ...]] = {
            "lane_imaging": ("imaged fraction", lane.imaging, self.min_imaging, 1),
            "lane_binding_density": ("binding density", lane.binding_density, *density),
            "lane_positive_linearity": ("R2 of the positives", lane.linearity, self.min_linearity),
            "lane_detection": ("lead of POS_E in deviations", lane.detection, 2),
            "blank_lane": ("signal over background", lane.over_background, 3),
            "lane_housekeeping": ("housekeeping mean", lane.housekeeping, 32),
        }
        return {code: Figure(*own) for code, own in figures.items() if own[1] is not None}


@dataclass(frozen=True)
class Limit:
    """What an author declares: a range for a `mean` of inputs, a `score`, a `ct` or `wells`."""

    of: str  # or the column of one score
    inputs: Indices | None  # or else all
    lowest: float | None
    highest: float | None

    @property
    def range(self) -> tuple[float, float]:
        low, high = self.lowest, self.highest
        return -inf if low is None else low, inf if high is None else high

    def means(self, inputs: Floats, scale: Scale) -> Floats:
        """Geometric ones of amounts. They are rounded, so that one on the limit always passes."""
        own = np.ascontiguousarray(inputs[:, self.inputs])
        with np.errstate(all="ignore"):
            means: Floats = own.mean(axis=1) if scale.additive else np.exp(np.log(own).mean(axis=1))
        return means.round(9)


@dataclass(frozen=True)
class InputLimits:
    lowest: float
    highest: float
    min_variety: float
    min_depth: float | None
    lane: LaneLimits
    declared: tuple[Limit, ...] = ()

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int) -> Self:
        require(entry["lowest"] < entry["highest"], "the lowest value is below the highest")
        declared = tuple(
            Limit(**one | {"inputs": one["inputs"] and store.positions(one["inputs"], inputs)})
            for one in entry["declared"]
        )
        require(all(np.less_equal(*one.range) for one in declared), "a limit's range rises")
        limits: Json = entry | {"lane": LaneLimits(**entry["lane"]), "declared": declared}
        return cls(**limits)

    def of_wells(self, inputs: int) -> tuple[Floats, Floats]:
        """Each input's latest Ct, and how far its wells may differ. A later limit overrides."""
        limits = {"ct": np.full(inputs, LATEST_CT), "wells": np.full(inputs, WELL_SPREAD)}
        for limit in (one for one in self.declared if one.of in limits):
            limits[limit.of][... if limit.inputs is None else limit.inputs] = limit.range[1]
        return limits["ct"], limits["wells"]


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
