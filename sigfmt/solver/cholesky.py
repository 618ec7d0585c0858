"""The Newton system of one fit with many weights, updated from one step and lambda to the next.

It holds the inverse T of a Cholesky factor, so that `H^-1 = T' T`. A weight that enters adds a
row. One that leaves stays, held at zero by a constraint. H is that of some earlier scores: a step
from it still leads downhill to the same optimum, and costs k^2 in place of k^3.
"""

import numpy as np

from scorer.parts import Floats, Indices, Mask
from sigfmt.solver.problem import Problem
from sigfmt.solver.systems import System, damping

DAMPING = {True: 2e-6, False: 1e-8}  # by whether it has single precision
ROOM = 0.3  # of the weights, for those that enter before the factor must be built again
MAX_DRIFT = 0.15  # of the scores, and of the ridge's log


class UpdatedCholesky(System):
    """For one output."""

    def __init__(
        self, problem: Problem, scores: Floats, fits: Indices, penalty: float, size: int
    ) -> None:
        self.scores, self.sample_weights, self.penalty = (
            scores.copy(),
            problem.sample_weights[fits],
            penalty,
        )
        # Any other Hessian is soon out of date, so single precision costs no further step.
        kind = np.float64 if problem.loss.quadratic else np.float32
        self.size, self.places = 0, np.zeros(0, np.intp)  # each column's row, or -1
        self.inverse = np.zeros((int((1 + ROOM) * size) + 1,) * 2, kind)
        self.root, self.ties = np.zeros((0, 0)), np.zeros(len(self.inverse), kind)

    def suits(self, problem: Problem, scores: Floats, penalty: float, slots: Indices) -> bool:
        moved = np.sqrt(((scores - self.scores) ** 2 @ self.sample_weights[0]).mean())
        moved = moved * (not problem.loss.quadratic) + problem.l2.any() * abs(
            np.log(penalty / self.penalty)
        )
        new = np.count_nonzero(self._rows(problem, slots) < 0)
        return bool(moved < MAX_DRIFT and self.size + new <= len(self.inverse))

    def _rows(self, problem: Problem, slots: Indices) -> Indices:
        columns = problem.columns[0, slots]
        if (lacking := columns.max() + 1 - len(self.places)) > 0:
            self.places = np.append(self.places, np.full(lacking, -1))
        return np.asarray(self.places[columns])

    def prepare(self, problem: Problem, slots: Indices, right: Floats) -> None:
        """Take in the weights that are new, and the right side of the next solves."""
        if len(new := slots[self._rows(problem, slots) < 0]):
            self._append(problem, new)
        self.slots, side = self._rows(problem, slots), np.zeros(self.size, self.inverse.dtype)
        side[self.slots] = right[0]
        self.right, self.whitened = right, self.factor @ side

    @property
    def factor(self) -> Floats:
        return self.inverse[: self.size, : self.size]

    def _append(self, problem: Problem, slots: Indices) -> None:
        from scipy.linalg import get_lapack_funcs

        potrf, trtri = get_lapack_funcs(("potrf", "trtri"), (self.inverse,))
        rough = self.inverse.dtype == np.float32
        old, new = self.size, self.size + len(slots)
        (root,) = problem.root(
            self.scores, self.sample_weights, slots[None], 0 * slots[None], rough=rough
        )
        if not old:
            self.root = np.empty((len(self.inverse), root.shape[1]), root.dtype)
            self.normal = np.zeros(len(self.inverse))  # the constraint's, where H is the identity
        self.root[old:new], own = root, root @ root.T
        own.flat[:: len(own) + 1] += problem.curvature(self.penalty)[0, slots] + damping(
            own.diagonal(), DAMPING[rough]
        )
        shared = (self.factor @ (self.root[:old] @ root.T)).T
        if old:
            own -= shared @ shared.T
        upper, failed = potrf(own.T, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError
        corner = trtri(upper, overwrite_c=True)[0].T
        self.inverse[old:new, :old] = -corner @ shared @ self.factor
        self.inverse[old:new, old:new] = corner
        self.size, self.places[problem.columns[0, slots]] = new, np.arange(old, new)
        self.ties[old:new] = problem.tied[0, slots]
        self.normal[old:new] = self.inverse[old:new] @ self.ties

    def solve(self, fits: Indices, free: Mask, pinned: Floats | None) -> Floats:
        held, moves = np.ones(self.size, bool), np.zeros(self.size)
        held[self.slots[free[0]]] = False
        moves[self.slots] = 0 if pinned is None else pinned[0]
        holding = int(self.ties[: self.size] @ ~held > 0)
        # Where H is the identity, the step is the right side projected onto the constraints.
        normals = np.hstack([self.normal[: self.size, None][:, :holding], self.factor[:, held]])
        gaps = np.append(np.zeros(holding), moves[held]) - self.whitened @ normals
        self.last = self.whitened + normals @ np.linalg.solve(normals.T @ normals, gaps)
        step: Floats = np.where(held, moves, self.last.astype(self.inverse.dtype) @ self.factor)[
            None, self.slots
        ]
        return step

    def curvature(self, fits: Indices, step: Floats) -> Floats:
        return np.array([self.last @ self.last])
