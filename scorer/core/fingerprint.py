"""What samples of a platform look like after the steps, and how far one sample is from that.

Every figure here is unmoved by adding a constant to a sample.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from scorer.core.arrays import Floats, Indices, Mask, median
from scorer.core.store import ArrayStore, Json, require

# The spec's limits, which bound the work that a stranger's file can ask for.
MAX_FEATURES = 10_000
MAX_FACTORS = 64


@dataclass(frozen=True)
class Profile:
    """Features vary around `means` by a shift, by shared factors, and each on its own."""

    means: Floats
    spreads: Floats  # the standard deviation, net of the shift
    loadings: Floats  # factors x features
    own_spreads: Floats  # the standard deviation, net of the factors too

    def on(self, features: Indices | Mask) -> "Profile":
        return Profile(
            self.means[features],
            self.spreads[features],
            # In the same memory order whichever features they are, and so with the same rounding.
            np.ascontiguousarray(self.loadings[:, features]),
            self.own_spreads[features],
        )

    # The next two take samples x features, less the means, with no value missing. They multiply
    # sample by sample, since the rounding of one large product would depend on the batch.

    def likeness(self, residuals: Floats) -> tuple[Floats, Floats]:
        """Each sample's misfit, and its contrast: its slope against the means."""
        net = (residuals - median(residuals)[:, None])[:, None]
        to_misfit, to_contrast = self._to_likeness
        return (np.abs(net) @ to_misfit)[:, 0], 1 + (net @ to_contrast)[:, 0]

    def surprises(self, residuals: Floats) -> Floats:
        """How far each value is from what the others predict."""
        causes, gains, unexplained = self._regression
        surprises: Floats = (
            residuals - (residuals[:, None] @ gains.T @ causes)[:, 0]
        ) / unexplained
        return surprises

    @property
    def surprise_errors(self) -> Floats:
        """The standard errors of the surprises."""
        return self.own_spreads / np.sqrt(self._regression[2])

    @cached_property
    def _to_likeness(self) -> tuple[Floats, Floats]:
        # A plain slope would swing with any factor that resembles the means, as a tumour's
        # subtype does on a small panel. So it is taken along what the factors leave of them.
        causes, gains, _ = self._regression
        along = (self.means - gains @ self.means @ causes) / self.own_spreads**2
        return 1 / (len(along) * self.spreads), along / (along @ self.means + 1e-9)

    @cached_property
    def _regression(self) -> tuple[Floats, Floats, Floats]:
        """Causes x features; what turns residuals into causes; one minus each leverage in that."""
        causes = np.vstack([np.ones_like(self.means), self.loadings])
        weighted = causes / self.own_spreads**2
        # The factors are standard normal. The shift may be anything.
        prior = np.diag(np.minimum(np.arange(len(causes)), 1.0))
        gains = np.linalg.solve(weighted @ causes.T + prior, weighted)
        return causes, gains, np.maximum(1 - (gains * causes).sum(axis=0), 1e-9)


class ProfileFigures(NamedTuple):
    """How samples compare with a fingerprint. What too few features cannot show is NaN."""

    counts: list[int]  # of the features that are present
    misfit: Floats
    contrast: Floats
    surprises: Floats  # samples x the fingerprint's features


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

    def compare(self, values: Floats) -> ProfileFigures:
        """`values` is samples x its features. One that is not finite counts as absent."""
        present, residuals = np.isfinite(values), values - self.means
        counts: list[int] = present.sum(axis=1).tolist()
        if sum(counts) == present.size:
            return ProfileFigures(counts, *self.likeness(residuals), self.surprises(residuals))
        misfit, contrast = np.full((2, len(values)), np.nan)
        surprises = np.full(values.shape, np.nan)
        # Samples that have the same features share one regression.
        alike: dict[bytes, list[int]] = {}
        for row, features in enumerate(present):
            alike.setdefault(features.tobytes(), []).append(row)
        for rows in alike.values():
            if len(features := np.flatnonzero(present[rows[0]])) > 1:
                profile, own = self.on(features), residuals[rows].take(features, axis=1)
                misfit[rows], contrast[rows] = profile.likeness(own)
                surprises[np.array(rows)[:, None], features] = profile.surprises(own)
        return ProfileFigures(counts, misfit, contrast, surprises)
