"""Fits one sample's variance-stabilising transformation against a stored reference."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.errors import Reason
from scorer.core.steps import vsn_likelihood as vsn
from scorer.core.steps.base import WholeSampleStep
from scorer.core.store import require

TOLERANCE = 1e-20  # the spec's: tight enough that any two scorers agree to 1e-8


@dataclass(frozen=True)
class Vsn(WholeSampleStep):
    kind = "vsn"
    failure = Reason("not_converged", "vsn found no optimum; check that these are raw intensities")
    stable: Indices  # the inputs that have a reference mean
    means: Floats
    variance: float
    offset: float

    def require_fit(self, inputs: int) -> None:
        require(len(self.means) == len(self.stable), "each stable input has one mean")

    @cached_property
    def slices(self) -> list[Indices]:
        return vsn.upper_slices(self.means)

    @cached_property
    def typical_size(self) -> float:
        return float(np.abs(np.sinh(self.means)).mean())

    def apply(self, values: Floats) -> Floats:
        result = np.full((len(values), len(self.keep)), np.nan)
        for sample, transformed in zip(values, result, strict=True):
            if np.isfinite(sample).all() and (fitted := self.fit(sample)) is not None:
                transformed[:] = vsn.transform(sample[None, self.keep], fitted)[0]
        result /= math.log(2)
        result -= self.offset
        return result

    def fit(self, sample: Floats) -> Floats | None:
        """The sample's c and b, as 2 x 1."""
        values = sample[self.stable]
        # Equal values are transformed alike, so the likelihood needs only sums over each.
        levels, level_of = np.unique(values, return_inverse=True)
        parameters = np.array([[0], [np.log(self.typical_size / np.abs(values).mean())]])
        inliers = np.ones(len(values), bool)
        for _ in range(vsn.ROUNDS):
            counts = np.bincount(level_of, inliers).astype(float)
            means = np.bincount(level_of, self.means * inliers) / np.maximum(counts, 1)
            likelihood = partial(self._likelihood, levels[None, :], counts, means)
            fitted = vsn.minimise(likelihood, parameters, TOLERANCE)
            if fitted is None:
                return None
            parameters = fitted
            residuals = vsn.transform(levels[None, :], parameters)[0][level_of] - self.means
            inliers = vsn.well_fitted(residuals * residuals, self.slices)
        return parameters

    def _likelihood(
        self, levels: Floats, counts: Floats, means: Floats, parameters: Floats
    ) -> tuple[float, Floats, Floats]:
        residuals = vsn.transform(levels, parameters) - means
        squares, jacobian, _ = vsn.sums(levels, parameters, residuals, counts)
        terms = (squares / self.variance + jacobian) / counts.sum()
        return float(terms[0, 0]), terms[1:3, 0], vsn.own_hessian(terms)
