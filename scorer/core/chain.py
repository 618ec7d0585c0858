"""A model that is a chain of four operations, which between them carry the published rules.

It keeps a list of values that starts with its features. Each operation takes some of those, its
`members`, and appends what it makes of them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer.core.arrays import Floats, Indices, twice_ranks
from scorer.core.decision import edges
from scorer.core.models import Model
from scorer.core.steps.base import Step
from scorer.core.steps.combine import Combine
from scorer.core.store import ArrayStore, Json, require

MAX_TERMS = 2**22  # the spec's: all the members, which bounds the work that a file can ask for
FUNCTIONS = {"identity": np.positive, "exp": np.exp, "ln": np.log, "square": np.square}


@dataclass(frozen=True)
class Affine(Combine):
    kind = "affine"
    cohort: str | None = None  # which figure of a cohort its numbers were frozen from


@dataclass(frozen=True)
class Elementwise(Step):
    """An operation that gives one value for each of its members."""

    members: Indices

    def outputs(self, inputs: int) -> int:
        return len(self.members)


@dataclass(frozen=True)
class Curve(Elementwise):
    """Between two breaks it is `factor * function(x) + constant`."""

    kind = "curve"
    breaks: tuple[float, ...]
    ties: tuple[str, ...]
    pieces: tuple[Json, ...]

    def require_fit(self, inputs: int) -> None:
        require(len(self.pieces) == len(edges(self.breaks, self.ties)) + 1, "a piece to a zone")

    def apply(self, values: Floats) -> Floats:
        values = values.take(self.members, axis=1)
        zones = np.searchsorted(edges(self.breaks, self.ties), values)
        result = np.full(values.shape, np.nan)
        for zone, piece in enumerate(self.pieces):
            own = (zones == zone) & ~np.isnan(values)
            bent = piece["factor"] and piece["factor"] * FUNCTIONS[piece["function"]](values[own])
            result[own] = bent + piece["constant"]
        return result


@dataclass(frozen=True)
class Rank(Elementwise):
    kind = "rank"

    def apply(self, values: Floats) -> Floats:
        values = values.take(self.members, axis=1)
        twice = [twice_ranks(sample, np.sort(sample)) for sample in values]
        ranks = np.reshape(twice, values.shape) / 2 + 1
        return np.where(np.isnan(values).any(axis=1, keepdims=True), np.nan, ranks)


@dataclass(frozen=True)
class UnitLength(Elementwise):
    kind = "unit_length"
    centred: bool

    def apply(self, values: Floats) -> Floats:
        values = values.take(self.members, axis=1)
        if self.centred:
            values = values - values[:, :1]  # so that equal values leave exactly nothing
            values -= values.mean(axis=1, keepdims=True)
        unit: Floats = values / np.sqrt((values * values).sum(axis=1, keepdims=True))
        return unit


Operation = Affine | Curve | Rank | UnitLength
_KINDS: tuple[type[Operation], ...] = (Affine, Curve, Rank, UnitLength)
OPERATIONS = {(one.kind, one.version): one for one in _KINDS}


@dataclass(frozen=True)
class Chain(Model):
    kind, link = "chain", "identity"
    classes = covariates = times = baseline = ()
    positions: Indices
    operations: tuple[Operation, ...]
    results: Indices  # which of the values are the scores
    names: tuple[str, ...] = ()
    units: tuple[str, ...] = ()

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, outputs: int) -> Self:
        positions, operations = store.positions(entry["positions"], outputs), []
        require(len(np.unique(positions)) == (size := len(positions)), "the positions differ")
        for one in entry["operations"]:
            operations.append(OPERATIONS[one["kind"], one["version"]].read(one, store, size))
            size += operations[-1].outputs(size)
        require(sum(len(one.members) for one in operations) <= MAX_TERMS, "the chain's size")
        names, units = tuple(entry["names"]), tuple(entry["units"])
        require(len(units) == len(names), "each score has one name and one unit")
        results = store.positions(entry["results"], size, len(names))
        return cls(positions, tuple(operations), results, names, units)

    def values(self, outputs: Floats) -> Floats:
        """Samples x all the values. A feature that is not finite counts as having none."""
        values = outputs.take(self.positions, axis=1)
        values[np.isinf(values)] = np.nan
        with np.errstate(all="ignore"):
            for operation in self.operations:
                values = np.hstack([values, operation.apply(values)])
        return values

    def scores(self, outputs: Floats) -> Floats:
        terms = len(outputs) * sum(len(one.members) for one in self.operations)
        parts = np.array_split(outputs, terms // MAX_TERMS + 1)
        return np.vstack([self.values(part).take(self.results, axis=1) for part in parts])
