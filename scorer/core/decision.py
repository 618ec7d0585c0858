"""From scores to calls, and how sure those are."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.store import Json, frozen, require

TIE = 1e-10  # the spec's: where ties are stated, rounding must not decide them


def edges(cutoffs: Sequence[float], ties: Sequence[str]) -> list[float]:
    """The highest number of each zone but the last. A tie falls below, unless it is "above"."""
    require(len(ties) in (0, len(cutoffs)), "each cut-off has one side for its tie")
    sides = [{"above": -TIE, "below": TIE}[tie] for tie in ties] or [0] * len(cutoffs)
    tops = [cutoff + side * (1 + abs(cutoff)) for cutoff, side in zip(cutoffs, sides, strict=True)]
    require(all(low < high for low, high in pairwise(tops)), "the cut-offs rise")
    return tops


@dataclass(frozen=True)
class Decision:
    rule: str  # "cutoffs", "largest", "smallest" or "none"
    cutoffs: tuple[float, ...]
    calls: tuple[str, ...]
    ties: tuple[str, ...] = ()
    scores: tuple[int, ...] = ()  # those that it looks at, if not all
    further: tuple["Decision", ...] = ()  # the cut-offs of other scores, such as a risk's

    @classmethod
    def read(cls, entry: Json, scores: int) -> Self:
        further = tuple(cls.read(one, scores) for one in entry.get("further", ()))
        own = cls(
            **frozen(entry) | {"further": further, "scores": tuple(map(int, entry["scores"]))}
        )
        require(all(at < scores for at in own.scores), "a decision looks at the model's scores")
        zoned = {one.scores for one in further}
        require(len(zoned) == len(further) and (scores > 1 or not zoned), "one call a score")
        count, zones = len(own.scores) or scores, len(own.edges) + 1
        if own.rule == "cutoffs":
            require(count == 1, "cut-offs apply to a single score")
            require(len(own.calls) == zones > 1, "each zone has one call")
        elif own.rule == "none":
            require(not (own.cutoffs or own.calls or further), "the rule none gives no calls")
        else:
            require(zones == 1 < count == len(own.calls), "each of several scores has a call")
        return own

    @cached_property
    def edges(self) -> list[float]:
        return edges(self.cutoffs, self.ties)

    def own(self, scores: Floats) -> Floats:
        """Those that it looks at, along the last axis."""
        return scores[..., self.scores] if self.scores else scores

    def uncalled(self, count: int) -> list[int]:
        """Those of so many scores that give no call, and so matter by their value."""
        called = {
            at for one in (self, *self.further) if one.calls for at in one.scores or range(count)
        }
        return sorted(set(range(count)) - called)

    def decide(self, scores: Floats) -> list[str | None]:
        if self.rule == "none":
            return [None] * len(scores)
        if self.rule == "cutoffs":
            numbers = self.own(scores)[:, 0].tolist()
            return [self.calls[bisect_left(self.edges, number)] for number in numbers]
        return [self.calls[winner] for winner in self._winners(scores)]

    def agrees(self, *trials: Floats) -> bool:
        """Whether all these scores give the same calls."""
        scores = np.vstack(trials)
        return all(len(set(one.decide(scores))) == 1 for one in (self, *self.further))

    def hardest(self, scores: Floats, swings: Floats, order: int) -> Floats:
        """Trials x causes: how much of each row of `swings`, from -1 to 1, most tries the calls.

        With `order` 2 the causes are independent errors, which add up in squares.
        """
        own = self.own(swings).T
        leads = own if self.rule in ("none", "cutoffs") else own[self._winners(scores)] - own
        leads = np.vstack([leads, *(one.own(swings).T for one in self.further)])
        sizes = np.maximum(np.linalg.norm(leads, axis=1, keepdims=True), 1e-300)
        shares = leads / sizes if order == 2 else np.where(leads < 0, -1.0, 1.0)
        return np.vstack([shares, -shares])

    def holds(self, scores: Floats, swings: Floats, order: int = 1) -> bool:
        """Whether the calls stay, whichever way each row of `swings` moves the scores."""
        return self.agrees(scores, scores + self.hardest(scores, swings, order) @ swings)

    def _winners(self, scores: Floats) -> Indices:
        winners: Indices = self.own(-scores if self.rule == "smallest" else scores).argmax(axis=-1)
        return winners


@dataclass(frozen=True)
class Uncertainty:
    """How far a score may lie from the one that the signature's home platform would give."""

    basis: str  # what was measured
    errors: tuple[float, ...]  # a standard deviation a score
    # Both reaches are in errors. The writer takes them from Student's t, so a scorer needs none.
    interval_reach: float  # of a 95% interval
    level: float  # how sure a call must be
    call_reach: float

    def is_sure(self, decision: Decision, scores: Floats) -> bool:
        return decision.holds(scores, self.call_reach * np.diag(self.errors), order=2)
