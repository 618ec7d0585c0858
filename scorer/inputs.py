"""The input that a signature takes, and how samples are lined up with it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer import identifiers
from scorer.arrays import Floats, Indices
from scorer.container.manifest import Json
from scorer.container.store import ArrayStore
from scorer.errors import InputError, some
from scorer.samples import Samples


@dataclass(frozen=True)
class TableInput:
    """Values by feature ID."""

    kind = "table"
    scale: str
    features: tuple[str, ...]
    duplicates: str  # "sum", "mean" or "refuse"

    @classmethod
    def read(cls, entry: Json, store: ArrayStore) -> Self:
        return cls(entry["scale"], store.ids(entry["features"]), entry["duplicates"])

    def __len__(self) -> int:
        return len(self.features)

    def name(self, positions: Indices) -> str:
        return some([self.features[position] for position in positions])

    def select(self, samples: Samples, required: Indices) -> Floats:
        """Samples x this input's features, with NaN for those that are absent."""
        found = identifiers.match(self.features, samples.features)
        if not any(found):
            mismatch = identifiers.explain_mismatch(self.features, samples.features)
            raise InputError("no_matching_features", f"no feature ID matches: {mismatch}")
        counts = np.array(list(map(len, found)))
        if self.duplicates == "refuse" and len(twice := required[counts[required] > 1]):
            raise InputError(
                "duplicate_feature",
                f"more than one entry for {self.name(twice)}, and the signature has no rule "
                "for that; keep one of each",
            )
        values = samples.values.take([places[0] if places else 0 for places in found], axis=1)
        values[:, counts != 1] = np.nan
        for position in np.flatnonzero(counts > 1) if self.duplicates != "refuse" else ():
            # Sorted, so that the order of the twins cannot change the rounding.
            twins = np.sort(samples.values.take(found[position], axis=1), axis=1)
            merged = twins.sum(axis=1) / (counts[position] if self.duplicates == "mean" else 1)
            # A negative count must not hide in a sum.
            negative = (twins[:, 0] < 0) & (self.scale == "counts")
            values[:, position] = np.where(negative, twins[:, 0], merged)
        return values
