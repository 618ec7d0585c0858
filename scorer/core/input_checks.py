"""Checks on a sample's raw values. The first that fails gives the reason."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer.container.manifest import Json
from scorer.container.store import require
from scorer.core.arrays import Floats, Indices, Mask
from scorer.core.inputs import Input
from scorer.core.samples import Lane, Reason
from scorer.core.steps.ranks import runs

VARIETY_VALUES = 4096  # of a longer input, evenly spaced


def _thinned(values: Floats) -> Floats:
    return values[:, :: -(-values.shape[1] // VARIETY_VALUES)]


def variety(values: Floats) -> Floats:
    """Each sample's share of present values that differ from its commonest value.

    A failed assay is mostly one value: zero, or whatever zero became on the way to a log scale.
    """
    shares = np.zeros(len(values))
    for row, sample in enumerate(_thinned(values)):
        ordered = np.sort(sample)
        ordered = ordered[: ordered.searchsorted(np.nan)]
        if len(ordered):
            shares[row] = 1 - runs(ordered)[1].max() / len(ordered)
    return shares


def depth(values: Floats, required: Indices) -> Floats:
    with np.errstate(all="ignore"):
        totals: Floats = values.take(required, axis=1).sum(axis=1)
    return totals


def negative_counts(values: Floats, source: Input) -> dict[int, Reason]:
    """Samples that no counting could have produced. These are errors, not no-calls."""
    if source.scale != "counts" or values.min(initial=0) >= 0:
        return {}
    return {
        row: Reason(
            "negative_count",
            f"{_worst(values[row], values[row] < 0, source)}, but a count is at least 0; "
            "give raw counts",
        )
        for row in _rows(values < 0)
    }


@dataclass(frozen=True)
class LaneLimits:
    min_imaging: float
    min_binding_density: float
    max_binding_density: float
    min_linearity: float

    def doubt(self, lane: Lane) -> Reason | None:
        limits = {
            "imaging": (lane.imaging, self.min_imaging, 1),
            "binding_density": (
                lane.binding_density,
                self.min_binding_density,
                self.max_binding_density,
            ),
            "positive_linearity": (lane.linearity, self.min_linearity, np.inf),
        }
        for check, (figure, lowest, highest) in limits.items():
            if figure is not None and not lowest <= figure <= highest:
                limit = f"at most {highest:g}" if figure > highest else f"at least {lowest:g}"
                detail = f"the lane has {figure:.3g}, and needs {limit}; run the sample again"
                return Reason(f"lane_{check}", detail)
        return None


@dataclass(frozen=True)
class Checks:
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

    def doubts(
        self, values: Floats, source: Input, required: Indices, lanes: Sequence[Lane] = ()
    ) -> dict[int, Reason]:
        """The reasons to withhold a call, by sample."""
        reasons = {row: doubt for row, lane in enumerate(lanes) if (doubt := self.lane.doubt(lane))}

        def note(row: int, code: str, detail: str) -> None:
            reasons.setdefault(row, Reason(code, detail))

        # Most blocks pass as a whole. A comparison with NaN fails.
        if (
            not self.lowest
            <= values.min(initial=np.inf)
            <= values.max(initial=-np.inf)
            <= self.highest
        ):
            for row in _rows(np.isnan(values.take(required, axis=1))):
                absent = required[np.isnan(values[row, required])]
                count = f"{len(absent)} of the {len(required)} needed features"
                note(row, "missing_feature", f"no value for {count}: {source.name(absent)}")
            impossible = (values < self.lowest) | (values > self.highest)
            for row in _rows(impossible):
                note(
                    row,
                    "impossible_value",
                    f"{_worst(values[row], impossible[row], source)}, outside {self.lowest:.3g} to "
                    f"{self.highest:.3g} for the {source.scale} scale; check the data's scale",
                )

        # Each rise from one value to the next shows one more value that is not the commonest.
        # So a sample with enough rises passes, and need not be sorted.
        thinned = _thinned(values)
        enough = self.min_variety * thinned.shape[1] + 1
        for row, rises in enumerate(thinned[:, 1:] > thinned[:, :-1]):
            if np.count_nonzero(rises) >= enough:
                continue
            if (share := variety(values[row, None])[0]) == 0:
                note(row, "constant_sample", "all values are equal; repeat the assay")
            elif share < self.min_variety:
                note(
                    row,
                    "nearly_empty",
                    f"{share:.1%} of the values differ from the commonest one, and the limit "
                    f"is {self.min_variety:.1%}; repeat the assay",
                )

        if self.min_depth is not None:
            totals = depth(values, required)
            for row in _rows(totals < self.min_depth):
                note(
                    row,
                    "low_depth",
                    f"{totals[row]:.0f} counts, and the limit is {self.min_depth:.0f}; "
                    "check that these are raw counts, or repeat the assay",
                )
        return reasons


def _rows(failed: Mask) -> list[int]:
    """The samples with a failure, in a mask of samples or of samples x features."""
    rows: list[int] = np.flatnonzero(failed if failed.ndim == 1 else failed.any(axis=1)).tolist()
    return rows


def _worst(sample: Floats, bad: Mask, source: Input) -> str:
    positions = np.flatnonzero(bad)
    worst = positions[np.abs(sample[positions]).argmax(axis=0, keepdims=True)]
    return f"{source.name(worst)} is {sample[worst[0]]:.6g}"
