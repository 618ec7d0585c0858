"""The linear system of a Newton step, built afresh for a batch of fits.

A step d lowers the model `d' H d / 2 - right' d`, with `H = root @ root.T + diag(ridge)`. The tied
weights of each output keep their sum, and weights that are not `free` move as `pinned` says.
"""

from abc import ABC, abstractmethod

import numpy as np

from scorer.parts import Floats, Indices, Mask

# Keeps a system regular when features are collinear or outnumber the samples. It shortens a step
# but does not move the optimum.
DAMPING = 1e-11
# The wide form divides by the diagonal, so it needs more for the few weights with no ridge.
WIDE_DAMPING = 1e-7


def damping(diagonal: Floats, share: float) -> Floats:
    added: Floats = share * (diagonal + 1e-3 * diagonal.mean(axis=-1, keepdims=True) + 1e-100)
    return added


class System(ABC):
    right: Floats  # fits x weights

    @abstractmethod
    def solve(self, fits: Indices, free: Mask, pinned: Floats | None) -> Floats:
        """The best step. Without `pinned`, `fits` is all of them, and the rest stay put."""

    @abstractmethod
    def curvature(self, fits: Indices, step: Floats) -> Floats:
        """`step' H step`, for the steps that `solve` last gave."""


class _Explicit(System):
    ties: Floats  # fits x weights x outputs

    @abstractmethod
    def _times(self, fits: Indices, step: Floats) -> Floats: ...

    @abstractmethod
    def _solve(self, fits: Indices, free: Mask, right: Floats, excess: Floats) -> Floats: ...

    def solve(self, fits: Indices, free: Mask, pinned: Floats | None) -> Floats:
        if pinned is None:
            return self._solve(fits, free, self.right, np.zeros(self.ties.shape[::2]))
        rest, excess = (
            self.right[fits] - self._times(fits, pinned),
            pinned[:, None] @ self.ties[fits],
        )
        return pinned + self._solve(fits, free, rest, -excess[:, 0])

    def curvature(self, fits: Indices, step: Floats) -> Floats:
        products: Floats = (step * self._times(fits, step)).sum(axis=1)
        return products


class Square(_Explicit):
    """One equation a weight."""

    def __init__(self, hessian: Floats, ridge: Floats, ties: Floats, right: Floats) -> None:
        fits, size, outputs = ties.shape
        self.size, self.ties, self.right = size, ties, right
        self.matrix = np.zeros((fits, size + outputs, size + outputs))
        self.matrix[:, :size, :size] = hessian
        diagonal = np.einsum("fkk->fk", self.matrix)[:, :size]
        diagonal += ridge + damping(diagonal, DAMPING)
        self.matrix[:, :size, size:] = ties
        self.matrix[:, size:, :size] = ties.transpose(0, 2, 1)

    def _times(self, fits: Indices, step: Floats) -> Floats:
        return (self.matrix[fits, : self.size, : self.size] @ step[..., None])[..., 0]

    def _solve(self, fits: Indices, free: Mask, right: Floats, excess: Floats) -> Floats:
        matrix = self.matrix[fits]
        # Once all its weights are pinned, a constraint has nothing left to hold.
        live = np.concatenate([free, (free[:, None] @ self.ties[fits])[:, 0] > 0], axis=1)
        fit, slot = np.nonzero(~live)
        matrix[fit, slot, :] = matrix[fit, :, slot] = 0
        matrix[fit, slot, slot] = 1
        both = np.concatenate([right, excess], axis=1) * live
        # The matrix is symmetric, and LAPACK takes its transpose with no reordering.
        step: Floats = np.linalg.solve(matrix.transpose(0, 2, 1), both[..., None])
        return step[:, : self.size, 0]


class Wide(_Explicit):
    """One equation a sample, for an elastic net with more weights than that."""

    def __init__(self, root: Floats, ridge: Floats, ties: Floats, right: Floats) -> None:
        self.rank, self.ties, self.right = root.shape[2], ties, right
        self.diagonal = np.where(
            ridge > 0, ridge, damping(np.einsum("fkr,fkr->fk", root, root), WIDE_DAMPING)
        )
        self.both = np.concatenate([root, ties], axis=2)

    def _times(self, fits: Indices, step: Floats) -> Floats:
        root = self.both[fits, :, : self.rank]
        product: Floats = (root @ (step[:, None] @ root).transpose(0, 2, 1))[..., 0]
        product += self.diagonal[fits] * step
        return product

    def _solve(self, fits: Indices, free: Mask, right: Floats, excess: Floats) -> Floats:
        scale = free / np.sqrt(self.diagonal[fits])
        both, right = self.both[fits], right * scale
        both *= scale[..., None]
        matrix = both.transpose(0, 2, 1) @ both
        diagonal = np.einsum("frr->fr", matrix)
        diagonal[:, : self.rank] += 1
        diagonal += diagonal == 0
        projected = (right[:, None] @ both)[:, 0]
        projected[:, self.rank :] -= excess
        step: Floats = (
            right - (both @ np.linalg.solve(matrix, projected[..., None]))[..., 0]
        ) * scale
        return step
