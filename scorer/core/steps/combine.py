"""Gives weighted sums of features, as when one that a platform lacks is predicted from others."""

from dataclasses import dataclass, replace
from typing import Self

from scorer.core.arrays import Floats, Indices
from scorer.core.steps.groups import GroupStep, places_of
from scorer.core.store import ArrayStore, Json


@dataclass(frozen=True)
class Combine(GroupStep):
    kind = "combine"
    factors: Floats  # one a member
    constants: Floats  # one a group

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int) -> Self:
        members, sizes = cls.read_groups(entry, store, inputs)
        factors = store.floats(entry["factors"], len(members))
        return cls(members, sizes, factors, store.floats(entry["constants"], len(sizes)))

    def apply(self, values: Floats) -> Floats:
        result = self.constants[None].repeat(len(values), axis=0)
        for groups, places in self.batches:
            terms = values.take(self.members[places], axis=1) * self.factors[places]
            result[:, groups] += terms.sum(axis=2)
        return result

    def only(self, outputs: Indices) -> Self:
        factors = self.factors[places_of(self.sizes, outputs)]
        return replace(super().only(outputs), factors=factors, constants=self.constants[outputs])
