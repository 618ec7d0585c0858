"""Groups of values of unequal size, such as probe sets, handled a size at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scorer.core.arrays import Indices, Mask
from scorer.core.steps.base import Step


def by_size(sizes: Indices) -> list[tuple[Indices, Indices]]:
    """For each size: its groups, and groups x size places in the list of members."""
    starts = sizes.cumsum() - sizes
    batches = [(np.flatnonzero(sizes == size), size) for size in sorted(set(sizes.tolist()))]
    return [(groups, starts[groups, None] + np.arange(size)) for groups, size in batches]


def places_of(sizes: Indices, groups: Indices) -> Indices:
    """The places, in the list of members, of some rising groups."""
    chosen = np.zeros(len(sizes), bool)
    chosen[groups] = True
    return np.flatnonzero(chosen.repeat(sizes))


def any_in_groups(marked: Mask, sizes: Indices) -> Mask:
    return np.logical_or.reduceat(marked, sizes.cumsum() - sizes)


@dataclass(frozen=True)
class GroupStep(Step):
    """A step with one output for each group of inputs."""

    members: Indices  # positions among the inputs, group after group
    sizes: Indices

    @cached_property
    def batches(self) -> list[tuple[Indices, Indices]]:
        return by_size(self.sizes)

    def outputs(self, inputs: int) -> int:
        return len(self.sizes)

    def requires(self, outputs: Indices, inputs: int) -> Indices:
        return np.flatnonzero(np.bincount(self.members[places_of(self.sizes, outputs)]))

    def carries(self, marked: Mask) -> Mask:
        return any_in_groups(marked[self.members], self.sizes)
