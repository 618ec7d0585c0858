"""How each class's scores are distributed, by which a batch with no labels shows its offset."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from scorer.parts import Floats, Json, Mask

CLASS_SCORES = "class_scores"  # their key in a file's metadata, which no scorer reads
FREEDOM = 6  # of Student's t; chosen, since some patients lie far from their class
BORROWED = 5  # a class's spread is shrunk to the pooled one, as if by so many samples


@dataclass(frozen=True)
class ClassScores:
    means: Floats  # classes x scores
    covariance: Floats  # scores x scores, pooled within the classes
    widths: Floats  # each class's deviation, as a multiple of the pooled one

    @classmethod
    def of(cls, scores: Floats, members: Mask) -> Self:
        """From held-out samples x scores, and classes x samples."""
        sizes = members.sum(axis=1)
        means = members @ scores / sizes[:, None]
        residuals = scores - members.T @ means
        covariance = residuals.T @ residuals / (len(scores) - len(sizes))
        squares = members @ (residuals**2).sum(axis=1) / max(np.trace(covariance), 1e-300)
        return cls(means, covariance, np.sqrt((squares + BORROWED) / (sizes - 1 + BORROWED)))

    @classmethod
    def from_auc(cls, auc: float, mean: float, spread: float, positives: float) -> Self:
        """Two normal classes of one width, from their cohort's figures and its share of cases."""
        apart = 2**0.5 * NormalDist().inv_cdf(min(auc, 0.995))
        width = max(spread, 1e-9) / (1 + positives * (1 - positives) * apart**2) ** 0.5
        means = mean + width * apart * np.array([[-positives], [1 - positives]])
        return cls(means, np.array([[width**2]]), np.ones(2))

    def to_json(self) -> Json:
        rounded = np.vectorize(lambda value: float(f"{value:.3g}"))
        return {name: rounded(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_json(cls, entry: Any, classes: int, scores: int) -> Self | None:
        """None unless it is whole, since a scorer does not check what it ignores."""
        shapes = {"means": (classes, scores), "covariance": (scores, scores), "widths": (classes,)}
        try:
            parts = [
                np.array(entry[key], np.float64).reshape(shape) for key, shape in shapes.items()
            ]
        except (TypeError, ValueError, KeyError):
            return None
        sound = all(np.abs(part).max() < 1e50 for part in parts) and parts[2].min() > 0
        return cls(*parts) if sound and np.trace(parts[1]) > 0 else None

    @property
    def whitening(self) -> Floats:
        """Scores x directions, in which a class scatters by 1. What all scores share is none."""
        count = len(self.covariance)
        contrasts = np.eye(count) - (count > 1) / count
        variances, directions = np.linalg.eigh(contrasts @ self.covariance @ contrasts)
        used = variances > 1e-3 * variances.max()
        whitening: Floats = directions[:, used] / np.sqrt(variances[used])
        return whitening

    def log_likelihoods(self, whitened: Floats, mixes: Floats) -> Floats:
        """Of trials x samples x directions, each trial with its own fractions of the classes."""
        count, total = whitened.shape[2], np.zeros(whitened.shape[:2])
        for mean, width, mix in zip(self.means @ self.whitening, self.widths, mixes.T, strict=True):
            # The factor gives the t distribution the class's own variance.
            squares = ((whitened - mean) ** 2).sum(axis=2) / width**2 / (FREEDOM - 2)
            total += mix[:, None] / width**count * (1 + squares) ** (-(FREEDOM + count) / 2)
        logs: Floats = np.log(total + 1e-300).sum(axis=1)
        return logs
