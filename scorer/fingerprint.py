"""What samples of a platform look like after the steps, and how far one sample is from that.

Every figure here is unmoved by adding a constant to a sample.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scorer.arrays import Floats, Indices, Mask
from scorer.container.manifest import Json
from scorer.container.store import ArrayStore, require
from scorer.samples import Reason
from scorer.steps.groups import median

MAX_FEATURES = 10_000
MAX_FACTORS = 64


@dataclass(frozen=True)
class Profile:
    """Features vary around `means` by a shift, by shared factors, and each on its own."""

    means: Floats
    spreads: Floats  # the standard deviation, net of the shift
    loadings: Floats  # factors x features
    own_spreads: Floats  # the standard deviation, net of the factors too

    def likeness(self, sample: Floats) -> tuple[float, float]:
        """The sample's misfit, and its contrast: its slope against the means. NaN is skipped."""
        present = np.isfinite(sample)
        means = self.means[present]
        residuals = sample[present] - means
        residuals -= median(residuals[None, :])
        misfit = np.abs(residuals / self.spreads[present]).mean()
        means -= means.mean()
        return float(misfit), float(1 + (residuals * means).sum() / ((means * means).sum() + 1e-9))

    def surprises(self, sample: Floats) -> tuple[Floats, Floats]:
        """How far each value is from what the others predict, and the standard error of that."""
        present = np.isfinite(sample)
        gains, unexplained = self._complete if present.all() else self._regression(present)
        residuals = np.where(present, sample - self.means, 0)
        residuals -= (gains * residuals).sum(axis=1) @ self._causes
        return residuals * present / unexplained, self.own_spreads / np.sqrt(unexplained)

    @cached_property
    def _causes(self) -> Floats:
        return np.vstack([np.ones_like(self.means), self.loadings])

    @cached_property
    def _complete(self) -> tuple[Floats, Floats]:
        return self._regression(np.ones(len(self.means), bool))

    def _regression(self, present: Mask) -> tuple[Floats, Floats]:
        """What turns residuals into causes, and one minus each feature's leverage in that."""
        weighted = self._causes * (present / self.own_spreads**2)
        # The factors are standard normal. The shift may be anything.
        prior = np.diag(np.minimum(np.arange(len(weighted)), 1.0))
        gains = np.linalg.solve(weighted @ self._causes.T + prior, weighted)
        return gains, np.maximum(1 - (gains * self._causes).sum(axis=0), 1e-9)


@dataclass(frozen=True)
class Fingerprint(Profile):
    positions: Indices  # of its features, among the outputs of the steps
    tolerances: Floats  # how far each may lie from what the others predict
    min_features: int
    misfit: tuple[float, float]  # the range that passes, as is the next
    contrast: tuple[float, float]
    score_means: tuple[float, ...]
    score_spreads: tuple[float, ...]

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, outputs: int, scores: int) -> Self:
        positions = store.positions(entry["positions"], outputs)
        count = len(positions)
        keys = ("means", "spreads", "own_spreads", "tolerances")
        means, spreads, own, tolerances = (store.floats(entry[key], count) for key in keys)
        loadings = store.floats(entry["loadings"], None, count)
        require(count <= MAX_FEATURES and len(loadings) <= MAX_FACTORS, "the fingerprint's size")
        require((np.diff(positions) > 0).all(), "the fingerprint's positions rise")
        require(
            min(spreads.min(), own.min(), tolerances.min()) >= 1e-6,
            "the fingerprint's spreads are at least 1e-6",
        )
        require(
            max(np.abs(loadings).max(), own.max()) <= 1e3,
            "its loadings and spreads are at most 1000",
        )
        lists = {
            key: tuple(entry[key]) for key in ("misfit", "contrast", "score_means", "score_spreads")
        }
        require(
            len(lists["score_means"]) == len(lists["score_spreads"]) == scores, "one figure a score"
        )
        return cls(
            means, spreads, loadings, own, positions, tolerances, entry["min_features"], **lists
        )

    def doubt(self, sample: Floats) -> Reason | None:
        """`sample` is the values at `positions`, of which enough are present."""
        limits = {"misfit": self.misfit, "contrast": self.contrast}
        for (name, (low, high)), figure in zip(limits.items(), self.likeness(sample), strict=True):
            if not low <= figure <= high:
                return Reason(
                    "foreign_profile",
                    f"the {name} is {figure:.3g}, outside {low:.3g} to {high:.3g}, as for another "
                    "platform, a wrong scale or a failed assay; check those, and for another "
                    "platform use `sigfmt calibrate`",
                )
        return None
