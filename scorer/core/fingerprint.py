"""What samples of a platform look like after the steps, and how far one sample is from that.

Every figure here is unmoved by adding a constant to a sample.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from scorer.core.arrays import Floats, Indices, Mask, median
from scorer.core.store import ArrayStore, Json, frozen, require

# The spec's limits, which bound the work that a stranger's file can ask for.
MAX_FEATURES = 10_000
MAX_FACTORS = 64
ZERO_SPREADS = 3  # the spec's: a feature this far above 0 is hardly ever undetected


class ProfileFigures(NamedTuple):
    """How samples compare with a profile. What too few features cannot show is NaN."""

    counts: list[int]  # of the features that are present
    misfit: Floats
    contrast: Floats  # the slope against the means
    distance: Floats  # Mahalanobis', squared
    signal: Floats  # the profile's, on those features; one over the contrast's variance
    surprises: Floats  # samples x features: how far each value is from what the others predict


@dataclass(frozen=True)
class Profile:
    """Features vary around `means` by a shift, by shared factors, and each on its own."""

    means: Floats
    spreads: Floats  # the standard deviation, net of the shift
    loadings: Floats  # factors x features
    own_spreads: Floats  # the standard deviation, net of the factors too

    def on(self, features: Indices | Mask) -> "Profile":
        # In the same memory order whichever features they are, and so with the same rounding.
        loadings, own = np.ascontiguousarray(self.loadings[:, features]), self.own_spreads[features]
        return Profile(self.means[features], self.spreads[features], loadings, own)

    def figures(self, residuals: Floats) -> ProfileFigures:
        """Of samples x features, less the means, with no value missing."""
        causes, gains, unexplained = self.regression
        to_misfit, to_contrast, precisions = self._to_figures
        # Sample by sample, since the rounding of one large product would depend on the batch.
        net = (residuals - median(residuals)[:, None])[:, None]
        left = net - net @ gains.T @ causes
        return ProfileFigures(
            counts=[len(self.means)] * len(net),
            misfit=(np.abs(net) @ to_misfit)[:, 0],
            contrast=1 + (net @ to_contrast)[:, 0],
            distance=((net * left) @ precisions)[:, 0],
            signal=np.full(len(net), self.signal),
            surprises=left[:, 0] / unexplained,
        )

    @cached_property
    def signal(self) -> float:
        """The means' own distance from a flat profile."""
        return max(float(self._along @ self.means), 0) + 1e-9

    @cached_property
    def _along(self) -> Floats:
        # A plain slope would swing with any factor that resembles the means, as a tumour's
        # subtype does on a small panel. So it is taken along what the factors leave of them.
        causes, gains, _ = self.regression
        along: Floats = (self.means - gains @ self.means @ causes) / self.own_spreads**2
        return along

    @cached_property
    def _to_figures(self) -> tuple[Floats, Floats, Floats]:
        to_misfit = 1 / (len(self.means) * self.spreads)
        return to_misfit, self._along / self.signal, 1 / self.own_spreads**2

    @cached_property
    def regression(self) -> tuple[Floats, Floats, Floats]:
        """Causes x features; what turns residuals into causes; one minus each leverage in that."""
        causes = np.vstack([np.ones_like(self.means), self.loadings])
        weighted = causes / self.own_spreads**2
        # The factors are standard normal. The shift may be anything.
        prior = np.diag(np.minimum(np.arange(len(causes)), 1.0))
        gains = np.linalg.solve(weighted @ causes.T + prior, weighted)
        return causes, gains, np.maximum(1 - (gains * causes).sum(axis=0), 1e-9)


@dataclass(frozen=True)
class Fingerprint(Profile):
    positions: Indices  # of its features, among the outputs of the steps
    tolerances: Floats  # how far each may lie from what the others predict
    min_features: int
    misfit: tuple[float, float]  # the range that passes, as is the next
    contrast: tuple[float, float]
    score_means: tuple[float, ...]
    score_spreads: tuple[float, ...]
    never_zero: NDArray[np.uint8] | None = None  # by feature, where `zero_is_gap` would guess wrong
    scale_odds: float = 0  # the log odds of a wrong scale that sound samples were seen to reach

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, outputs: int, scores: int) -> Self:
        positions = store.positions(entry["positions"], outputs)
        count = len(positions)
        keys = ("means", "spreads", "own_spreads", "tolerances")
        means, spreads, own, tolerances = (store.floats(entry[key], count) for key in keys)
        loadings = store.floats(entry["loadings"], None, count)
        require(count <= MAX_FEATURES and len(loadings) <= MAX_FACTORS, "the fingerprint's size")
        require((np.diff(positions) > 0).all(), "the fingerprint's positions rise")
        require(np.min([spreads, own, tolerances]) >= 1e-6, "its spreads are at least 1e-6")
        require(np.abs([*loadings, own]).max() <= 1e3, "its loadings and spreads are at most 1000")
        lists = [entry[key] for key in ("misfit", "contrast", "score_means", "score_spreads")]
        require(len(lists[2]) == len(lists[3]) == scores, "one figure a score")
        require(all(low <= high for low, high in lists[:2]), "misfit and contrast are ranges")
        marks = entry["never_zero"] and store.take(entry["never_zero"], "uint8", count)
        limits = frozen([entry["min_features"], *lists, marks, entry["scale_odds"]])
        return cls(means, spreads, loadings, own, positions, tolerances, *limits)

    @property
    def zero_is_gap(self) -> Mask:
        """The features for which the platform does not give 0, as far as the file can tell."""
        if self.never_zero is not None:
            return self.never_zero > 0
        # 0 is no floor where values fall on both sides of it, or where no feature comes near it.
        no_floor = not 0 <= self.means.min() <= ZERO_SPREADS * median(self.spreads[None])[0]
        guess: Mask = (self.means > ZERO_SPREADS * self.spreads) | no_floor
        return guess

    def compare(self, values: Floats) -> ProfileFigures:
        """`values` is samples x its features. One that is not finite counts as absent."""
        present, residuals = np.isfinite(values), values - self.means
        if np.count_nonzero(present) == present.size:
            return self.figures(residuals)
        figures, surprises = np.full((4, len(values)), np.nan), np.full(values.shape, np.nan)
        # Samples that have the same features share one regression.
        alike: dict[bytes, list[int]] = {}
        for row, features in enumerate(present):
            alike.setdefault(features.tobytes(), []).append(row)
        for rows in alike.values():
            if len(features := np.flatnonzero(present[rows[0]])) > 1:
                own = self.on(features).figures(residuals[rows].take(features, axis=1))
                figures[:, rows] = own.misfit, own.contrast, own.distance, own.signal
                surprises[np.array(rows)[:, None], features] = own.surprises
        misfit, contrast, distance, signal = figures
        counts = present.sum(axis=1).tolist()
        return ProfileFigures(counts, misfit, contrast, distance, signal, surprises)
