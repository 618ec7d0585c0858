"""Fills missing inputs, where the author allowed some, so that a shift still changes nothing."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.scales import Scale
from scorer.core.store import ArrayStore, Json, require

MIN_ANCHORS = 10  # the spec's: the median of fewer is too noisy to show a sample's level


@dataclass(frozen=True)
class Imputation:
    max_missing: int
    typical: Floats  # a value an input, on the input's scale
    anchors: Indices  # the inputs that show a sample's shift

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int, scale: Scale) -> Self:
        typical = store.floats(entry["typical"], inputs)
        require(scale.additive or typical.min() >= 0, "typical amounts are at least 0")
        return cls(int(entry["max_missing"]), typical, store.positions(entry["anchors"], inputs))

    def expected(self, sample: Floats, scale: Scale) -> Floats:
        """The typical values, moved to the sample's level. NaN if nothing shows that level."""
        typical = self.typical
        if scale.absolute:
            return typical
        with np.errstate(all="ignore"):
            shifts = sample - typical if scale.additive else np.log(sample) - np.log(typical)
            usable = np.isfinite(shifts)
            anchors = self.anchors[usable[self.anchors]]
            shifts = shifts[anchors if len(anchors) >= MIN_ANCHORS else usable]
            shift = np.median(shifts) if len(shifts) else np.nan
            expected: Floats = typical + shift if scale.additive else typical * np.exp(shift)
        return expected

    def apply(
        self, inputs: Floats, scale: Scale, required: Indices
    ) -> tuple[Floats, dict[int, Indices]]:
        """The inputs with the gaps that are allowed filled, and those gaps by sample."""
        inputs, imputed = inputs.copy(), {}
        for row, sample in enumerate(inputs):
            absent = required[np.isnan(sample[required])]
            if 0 < len(absent) <= self.max_missing:
                sample[absent] = self.expected(sample, scale)[absent]
                if not np.isnan(sample[absent]).any():
                    imputed[row] = absent
        return inputs, imputed
