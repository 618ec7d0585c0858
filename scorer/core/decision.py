"""From scores to a call."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.store import Json, require


@dataclass(frozen=True)
class Decision:
    rule: str
    cutoffs: tuple[float, ...]
    calls: tuple[str, ...]

    @classmethod
    def read(cls, entry: Json, scores: int) -> Self:
        rule, cutoffs, calls = entry["rule"], tuple(entry["cutoffs"]), tuple(entry["calls"])
        require(all(low < high for low, high in pairwise(cutoffs)), "the cut-offs rise")
        if rule == "cutoffs":
            require(scores == 1, "cut-offs apply to a single score")
            require(cutoffs and len(calls) == len(cutoffs) + 1, "each zone has one call")
        elif rule == "largest":
            require(not cutoffs and len(calls) == scores > 1, "each of several scores has a call")
        else:
            require(not cutoffs and not calls, "the rule none has no cut-offs and no calls")
        return cls(rule, cutoffs, calls)

    def holds(self, scores: Floats, swings: Floats, order: int = 1) -> bool:
        """Whether a call stays, whichever way each column of `swings` moves the scores.

        With `order` 2 they are independent errors, which add up in squares.
        """
        if self.rule == "largest":
            leads = scores.max() - scores
            reach = np.linalg.norm(swings[scores.argmax()] - swings, order, axis=1)
            return bool((leads >= reach).all())
        low, high = self.decide(scores + np.linalg.norm(swings[0], order) * np.array([[-1], [1]]))
        return low == high

    def decide(self, scores: Floats) -> list[str | None]:
        if self.rule == "none":
            return [None] * len(scores)
        if self.rule == "largest":
            return [self.calls[first] for first in scores.argmax(axis=1)]
        # A score on a cut-off belongs to the zone below it.
        return [self.calls[bisect_left(self.cutoffs, score)] for (score,) in scores.tolist()]
