"""Rough inverses of each output's own part of the Hessian, which speed conjugate gradients up.

Each is a tuple of arrays by fit, and then by output.
"""

from typing import NamedTuple

import numpy as np

from scorer.parts import Indices, Mask
from sigfmt.solver.losses import Reals
from sigfmt.solver.problem import Problem
from sigfmt.solver.systems import damping

FACTORS = 24


class Blocks(NamedTuple):
    """Exact, for an output with few weights."""

    ridge: Reals  # with the damping
    inverses: Reals

    def times(self, residual: Reals) -> Reals:
        return np.asarray(self.inverses @ residual[..., None])[..., 0]


class Factors(NamedTuple):
    """As if the features shared only a few factors: a diagonal, less `loadings @ loadings.T`."""

    ridge: Reals
    diagonal: Reals
    loadings: Reals

    def times(self, residual: Reals) -> Reals:
        shared = self.loadings @ (residual[..., None, :] @ self.loadings).swapaxes(2, 3)
        return np.asarray(self.diagonal * residual - shared[..., 0])


def of_fits(conditioner: Blocks | Factors, fits: Indices | slice) -> Blocks | Factors:
    return type(conditioner)(*(part[fits] for part in conditioner))


def blocks(
    problem: Problem, bends: Reals, slots: Indices, used: Mask, ridge: Reals, share: float
) -> Blocks:
    """`bends` is the Hessian's diagonal by the scores, and `share` that of the damping."""
    outputs, hessians = np.arange(slots.shape[1])[:, None], np.empty((*slots.shape, slots.shape[2]))
    for own, weights, hessian in zip(slots, np.sqrt(bends), hessians, strict=True):
        root = problem.at(problem.like(bends), own, outputs)
        root *= weights[:, None]
        hessian[:] = root @ root.transpose(0, 2, 1)
    hessians *= used[..., None] & used[..., None, :]
    diagonal = np.einsum("fkmm->fkm", hessians)
    ridge = ridge + damping(diagonal, share) + ~used
    diagonal += ridge
    return Blocks(ridge.astype(bends.dtype), np.linalg.inv(hessians).astype(bends.dtype))


def factors(
    problem: Problem,
    bends: Reals,
    slots: Indices,
    used: Mask,
    ridge: Reals,
    share: float,
    basis: Reals,
) -> Factors:
    """`basis` is samples x the main directions of the design."""
    outputs, level = np.arange(slots.shape[1])[:, None], bends.mean(axis=2, keepdims=True)
    shared, lengths = problem.rough @ basis, np.einsum("smn,smn->sm", problem.rough, problem.rough)
    own = np.maximum(lengths - np.einsum("smr,smr->sm", shared, shared), lengths / 20)
    own = level * problem.at(own, slots, outputs)
    ridge = (ridge + damping(own, share)).astype(bends.dtype)
    diagonal = used / (own + ridge)
    loadings = problem.at(shared, slots, outputs) * np.sqrt(level)[..., None]
    scaled = loadings * diagonal[..., None]
    inner = loadings.swapaxes(2, 3) @ scaled + np.eye(basis.shape[1])
    whitening = np.linalg.inv(np.linalg.cholesky(inner)).astype(bends.dtype)
    return Factors(ridge, diagonal, scaled @ whitening.swapaxes(2, 3))


def main_directions(rows: Reals) -> Reals:
    """Samples x `FACTORS`, by a few rounds of the power method."""
    basis = rows[1 :: max(len(rows) // FACTORS, 1)][:FACTORS].T
    for _ in range(4):
        basis = np.linalg.qr(rows[1:].T @ (rows[1:] @ basis))[0]
    return basis
