"""The usual ways to give logarithms on a wrong scale, and how well each explains a sample."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

from scorer.core.fingerprint import ProfileFigures
from scorer.core.scales import SCALES, Scale

# The spec's: of Student's t. With a normal distribution, a merely noisy sample would look rescaled.
FREEDOM = 10
ORDINARY_DISTANCE = 3.5  # for each value, where 1 is typical; it decides only a message


class Mistake(NamedTuple):
    name: str
    factor: float  # what undoes it


def mistakes(scale: Scale) -> list[Mistake]:
    if scale.cycles or scale.absolute or not scale.additive:
        return [Mistake("expression values, and not Ct", -1.0)] * scale.cycles
    found = [Mistake("reversed values, such as Ct", -1.0)]
    for other in SCALES.values():
        if other.additive and other != scale and not (other.cycles or other.absolute):
            ratio = other.log2_per_unit / scale.log2_per_unit
            found.append(Mistake(f"{other} values taken for {scale}", ratio))
            found.append(Mistake(f"{scale} values taken for {other}", 1 / ratio))
    return found


class Likeness(NamedTuple):
    """All that a sample's likelihood depends on. See `ProfileFigures`."""

    values: int
    distance: float
    contrast: float
    signal: float

    @classmethod
    def each(cls, profile: ProfileFigures) -> Iterator[Self]:
        figures = profile.distance.tolist(), profile.contrast.tolist(), profile.signal.tolist()
        return map(cls, profile.counts, *figures)

    def is_explained_by(self, mistake: Mistake) -> bool:
        """Another platform also fits some mistake better than none, but does not fit it well."""
        return self.distance_times(mistake.factor) < ORDINARY_DISTANCE * self.values

    def distance_times(self, factor: float) -> float:
        """The distance that the sample would have, were it multiplied by `factor`."""
        excess = factor - 1
        crossed = excess * self.signal * (2 * factor * (self.contrast - 1) + excess)
        return max(factor * factor * self.distance + crossed, 0)

    def log_odds(self, factor: float) -> float:
        """Of the mistake that `factor` undoes, against none. The last term is the Jacobian."""
        free = self.values - 1
        given, undone = FREEDOM + abs(self.distance), FREEDOM + self.distance_times(factor)
        return (FREEDOM + free) / 2 * math.log(given / undone) + free * math.log(abs(factor))
