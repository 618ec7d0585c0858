"""From the outputs of the steps to scores, and from those to probabilities."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.covariates import Covariate
from scorer.core.errors import SignatureError, UsageError
from scorer.core.store import ArrayStore, Json, require

ZERO_SUM_TOLERANCE = 1e-12  # the spec's: what rounding leaves of a sum of thousands of weights


class Model(ABC):
    """A model is a frozen dataclass whose fields are its entries in the manifest."""

    kind: ClassVar[str]
    version: ClassVar[int] = 1
    positions: Indices  # of its features, among the outputs of the steps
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

    def effects_at(self, outputs: Floats) -> Floats:
        """Scores x positions: what one log2 unit more adds to the scores of one sample."""
        changed = np.tile(outputs, (len(self.positions), 1))
        changed[np.arange(len(changed)), self.positions] += 1
        return (self.scores(changed) - self.scores(outputs[None])).T

    @property
    def effective(self) -> Indices:
        """Those of its positions that can move a score."""
        return self.positions

    @cached_property
    def score_names(self) -> tuple[str, ...]:
        several = len(self.classes) > 2
        return tuple(f"score_{name}" for name in self.classes) if several else ("score",)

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

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, outputs: int) -> Self:
        positions = store.positions(entry["positions"], outputs)
        require((np.diff(positions) > 0).all(), "the model's positions rise")
        offsets, classes = tuple(entry["offsets"]), tuple(entry["classes"])
        weights = store.floats(entry["weights"], len(offsets), len(positions))
        if entry["zero_sum"] and not sums_to_zero(weights):
            raise SignatureError("not_zero_sum", "the weights are said to sum to zero, but do not")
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
            len({one.name for one in covariates}) == len(covariates), "covariates' names differ"
        )
        link, zero_sum, slope = entry["link"], entry["zero_sum"], entry["slope"]
        return cls(
            positions, weights, offsets, link, classes, zero_sum, slope, covariates, times, baseline
        )

    @cached_property
    def effective(self) -> Indices:
        return self.positions[np.any(self.weights, axis=0)]

    @property
    def effects(self) -> Floats:
        """Scores x positions: what one log2 unit adds to a score, the slope included."""
        return self.slope * self.weights

    def effects_at(self, outputs: Floats) -> Floats:
        return self.effects

    def scores(self, outputs: Floats) -> Floats:
        # The rounding of a matrix product would depend on the batch.
        values = outputs.take(self.positions, axis=1)
        scores = np.empty((len(outputs), len(self.weights)))
        for at, offset in enumerate(self.offsets):
            scores[:, at] = self.slope * (values * self.weights[at]).sum(axis=1) + offset
        return scores


MODELS: dict[tuple[str, int], type[Model]] = {(LinearModel.kind, LinearModel.version): LinearModel}


def sums_to_zero(weights: Floats) -> bool:
    excess = np.abs(weights.sum(axis=-1))
    return bool((excess <= ZERO_SUM_TOLERANCE * np.abs(weights).sum(axis=-1)).all())


def as_linear(model: Model) -> LinearModel:
    """For the work that needs weights, such as showing or calibrating them."""
    if not isinstance(model, LinearModel):
        raise UsageError("no_weights", f"this needs weights, and a {model.kind} model has none")
    return model
