"""Gives weighted sums of features, as when one that a platform lacks is predicted from others."""

from dataclasses import dataclass

from scorer.core.arrays import Floats
from scorer.core.steps.groups import GroupStep
from scorer.core.store import require


@dataclass(frozen=True)
class Combine(GroupStep):
    kind = "combine"
    factors: Floats  # one a member
    constants: Floats  # one a group

    def require_fit(self, inputs: int) -> None:
        require(len(self.factors) == len(self.members), "each member has one factor")
        require(len(self.constants) == len(self.sizes), "each group has one constant")

    def apply(self, values: Floats) -> Floats:
        result = self.constants[None].repeat(len(values), axis=0)
        for groups, places in self.batches:
            terms = values.take(self.members[places], axis=1) * self.factors[places]
            result[:, groups] += terms.sum(axis=2)
        return result
