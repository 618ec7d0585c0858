"""How well two series of calls agree, with 95% intervals."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from scorer.parts import Mask


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})"


@dataclass(frozen=True)
class Agreement:
    share: Estimate
    kappa: float | None  # Cohen's; None if both series are all one call


def proportion(hits: int, count: int, level: float = 0.95) -> Estimate:
    """With the exact interval of Clopper and Pearson."""
    from scipy.special import betaincinv

    tail = (1 - level) / 2
    low = betaincinv(hits, count - hits + 1, tail) if hits else 0
    high = betaincinv(hits + 1, count - hits, 1 - tail) if hits < count else 1
    return Estimate(hits / count, float(low), float(high))


def agreement(first: NDArray[Any], second: NDArray[Any]) -> Agreement:
    share = proportion(int((first == second).sum()), len(first))
    chance = float(sum((first == call).mean() * (second == call).mean() for call in set(first)))
    return Agreement(share, (share.value - chance) / (1 - chance) if chance < 1 else None)


def paired_gain(better: Mask, worse: Mask) -> Estimate:
    """The difference of two shares over the same trials, with the interval of Bonett and Price."""
    wins, losses, count = int((better & ~worse).sum()), int((worse & ~better).sum()), len(better)
    up, down = (wins + 1) / (count + 2), (losses + 1) / (count + 2)
    margin = 1.959964 * ((up + down - (up - down) ** 2) / (count + 2)) ** 0.5
    return Estimate(
        (wins - losses) / count, max(up - down - margin, -1), min(up - down + margin, 1)
    )
