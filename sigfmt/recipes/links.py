"""Adds operations to a chain, on values that go by name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from scorer.parts import Affine, Chain, Curve, Indices, Json, Operation, Rank, UnitLength

# By label, where each value is. How many features there are is known only at the end, so until
# then they count down from -1, and what the operations make counts up from 0.
Group = dict[str, int]
Terms = Sequence[tuple[int, float]]  # places with their factors


def piece(function: str = "identity", factor: float = 1, constant: float = 0) -> Json:
    return {"function": function, "factor": float(factor), "constant": float(constant)}


class Links:
    def __init__(self) -> None:
        self.features: Group = {}
        self.operations: list[Operation] = []
        self.size = 0

    def feature(self, name: str) -> int:
        return self.features.setdefault(name, -1 - len(self.features))

    def affine(
        self,
        sums: Mapping[str, Terms],
        constants: Sequence[float] | float = 0,
        cohort: str | None = None,
    ) -> Group:
        members, factors = zip(*(term for terms in sums.values() for term in terms), strict=True)
        sizes, added = np.array(list(map(len, sums.values()))), np.zeros(len(sums)) + constants
        return self._add(
            Affine(np.array(members), sizes, np.array(factors, float), added, cohort), sums
        )

    def curve(
        self, group: Group, *pieces: Json, breaks: Sequence[float] = (), ties: Sequence[str] = ()
    ) -> Group:
        return self._add(Curve(_places(group), tuple(breaks), tuple(ties), pieces), group)

    def rank(self, group: Group) -> Group:
        return self._add(Rank(_places(group)), group)

    def unit_length(self, group: Group, *, centred: bool) -> Group:
        return self._add(UnitLength(_places(group), centred), group)

    def chain(self, results: Group, units: Sequence[str], per_log2: float) -> Chain:
        """Features arrive in log2, and one such unit is `per_log2` of the recipe's."""
        count = len(self.features)
        own, first = np.arange(count), list[Operation]()
        if per_log2 != 1:
            first = [Affine(own, np.ones(count, int), np.full(count, per_log2), np.zeros(count))]

        def placed(places: Indices) -> Indices:
            return np.where(places < 0, -1 - places, places + count) + count * len(first)

        operations = (
            *first,
            *(replace(one, members=placed(one.members)) for one in self.operations),
        )
        return Chain(own, operations, placed(_places(results)), tuple(results), tuple(units))

    def _add(self, operation: Operation, labels: Iterable[str]) -> Group:
        self.operations.append(operation)
        made = {label: self.size + at for at, label in enumerate(labels)}
        self.size += len(made)
        return made


def _places(group: Group) -> Indices:
    return np.array(list(group.values()))
