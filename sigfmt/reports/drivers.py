"""What moved a sample's score away from that of a typical sample."""

from typing import NamedTuple

import numpy as np

from scorer import Result
from scorer.parts import Floats, Pipeline, Reason, as_linear

SHOWN = 6


class Driver(NamedTuple):
    name: str
    observed: str
    effect: float


class Drivers(NamedTuple):
    """`baseline`, the effects of the `largest`, and the `rest` add up to what is explained."""

    baseline: float
    largest: list[Driver]
    rest: float
    rivals: list[int]  # the highest score, and the next if there is one


class Explainer:
    """Explains the score or, where there are several, the highest one's lead over the next."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self.model = pipeline, as_linear(pipeline.model)
        # A file without a fingerprint does not know a typical sample, so zero stands for it.
        self.typical = np.full(len(pipeline.features), np.nan if pipeline.fingerprint else 0.0)
        if pipeline.fingerprint:
            self.typical[pipeline.fingerprint.positions] = pipeline.fingerprint.means

    def drivers(self, result: Result, outputs: Floats) -> Drivers:
        model, scores = self.model, np.array(result.scores)
        signs = np.zeros(len(scores))
        rivals = np.argsort(-scores, kind="stable")[:2].tolist()
        signs[rivals] = [1, -1][: len(rivals)]
        weights = signs @ model.effects
        departures = outputs - self.typical
        known = np.isfinite(departures)
        # The sample's overall level cannot move a zero-sum score, so no feature is blamed for it.
        level = float(np.median(departures[known])) if model.zero_sum and known.any() else 0.0
        departures = np.nan_to_num(departures[model.positions] - level)
        effects = weights * departures

        drivers = [
            Driver(
                self.pipeline.features[model.positions[at]],
                f"{departures[at]:+.2f}",
                float(effects[at]),
            )
            for at in np.argsort(-np.abs(effects))[:SHOWN].tolist()
            if effects[at]
        ]
        for covariate in model.covariates:
            text = (result.covariates or {})[covariate.name]
            if not isinstance(effect := covariate.effect(text), Reason):
                drivers.append(Driver(covariate.name, text, float(signs @ effect)))
        largest = sorted(drivers, key=lambda driver: -abs(driver.effect))[:SHOWN]
        baseline = self._baseline(signs, weights)
        rest = float(signs @ scores) - baseline - sum(driver.effect for driver in largest)
        return Drivers(baseline, largest, rest, rivals)

    def _baseline(self, signs: Floats, weights: Floats) -> float:
        typical, fingerprint = self.typical[self.model.positions], self.pipeline.fingerprint
        if fingerprint and np.isnan(typical).any():  # it covers only the weightiest features
            return float(signs @ fingerprint.score_means)
        return float(weights @ typical + signs @ self.model.offsets)
