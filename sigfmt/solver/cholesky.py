"""The Newton system of one fit with many weights, updated from one step and lambda to the next.

It holds the inverse T of a Cholesky factor, so that `H^-1 = T' T`. A weight that enters adds a
row. One that leaves stays, held at zero by a constraint. H is that of some earlier scores: a step
from it still leads downhill to the same optimum, and costs k^2 in place of k^3.
"""

import numpy as np

from scorer.parts import Floats, Indices, Mask
from sigfmt.solver.problem import Problem
from sigfmt.solver.systems import System, damping

DAMPING = 1e-8
BLOCK = 96
ROOM = 64  # for weights that enter, before the factor must be built again
MAX_DRIFT = 0.15  # of the scores, and of the ridge's log


class UpdatedCholesky(System):
    def __init__(self, scores: Floats, sample_weights: Floats, penalty: float, size: int) -> None:
        self.scores, self.sample_weights, self.penalty = scores.copy(), sample_weights, penalty
        self.keys: Indices = np.zeros(0, np.intp)
        self.inverse = np.zeros((size + ROOM, size + ROOM))
        self.root = np.zeros((0, 0))
        self.ties = np.zeros((0, scores.shape[1]))

    def suits(self, problem: Problem, scores: Floats, penalty: float, keys: Indices) -> bool:
        moved = (
            0
            if problem.loss.quadratic
            else np.sqrt(((scores - self.scores) ** 2 @ self.sample_weights[0]).mean())
        )
        if problem.l2.any():
            moved += abs(np.log(penalty / self.penalty))
        return bool(moved < MAX_DRIFT) and len(np.union1d(keys, self.keys)) <= len(self.inverse)

    def prepare(self, problem: Problem, columns: Indices, outputs: Indices, right: Floats) -> None:
        """Take in the weights that are new, and the right side of the next solves."""
        keys = problem.keys(columns, outputs)
        new = np.flatnonzero(~np.isin(keys, self.keys))
        for first in range(0, len(new), BLOCK):
            block = new[first : first + BLOCK]
            self._append(problem, columns[block], outputs[block])
        order = self.keys.argsort()
        self.slots = order[self.keys.searchsorted(keys, sorter=order)]
        sides = np.column_stack([np.zeros(len(self.keys)), self.ties])
        sides[self.slots, 0] = right[0]
        self.right, self.whitened = right, self.factor @ sides

    @property
    def factor(self) -> Floats:
        return self.inverse[: len(self.keys), : len(self.keys)]

    def _append(self, problem: Problem, columns: Indices, outputs: Indices) -> None:
        old, new = len(self.keys), len(self.keys) + len(columns)
        (root,) = problem.root(self.scores, self.sample_weights, columns[None], outputs[None])
        if not old:
            self.root = np.empty((len(self.inverse), root.shape[1]))
        self.root[old:new] = root
        products = self.root[:new] @ root.T
        shared, own = self.factor @ products[:old], products[old:]
        own += np.diag(problem.curvature(self.penalty)[columns] + damping(own.diagonal(), DAMPING))
        corner = np.linalg.inv(np.linalg.cholesky(own - shared.T @ shared))
        self.inverse[old:new, :old] = -corner @ shared.T @ self.factor
        self.inverse[old:new, old:new] = corner
        self.keys = np.append(self.keys, problem.keys(columns, outputs))
        self.ties = np.vstack([self.ties, problem.ties(columns, outputs)])

    def solve(self, fits: Indices, free: Mask, pinned: Floats | None) -> Floats:
        held, moves = np.ones(len(self.keys), bool), np.zeros(len(self.keys))
        held[self.slots[free[0]]] = False
        moves[self.slots] = 0 if pinned is None else pinned[0]
        holding = ~held @ self.ties > 0
        # Where H is the identity, the step is the right side projected onto the constraints.
        normals = np.hstack([self.whitened[:, 1:][:, holding], self.factor[:, held]])
        gaps = np.append(np.zeros(holding.sum()), moves[held]) - self.whitened[:, 0] @ normals
        self.last = self.whitened[:, 0] + normals @ np.linalg.solve(normals.T @ normals, gaps)
        step: Floats = np.where(held, moves, self.last @ self.factor)[None, self.slots]
        return step

    def curvature(self, fits: Indices, step: Floats) -> Floats:
        return np.array([self.last @ self.last])
