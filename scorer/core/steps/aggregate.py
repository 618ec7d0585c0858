"""Sums or averages features into genes, by a frozen map."""

from dataclasses import dataclass

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.steps.groups import GroupStep


@dataclass(frozen=True)
class Aggregate(GroupStep):
    kind = "aggregate"
    rule: str  # "sum" or "mean"

    def apply(self, values: Floats) -> Floats:
        result = np.empty((len(values), len(self.sizes)))
        for groups, places in self.batches:
            result[:, groups] = values.take(self.members[places], axis=1).sum(axis=2)
        return result / self.sizes if self.rule == "mean" else result
