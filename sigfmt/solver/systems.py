"""The linear system of a Newton step, for a batch of fits: `H d + C v = right`, `C' d = excess`.

H is `root @ root.T + diag(ridge)`, and C ties the weights of each output together. A solve moves
only the `free` weights. The two forms give the same step, and differ in which size they cube.
"""

import numpy as np

from scorer.arrays import Floats, Indices, Mask

# Keeps a system regular when features are collinear or outnumber the samples. It shortens a step
# but does not move the optimum.
DAMPING = 1e-11
# The second form divides by the diagonal, so it needs more for the few weights with no ridge.
WIDE_DAMPING = 1e-7


class Square:
    """One equation a weight."""

    def __init__(self, root: Floats, ridge: Floats, ties: Floats) -> None:
        fits, size, outputs = ties.shape
        self.size = size
        self.matrix = np.zeros((fits, size + outputs, size + outputs))
        self.matrix[:, :size, :size] = root @ root.transpose(0, 2, 1)
        diagonal = np.einsum("fkk->fk", self.matrix)[:, :size]
        diagonal += ridge + DAMPING * _scale(diagonal)
        self.matrix[:, :size, size:] = ties
        self.matrix[:, size:, :size] = ties.transpose(0, 2, 1)

    def times(self, fits: Indices, step: Floats) -> Floats:
        return (self.matrix[fits, : self.size, : self.size] @ step[..., None])[..., 0]

    def solve(self, fits: Indices, free: Mask, right: Floats, excess: Floats) -> Floats:
        matrix = self.matrix[fits]
        # Once all its weights are pinned, a constraint has nothing left to hold.
        holding = (matrix[:, self.size :, : self.size] @ free[..., None])[..., 0] > 0
        live = np.concatenate([free, holding], axis=1)
        fit, slot = np.nonzero(~live)
        matrix[fit, slot, :] = matrix[fit, :, slot] = 0
        matrix[fit, slot, slot] = 1
        both = np.concatenate([right, excess], axis=1) * live
        return np.linalg.solve(matrix, both[..., None])[:, : self.size, 0].astype(float, copy=False)


class Wide:
    """One equation a sample, for an elastic net with more weights than that."""

    def __init__(self, root: Floats, ridge: Floats, ties: Floats) -> None:
        self.rank = root.shape[2]
        self.diagonal = np.where(
            ridge > 0, ridge, WIDE_DAMPING * _scale(np.einsum("fkr,fkr->fk", root, root))
        )
        self.both = np.concatenate([root, ties], axis=2)

    def times(self, fits: Indices, step: Floats) -> Floats:
        root = self.both[fits, :, : self.rank]
        product: Floats = (root @ (step[:, None] @ root).transpose(0, 2, 1))[..., 0]
        product += self.diagonal[fits] * step
        return product

    def solve(self, fits: Indices, free: Mask, right: Floats, excess: Floats) -> Floats:
        scale = free / np.sqrt(self.diagonal[fits])
        both = self.both[fits] * scale[..., None]
        matrix = both.transpose(0, 2, 1) @ both
        diagonal = np.einsum("frr->fr", matrix)
        diagonal[:, : self.rank] += 1
        diagonal += diagonal == 0
        projected = ((right * scale)[:, None] @ both)[:, 0]
        projected[:, self.rank :] -= excess
        step: Floats = (
            right * scale - (both @ np.linalg.solve(matrix, projected[..., None]))[..., 0]
        ) * scale
        return step


def _scale(diagonal: Floats) -> Floats:
    scale: Floats = diagonal + 1e-3 * diagonal.mean(axis=1, keepdims=True) + 1e-100
    return scale
