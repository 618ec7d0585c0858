"""What is minimised, and the conditions that its optimum meets.

Each fit minimises, for each of its outputs' weights b,

    mean loss + sum(lambda * l1 * |b| + (lambda * l2 + ridge) * b^2 / 2) + the noise rows' cost

subject to `sum b = 0` over the tied columns. Weights are fits x outputs x slots. A slot holds a
column of the design. Each output has its own, unless one set serves them all.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scorer.parts import Floats, Indices, Mask
from sigfmt.solver.losses import Bend, Loss, Reals


@dataclass(frozen=True)
class Problem:
    loss: Loss
    # Sets x slots x (samples, then noise rows). Slot 0 is the intercept.
    design: Floats
    rough: Reals  # the same in single precision, which is enough to find a direction
    # Fits x (samples, then noise rows). A noise row costs its share of half its squared score.
    sample_weights: Floats
    l1: Floats  # sets x slots, as are the rest
    l2: Floats
    ridge: Floats
    tied: Mask
    columns: Indices  # their places in the whole design
    constant: bool  # whether one Hessian a fit serves the whole path

    @cached_property
    def smooth(self) -> Mask:
        """The slots with no kink at zero, whose weights are always free to move."""
        return self.l1 <= 0

    @cached_property
    def samples(self) -> int:
        return len(self.loss.target)

    @cached_property
    def has_noise(self) -> bool:
        return bool(self.samples < self.design.shape[2])

    @cached_property
    def has_ridge(self) -> bool:
        return bool(self.l2.any() or self.ridge.any())

    def curvature(self, penalty: float) -> Floats:
        return penalty * self.l2 + self.ridge

    def scores(self, weights: Reals) -> Floats:
        return _by_output(weights, self.like(weights))

    def gradient(self, slopes: Reals) -> Floats:
        return _by_output(slopes, self.like(slopes).transpose(0, 2, 1))

    def like(self, other: Reals) -> Reals:
        """The design in the same precision."""
        return self.rough if other.dtype == np.float32 else self.design

    def objective(
        self, weights: Floats, scores: Floats, sample_weights: Floats, penalty: float
    ) -> Floats:
        count = self.samples
        total = self.loss.mean(scores[..., :count], sample_weights[:, :count])
        sizes = penalty * self.l1 * np.abs(weights) + self.curvature(penalty) / 2 * weights**2
        total += sizes.sum(axis=(1, 2))
        if self.has_noise:
            total += np.einsum("fkn,fn->f", scores[..., count:] ** 2, sample_weights[:, count:]) / 2
        return total

    def slopes(self, scores: Floats, sample_weights: Floats) -> Floats:
        if not self.has_noise:
            return self.loss.slopes(scores, sample_weights)
        count = self.samples
        slopes = self.loss.slopes(scores[..., :count], sample_weights[:, :count])
        return np.concatenate([slopes, scores[..., count:] * sample_weights[:, None, count:]], 2)

    def bend(self, scores: Reals, sample_weights: Reals) -> Bend:
        count = self.samples
        own = self.loss.bend(scores[..., :count], sample_weights[:, :count])
        if not self.has_noise:
            return own
        noise = sample_weights[:, None, count:].repeat(scores.shape[1], axis=1)
        return Bend(
            np.concatenate([own.diagonal, noise], axis=2),
            lambda way: np.concatenate([own.times(way[..., :count]), noise * way[..., count:]], 2),
        )

    def at(self, part: Reals | Mask | Indices, slots: Indices, outputs: Indices) -> Floats:
        """Of an array by set and slot, the entries of some weights."""
        return np.asarray(part[0][slots] if len(part) == 1 else part[outputs, slots])

    def root(
        self,
        scores: Floats,
        sample_weights: Floats,
        slots: Indices,
        outputs: Indices,
        *,
        rough: bool,
    ) -> Reals:
        """See `Loss.root`. `slots` and `outputs` are fits x weights."""
        count, taken = self.samples, self.at(self.rough if rough else self.design, slots, outputs)
        noise = taken[..., count:] * np.sqrt(sample_weights[:, None, count:])
        root = self.loss.root(
            scores[..., :count], sample_weights[:, :count], taken[..., :count], outputs
        )
        if not self.has_noise:
            return root
        by_output = (noise * (outputs == output)[..., None] for output in range(self.loss.outputs))
        return np.concatenate([root, *by_output], axis=2)

    def hessian(
        self, fits: Indices, scores: Floats, slots: Indices, outputs: Indices, *, rough: bool
    ) -> Reals:
        """Fits x weights x weights, without the ridge."""
        if self.constant:
            count = self.design.shape[1]
            rows = (fits[:, None] * count + slots) * count
            return np.asarray(self._constant_hessians.take(rows[..., None] + slots[:, None]))
        root = self.root(scores, self.sample_weights[fits], slots, outputs, rough=rough)
        return root @ root.transpose(0, 2, 1)

    @cached_property
    def _constant_hessians(self) -> Floats:
        roots = (self.design[0] * np.sqrt(own) for own in self.sample_weights)
        return np.array([root @ root.T for root in roots])

    def ties(self, slots: Indices, outputs: Indices) -> Floats:
        """For each weight, a 1 under the output whose constraint it is in."""
        return self.at(self.tied, slots, outputs)[..., None] * np.eye(self.loss.outputs)[outputs]

    def reduced_descent(
        self, slopes: Floats, weights: Floats, penalty: float
    ) -> tuple[Floats, Floats]:
        """Minus the gradient, net of the constraint; and that one's multipliers.

        At the optimum this is `penalty * l1 * sign` on a weight that is not zero, and at most
        `penalty * l1` in size on one that is.
        """
        gradient, bounds = self.gradient(slopes), penalty * self.l1
        if self.has_ridge:
            gradient += weights * self.curvature(penalty)
        holding = ((weights != 0) | self.smooth) & self.tied
        count = holding.sum(axis=2)
        multipliers = ((gradient + np.copysign(bounds, weights)) * holding).sum(axis=2)
        multipliers /= np.maximum(count, 1)
        if not count.all():
            # With no weight to fix it, the multiplier lies midway between its bounds.
            highest = np.where(self.tied, gradient - bounds, -1e300).max(axis=2)
            lowest = np.where(self.tied, gradient + bounds, 1e300).min(axis=2)
            multipliers = np.where(count > 0, multipliers, (highest + lowest) / 2)
        return multipliers[..., None] * self.tied - gradient, multipliers

    def balance(self, weights: Floats) -> None:
        """Scale the positive and the negative tied weights until they cancel, in place."""
        tied = weights * self.tied
        sizes = np.abs(tied)
        sizes *= tied.sum(axis=2, keepdims=True) / np.maximum(
            sizes.sum(axis=2, keepdims=True), 1e-300
        )
        weights -= sizes


def _by_output(left: Reals, matrices: Reals) -> Floats:
    """Fits x outputs x rows, times each output's matrix, or the one that they share."""
    # With few fits, BLAS is quicker if the matrix comes first.
    if len(matrices) == 1:
        product = matrices[0].T @ left.reshape(-1, left.shape[2]).T
        return np.ascontiguousarray(product.T).reshape(*left.shape[:2], -1)
    product = matrices.transpose(0, 2, 1) @ left.transpose(1, 2, 0)
    return np.ascontiguousarray(product.transpose(2, 0, 1))
