"""Gives each probe set the median of its probes, net of their stored effects."""

from dataclasses import dataclass

import numpy as np

from scorer.core.arrays import Floats, median
from scorer.core.steps.groups import GroupStep
from scorer.core.store import require


@dataclass(frozen=True)
class ProbeSummary(GroupStep):
    kind = "probe_summary"
    effects: Floats  # one a member

    def require_fit(self, inputs: int) -> None:
        require(len(self.effects) == len(self.members), "each probe has one effect")

    def apply(self, values: Floats) -> Floats:
        result = np.empty((len(values), len(self.sizes)))
        for groups, places in self.batches:
            probes = values.take(self.members[places], axis=1)
            probes -= self.effects[places]
            result[:, groups] = median(probes)
        return result
