"""Fills missing inputs, where the author allowed some, so that a shift still changes nothing."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer.container.manifest import Json
from scorer.container.store import ArrayStore
from scorer.core.arrays import Floats, Indices

MIN_ANCHORS = 10


@dataclass(frozen=True)
class Gaps:
    max_missing: int
    typical: Floats  # a value an input, on the input's scale
    anchors: Indices  # the inputs that show a sample's shift

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int) -> Self:
        typical, anchors = (
            store.floats(entry["typical"], inputs),
            store.positions(entry["anchors"], inputs),
        )
        return cls(int(entry["max_missing"]), typical, anchors)

    def guesses(self, sample: Floats, *, logged: bool) -> Floats:
        """The typical values, moved to the sample's level. NaN if nothing shows that level."""
        with np.errstate(all="ignore"):
            shifts = sample - self.typical if logged else np.log(sample) - np.log(self.typical)
            usable = np.isfinite(shifts)
            anchors = self.anchors[usable[self.anchors]]
            shifts = shifts[anchors if len(anchors) >= MIN_ANCHORS else usable]
            shift = np.median(shifts) if len(shifts) else np.nan
            guesses: Floats = self.typical + shift if logged else self.typical * np.exp(shift)
        return guesses
