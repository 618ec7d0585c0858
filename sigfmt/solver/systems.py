"""The linear system of a Newton step, and the plain way to solve it for a batch of fits.

A step d lowers the model `d' H d / 2 - right' d`, with `H = root @ root.T + diag(ridge)`. The tied
weights of each output keep their sum, and weights that are not `free` move as `pinned` says.
"""

from abc import ABC, abstractmethod

import numpy as np

from scorer.parts import Floats, Indices, Mask
from sigfmt.solver.losses import Reals

# Keeps a system regular when features are collinear or outnumber the samples. It shortens a step
# but does not move the optimum.
DAMPING = {True: 1e-6, False: 1e-11}  # by whether it is rough


def damping(diagonal: Floats, share: float) -> Floats:
    added: Floats = share * (diagonal + 1e-3 * diagonal.mean(axis=-1, keepdims=True) + 1e-30)
    return added


class System(ABC):
    right: Floats  # fits x weights

    @abstractmethod
    def solve(self, fits: Indices, free: Mask, pinned: Floats | None) -> Floats:
        """The best step. Without `pinned`, `fits` is all of them, and the rest stay put."""

    @abstractmethod
    def curvature(self, fits: Indices, step: Floats) -> Floats:
        """`step' H step`, for the steps that `solve` last gave."""


class Square(System):
    """One equation a weight. If it is `rough`, its Hessian has single precision."""

    def __init__(self, hessian: Reals, ridge: Floats | float, ties: Floats, *, rough: bool) -> None:
        fits, size, outputs = ties.shape
        self.size, self.ties = size, ties
        self.matrix = np.zeros((fits, size + outputs, size + outputs))
        self.matrix[:, :size, :size] = hessian
        diagonal = np.einsum("fkk->fk", self.matrix)[:, :size]
        diagonal += ridge + damping(diagonal, DAMPING[rough])
        self.matrix[:, :size, size:] = ties
        self.matrix[:, size:, :size] = ties.transpose(0, 2, 1)

    def aim(self, fits: Indices, right: Floats) -> None:
        """Keep these fits, and solve for another right side."""
        if len(fits) < len(self.matrix):
            self.matrix, self.ties = self.matrix[fits], self.ties[fits]
        self.right = right

    def solve(self, fits: Indices, free: Mask, pinned: Floats | None) -> Floats:
        matrix = self.matrix[fits]
        right = np.zeros(matrix.shape[:2])
        right[:, : self.size] = self.right[fits]
        if pinned is not None:
            right -= (pinned[:, None] @ matrix[:, : self.size])[:, 0]
        # Once all its weights are pinned, a constraint has nothing left to hold.
        live = np.concatenate([free, (free[:, None] @ self.ties[fits])[:, 0] > 0], axis=1)
        fit, slot = np.nonzero(~live)
        matrix[fit, slot, :] = matrix[fit, :, slot] = 0
        matrix[fit, slot, slot] = 1
        # The matrix is symmetric, and LAPACK takes its transpose with no reordering.
        step = np.linalg.solve(matrix.transpose(0, 2, 1), (right * live)[..., None])[
            :, : self.size, 0
        ]
        return np.asarray(step if pinned is None else step + pinned)

    def curvature(self, fits: Indices, step: Floats) -> Floats:
        hessians = self.matrix[fits, : self.size, : self.size]
        return np.asarray(step[:, None] @ hessians @ step[..., None]).ravel()
