"""Clinical facts, such as age, that a signature adds to its scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.errors import Message, Reason, some
from scorer.core.identifiers import as_number, label_key
from scorer.core.store import Json, frozen, require

# One sample's covariates as text, by name, with "" for missing; or why it has none.
CovariateValues = Mapping[str, str] | Reason

ANY_NUMBER = 1e100  # the reach where the file sets none; beyond it a score could overflow
MISSING_CODES = (-99, -999, -9999)  # what registries write for an unknown number


@dataclass(frozen=True)
class Covariate:
    name: str
    levels: tuple[str, ...]  # none for a number
    centre: float
    reach: float | None  # how far from the centre a number may be
    effects: tuple[tuple[float, ...], ...]  # for each level, or for one unit: an effect a score
    lowest: float | None = None  # for a number, limits that need not be symmetric
    highest: float | None = None

    @classmethod
    def read(cls, entry: Json, scores: int) -> Self:
        own = cls(**frozen(entry))
        shape = {(len(own.effects), len(row)) for row in own.effects}
        require(shape == {(len(own.levels) or 1, scores)}, "each level and score has an effect")
        require(
            len(set(map(label_key, own.levels))) == len(own.levels), "levels differ in any case"
        )
        return own

    @property
    def allowed(self) -> str:
        if self.levels:
            return f"one of {some(self.levels)}"
        low, high = self.limits
        return "a number" if high - low > ANY_NUMBER else f"a number from {low:.15g} to {high:.15g}"

    @property
    def limits(self) -> tuple[float, float]:
        reach = ANY_NUMBER if self.reach is None else self.reach
        low = max(self.centre - reach, -np.inf if self.lowest is None else self.lowest)
        return low, min(self.centre + reach, np.inf if self.highest is None else self.highest)

    def effect(self, text: str) -> Floats | Reason:
        if not text:
            detail = Message("no value for {name}; add it to {covariates}", name=self.name)
            return Reason("missing_covariate", detail)
        keys = list(map(label_key, self.levels))
        if label_key(text) in keys:
            return np.array(self.effects[keys.index(label_key(text))], float)
        number, (low, high) = as_number(text), self.limits
        # Within a file's own limits, such a number is a measurement.
        if number in MISSING_CODES and not self.levels and (self.lowest is None or number < low):
            fault = "a code for a missing value; give the value"
        elif number is None or self.levels or not low <= number <= high:
            fault = f"not {self.allowed}; check it and its unit"
        else:
            return np.array([effect * (number - self.centre) for effect in self.effects[0]])
        return Reason("bad_covariate", f"{self.name} is {text!r:.40}, {fault}")


def joint_effect(covariates: Sequence[Covariate], values: CovariateValues) -> Floats | Reason:
    """What one sample's covariates add to each of its scores."""
    if isinstance(values, Reason):
        return values
    total = np.zeros(1)
    for covariate in covariates:
        if isinstance(effect := covariate.effect(values[covariate.name]), Reason):
            return effect
        total = total + effect
    return total
