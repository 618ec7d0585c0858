"""From the outputs of the steps to scores, and from those to probabilities."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.covariates import Covariate
from scorer.core.decision import Decision
from scorer.core.errors import SignatureError
from scorer.core.store import ArrayStore, Json, frozen, require

ZERO_SUM_TOLERANCE = 1e-12  # the spec's: what rounding leaves of a sum of thousands of weights


class Model(ABC):
    """A model is a frozen dataclass whose fields are its entries in the manifest."""

    kind: ClassVar[str]
    version: ClassVar[int] = 1
    positions: Indices  # of its features, among the outputs of the steps
    names: tuple[str, ...] = ()  # of the scores, unless they are the classes'
    units: tuple[str, ...] = ()
    link: str
    classes: tuple[str, ...]
    covariates: tuple[Covariate, ...]
    times: tuple[float, ...]
    baseline: tuple[float, ...]  # the survival to each time, for a score of 0

    @classmethod
    @abstractmethod
    def read(cls, entry: Json, store: ArrayStore, outputs: int) -> Self:
        """Build the model from its manifest entry, checking that it fits `outputs` values."""

    @abstractmethod
    def scores(self, outputs: Floats) -> Floats:
        """Map samples x outputs to samples x scores, without the covariates' part."""

    def spans(self, outputs: Floats, positions: Indices, reach: Floats) -> Floats:
        """Positions x scores: half of what each output adds, from `reach` below to as far above."""
        spans = []
        for part in np.array_split(np.arange(len(positions)), len(positions) // 64 + 1):
            changes = np.zeros((len(part), len(outputs)))
            changes[np.arange(len(part)), positions[part]] = reach[part]
            spans.append(self.scores(outputs + changes) - self.scores(outputs - changes))
        return np.vstack(spans) / 2

    @cached_property
    def effective(self) -> Indices:
        """Those of its positions that can move a score, in rising order."""
        return np.sort(self.positions)

    @cached_property
    def score_names(self) -> tuple[str, ...]:
        names = self.names or (self.classes if len(self.classes) > 2 else ())
        return tuple(f"score_{name}" for name in names) if len(names) > 1 else ("score",)

    @cached_property
    def probability_columns(self) -> dict[str, str]:
        """What has a probability, a class or a time, and its column in the results."""
        classes = self.classes if self.link in ("logistic", "softmax") else ()
        times = [f"{time:.15g}" for time in self.times]
        return {name: f"prob_{name}" for name in classes} | {time: f"surv_{time}" for time in times}

    def probabilities(self, scores: Floats) -> Floats:
        """Samples x `probability_columns`."""
        if self.link in ("identity", "log_hazard"):
            survival: Floats = np.array(self.baseline) ** np.exp(np.minimum(scores[:, :1], 700))
            return survival
        if self.link == "logistic":
            both: Floats = np.exp(-np.logaddexp(0.0, scores * (1.0, -1.0)))
            return both
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        softmax: Floats = odds / odds.sum(axis=1, keepdims=True)
        return softmax


@dataclass(frozen=True)
class LinearModel(Model):
    kind = "linear"
    positions: Indices
    weights: Floats  # scores x positions
    offsets: tuple[float, ...]
    link: str
    classes: tuple[str, ...]
    zero_sum: bool
    slope: float = 1.0  # what calibration stretches the weighted sums by
    covariates: tuple[Covariate, ...] = ()
    times: tuple[float, ...] = ()
    baseline: tuple[float, ...] = ()
    names: tuple[str, ...] = ()
    units: tuple[str, ...] = ()

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, outputs: int) -> Self:
        positions = store.positions(entry["positions"], outputs)
        require((np.diff(positions) > 0).all(), "the model's positions rise")
        own: Json = {field.name: frozen(entry[field.name]) for field in fields(cls)}
        count, classes, link = len(own["offsets"]), len(own["classes"]), own["link"]
        weights = store.floats(entry["weights"], count, len(positions))
        if entry["zero_sum"] and not sums_to_zero(weights):
            raise SignatureError("not_zero_sum", "the weights are said to sum to zero, but do not")
        fits = {"identity": (0, 2), "logistic": (2,), "log_hazard": (0,)}.get(link, ())
        several = link in ("identity", "softmax") and classes == count > 2
        require(several or (count == 1 and classes in fits), "scores and classes suit the link")
        times = own["times"]
        timed = len(times) == len(own["baseline"]) and (link == "log_hazard" or not times)
        require(timed, "only a log hazard has times, each with a baseline survival")
        require((np.diff([times, -np.array(own["baseline"])]) >= 0).all(), "survival falls in time")
        covariates = tuple(Covariate.read(one, count) for one in entry["covariates"])
        require(len({one.name for one in covariates}) == len(covariates), "covariates differ")
        require(len(own["names"]) == len(own["units"]) <= (count == 1), "a score has one unit")
        own |= {"positions": positions, "weights": weights, "covariates": covariates}
        return cls(**own)

    @cached_property
    def effective(self) -> Indices:
        return self.positions[np.any(self.weights, axis=0)]

    @property
    def effects(self) -> Floats:
        """Scores x positions: what one log2 unit adds to a score, the slope included."""
        return self.slope * self.weights

    def spans(self, outputs: Floats, positions: Indices, reach: Floats) -> Floats:
        return (self.effects[:, self.positions.searchsorted(positions)] * reach).T

    def scores(self, outputs: Floats) -> Floats:
        # The rounding of a matrix product would depend on the batch.
        values = outputs.take(self.positions, axis=1)
        scores = np.empty((len(outputs), len(self.weights)))
        for at, offset in enumerate(self.offsets):
            scores[:, at] = self.slope * (values * self.weights[at]).sum(axis=1) + offset
        return scores


def sums_to_zero(weights: Floats) -> bool:
    excess = np.abs(weights.sum(axis=-1))
    return bool((excess <= ZERO_SUM_TOLERANCE * np.abs(weights).sum(axis=-1)).all())


class ScoredSample(NamedTuple):
    """One sample, and what its scores would be if some outputs were otherwise, by any model."""

    model: Model
    decision: Decision
    outputs: Floats
    scores: Floats

    def rescored(self, others: Floats) -> Floats:
        """Trials x scores, from other outputs. What the covariates add stays."""
        scores = self.model.scores(np.vstack([self.outputs, others]))
        moved: Floats = self.scores + (scores[1:] - scores[0])
        return moved

    def changed(self, positions: Indices, changes: Floats) -> Floats:
        """The same, from trials x positions changes."""
        others = np.tile(self.outputs, (len(changes), 1))
        others[:, positions] += changes
        return self.rescored(others)

    def is_changed_by(self, positions: Indices, changes: Floats) -> bool:
        """Whether any trial gives another call. Where there are no calls, any change counts."""
        others = self.changed(positions, changes)
        return not self.decision.calls or not self.decision.agrees(self.scores, others)

    def depends_on(self, position: int, surprise: float, tolerance: float) -> bool:
        """Whether the call could be another if a wild output were anywhere within its limits."""
        changes = np.array([[-surprise - tolerance], [-surprise + tolerance]])
        return self.is_changed_by(np.array([position]), changes)

    def withstands(self, positions: Indices, middle: Floats, reach: Floats, order: int = 1) -> bool:
        """Whether the calls stay while those outputs change by `middle`, give or take `reach`."""
        moved = self.outputs.copy()
        moved[positions] += middle
        spans = self.model.spans(moved, positions, reach)
        trials = middle + self.decision.hardest(self.scores, spans, order) * reach
        return self.decision.agrees(self.scores, self.changed(positions, trials))
