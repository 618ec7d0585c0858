"""Gives each probe set the median of its probes, net of their stored effects."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scorer.core.arrays import Floats, Indices, median
from scorer.core.steps.groups import GroupStep, places_of
from scorer.core.store import ArrayStore, Json


@dataclass(frozen=True)
class ProbeSummary(GroupStep):
    kind = "probe_summary"
    effects: Floats  # one a member

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int) -> Self:
        members, sizes = cls.read_groups(entry, store, inputs)
        return cls(members, sizes, store.floats(entry["effects"], len(members)))

    def apply(self, values: Floats) -> Floats:
        result = np.empty((len(values), len(self.sizes)))
        for groups, places in self.batches:
            probes = values.take(self.members[places], axis=1)
            probes -= self.effects[places]
            result[:, groups] = median(probes)
        return result

    def only(self, outputs: Indices) -> Self:
        return replace(super().only(outputs), effects=self.effects[places_of(self.sizes, outputs)])
