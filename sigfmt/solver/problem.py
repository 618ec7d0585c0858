"""What is minimised, and the conditions that its optimum meets.

Each fit minimises, for each of its outputs' weights b,

    mean loss + sum(lambda * l1 * |b| + (lambda * l2 + ridge) * b^2 / 2) + the noise rows' cost

subject to `sum b = 0` over the tied columns. Weights are fits x outputs x columns.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scorer.parts import Floats, Indices, Mask
from sigfmt.solver.losses import Loss


@dataclass(frozen=True)
class Problem:
    loss: Loss
    # Columns x (samples, then noise rows). Column 0 is the intercept.
    design: Floats
    # Fits x (samples, then noise rows). A noise row costs its share of half its squared score.
    sample_weights: Floats
    l1: Floats  # a value a column, as are the rest
    l2: Floats
    ridge: Floats
    tied: Mask
    columns: Indices  # their places in the whole design
    whole: bool  # whether they are all, so that this problem serves the whole path

    @cached_property
    def smooth(self) -> Mask:
        """The columns with no kink at zero, whose weights are always free to move."""
        return self.l1 <= 0

    @cached_property
    def samples(self) -> int:
        return len(self.loss.target)

    def curvature(self, penalty: float) -> Floats:
        return penalty * self.l2 + self.ridge

    def scores(self, weights: Floats) -> Floats:
        flat = weights.reshape(-1, len(self.design))
        used = np.flatnonzero(flat.any(axis=0))
        flat = (
            flat[:, used] @ self.design[used]
            if 3 * len(used) < len(self.design)
            else flat @ self.design
        )
        return flat.reshape(*weights.shape[:2], -1)

    def objective(
        self, weights: Floats, scores: Floats, sample_weights: Floats, penalty: float
    ) -> Floats:
        count = self.samples
        total = self.loss.mean(scores[..., :count], sample_weights[:, :count])
        total += (
            penalty * np.abs(weights) @ self.l1 + weights**2 @ self.curvature(penalty) / 2
        ).sum(axis=1)
        if count < sample_weights.shape[1]:
            total += np.einsum("fkn,fn->f", scores[..., count:] ** 2, sample_weights[:, count:]) / 2
        return total

    def slopes(self, scores: Floats, sample_weights: Floats) -> Floats:
        count = self.samples
        slopes = self.loss.slopes(scores[..., :count], sample_weights[:, :count])
        if count == sample_weights.shape[1]:
            return slopes
        return np.concatenate(
            [slopes, scores[..., count:] * sample_weights[:, None, count:]], axis=2
        )

    def root(
        self, scores: Floats, sample_weights: Floats, columns: Indices, outputs: Indices
    ) -> Floats:
        """See `Loss.root`. `columns` and `outputs` are fits x weights."""
        count = self.samples
        taken = self.design[columns, :count]
        root = self.loss.root(scores[..., :count], sample_weights[:, :count], taken, outputs)
        if count == sample_weights.shape[1]:
            return root
        noise = self.design[columns, count:] * np.sqrt(sample_weights[:, None, count:])
        by_output = (noise * (outputs == output)[..., None] for output in range(self.loss.outputs))
        return np.concatenate([root, *by_output], axis=2)

    def hessian(self, fits: Indices, scores: Floats, columns: Indices, outputs: Indices) -> Floats:
        """Fits x weights x weights, without the ridge."""
        if self.constant:
            count = len(self.design)
            return self._constant_hessians.take(
                (fits[:, None] * count + columns)[..., None] * count + columns[:, None]
            )
        root = self.root(scores, self.sample_weights[fits], columns, outputs)
        return root @ root.transpose(0, 2, 1)

    @property
    def constant(self) -> bool:
        """Whether one Hessian a fit serves the whole path."""
        return self.loss.quadratic and self.whole

    @cached_property
    def _constant_hessians(self) -> Floats:
        return np.array(
            [root @ root.T for root in (self.design * np.sqrt(own) for own in self.sample_weights)]
        )

    def ties(self, columns: Indices, outputs: Indices) -> Floats:
        """For each weight, a 1 under the output whose constraint it is in."""
        ties: Floats = self.tied[columns][..., None] * np.eye(self.loss.outputs)[outputs]
        return ties

    def keys(self, columns: Indices, outputs: Indices) -> Indices:
        """Numbers for weights that stay the same from one set of candidates to the next."""
        return self.columns[columns] * self.loss.outputs + outputs

    def reduced_descent(
        self, slopes: Floats, weights: Floats, penalty: float
    ) -> tuple[Floats, Floats]:
        """Minus the gradient, net of the constraint; and that one's multipliers.

        At the optimum this is `penalty * l1 * sign` on a weight that is not zero, and at most
        `penalty * l1` in size on one that is.
        """
        gradient = (slopes.reshape(-1, slopes.shape[2]) @ self.design.T).reshape(weights.shape)
        gradient += weights * self.curvature(penalty)
        bounds = penalty * self.l1
        holding = (((weights != 0) | self.smooth) & self.tied).astype(float)
        count = holding.sum(axis=2)
        multipliers = ((gradient + np.copysign(bounds, weights)) * holding).sum(axis=2)
        multipliers /= np.maximum(count, 1)
        if not count.all() and self.tied.any():
            # With no weight to fix it, the multiplier lies midway between its bounds.
            tied, bounds = gradient[..., self.tied], bounds[self.tied]
            middle = ((tied - bounds).max(axis=2) + (tied + bounds).min(axis=2)) / 2
            multipliers = np.where(count > 0, multipliers, middle)
        return multipliers[..., None] * self.tied - gradient, multipliers

    def balance(self, weights: Floats) -> None:
        """Scale the positive and the negative tied weights until they cancel, in place."""
        positive, negative = np.maximum(weights, 0) * self.tied, np.minimum(weights, 0) * self.tied
        up, down = positive.sum(axis=2, keepdims=True), -negative.sum(axis=2, keepdims=True)
        weights += (positive - negative) * ((down - up) / np.maximum(up + down, 1e-300))
