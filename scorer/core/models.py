"""The one model: linear scores, a link, and a decision."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from scorer.container.manifest import Json
from scorer.container.store import ArrayStore, require
from scorer.core.arrays import Floats, Indices
from scorer.core.covariates import Covariate
from scorer.core.errors import SignatureError

ZERO_SUM_TOLERANCE = 1e-12
_AGAINST = np.array([1.0, -1.0])  # turns a score into the log odds against each of two classes


def sums_to_zero(weights: Floats) -> bool:
    excess = np.abs(weights.sum(axis=-1))
    return bool((excess <= ZERO_SUM_TOLERANCE * np.abs(weights).sum(axis=-1)).all())


@dataclass(frozen=True)
class Model:
    positions: Indices  # of its features, among the outputs of the steps
    weights: Floats  # scores x features
    offsets: tuple[float, ...]
    link: str
    classes: tuple[str, ...]
    zero_sum: bool
    slope: float = 1.0  # what calibration stretches the weighted sums by
    covariates: tuple[Covariate, ...] = ()
    times: tuple[float, ...] = ()
    baseline: tuple[float, ...] = ()  # the survival to each time, for a score of 0

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, outputs: int) -> Self:
        positions = store.positions(entry["positions"], outputs)
        require((np.diff(positions) > 0).all(), "the model's positions rise")
        weights = store.floats(entry["weights"], len(entry["offsets"]), len(positions))
        if entry["zero_sum"] and not sums_to_zero(weights):
            raise SignatureError("not_zero_sum", "the weights are said to sum to zero, but do not")
        offsets, classes = tuple(entry["offsets"]), tuple(entry["classes"])
        several = len(offsets) > 2 and len(classes) == len(offsets)
        fits = {
            "identity": several or (len(offsets) == 1 and len(classes) in (0, 2)),
            "logistic": (len(offsets), len(classes)) == (1, 2),
            "softmax": several,
            "log_hazard": (len(offsets), len(classes)) == (1, 0),
        }
        require(fits[entry["link"]], "the numbers of scores and classes suit the link")
        times, baseline = tuple(entry["times"]), tuple(entry["baseline"])
        timed = len(times) == len(baseline) and (not times or entry["link"] == "log_hazard")
        require(timed, "only a log hazard has times, each with a baseline survival")
        covariates = tuple(Covariate.read(one, len(offsets)) for one in entry["covariates"])
        require(
            len({one.name for one in covariates}) == len(covariates), "covariates differ in name"
        )
        link, zero_sum, slope = entry["link"], entry["zero_sum"], entry["slope"]
        return cls(
            positions, weights, offsets, link, classes, zero_sum, slope, covariates, times, baseline
        )

    @cached_property
    def chances(self) -> dict[str, str]:
        """What has a probability, a class or a time, and its column in the results."""
        classes = self.classes if self.link in ("logistic", "softmax") else ()
        times = [f"{time:.15g}" for time in self.times]
        return {name: f"prob_{name}" for name in classes} | {time: f"surv_{time}" for time in times}

    @cached_property
    def score_names(self) -> tuple[str, ...]:
        several = len(self.offsets) > 1
        return tuple(f"score_{name}" for name in self.classes) if several else ("score",)

    def scores(self, normalised: Floats) -> Floats:
        """Samples x scores. Covariates are not yet in them."""
        # The rounding of a matrix product would depend on the batch.
        values, scores = (
            normalised.take(self.positions, axis=1),
            np.empty((len(normalised), len(self.weights))),
        )
        for at, offset in enumerate(self.offsets):
            scores[:, at] = self.slope * (values * self.weights[at]).sum(axis=1) + offset
        return scores

    def probabilities(self, scores: Floats) -> Floats:
        """Samples x `chances`."""
        if self.link in ("identity", "log_hazard"):
            survival: Floats = np.array(self.baseline) ** np.exp(np.minimum(scores[:, :1], 700))
            return survival
        if self.link == "logistic":
            both: Floats = np.exp(-np.logaddexp(0.0, scores * _AGAINST))
            return both
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares: Floats = odds / odds.sum(axis=1, keepdims=True)
        return shares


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

    def holds(self, scores: Floats, swings: Floats) -> bool:
        """Whether a call stays, whichever way each column of `swings` moves the scores."""
        if self.rule == "largest":
            leads = scores.max() - scores
            return bool((leads >= np.abs(swings[scores.argmax()] - swings).sum(axis=1)).all())
        low, high = self.decide(scores + np.abs(swings).sum() * np.array([[-1], [1]]))
        return low == high

    def decide(self, scores: Floats) -> list[str | None]:
        if self.rule == "none":
            return [None] * len(scores)
        if self.rule == "largest":
            return [self.calls[first] for first in scores.argmax(axis=1)]
        # A score on a cut-off belongs to the zone below it.
        return [self.calls[bisect_left(self.cutoffs, score)] for (score,) in scores.tolist()]
