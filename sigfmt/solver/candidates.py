"""The few columns that Newton steps see. Those that are no longer needed give up their slots."""

import numpy as np

from scorer.parts import Floats, Indices, Mask
from sigfmt.solver.design import Design
from sigfmt.solver.losses import Loss, Reals
from sigfmt.solver.problem import Problem


class Candidates:
    def __init__(
        self,
        design: Design,
        loss: Loss,
        sample_weights: Floats,
        terms: tuple[Floats, Floats, Floats],
    ) -> None:
        """`terms` are each column's l1, l2 and ridge."""
        self.design, self.loss, self.sample_weights, self.terms = (
            design,
            loss,
            sample_weights,
            terms,
        )

    def problem(self, columns: Indices, *, constant: bool = False) -> Problem:
        """On sets x slots columns."""
        rows = self.design.rows(columns.ravel()).reshape(*columns.shape, -1).copy()
        return self._of(rows, rows.astype(np.float32), columns, constant=constant)

    def admitting(self, problem: Problem, needed: Mask, strength: Floats) -> Problem:
        """With the `needed` of sets x all columns. It takes over the given problem's arrays.

        A weight that is not 0 must be needed, and keeps its slot. Strong columns fill the rest.
        """
        columns, rows, rough = problem.columns, problem.design, problem.rough
        sets = np.arange(len(needed))[:, None]
        spare, absent = ~needed[sets, columns], needed.copy()
        absent[sets, columns] = False
        if not absent.any():
            return problem
        if (more := needed.sum(axis=1).max() - (size := columns.shape[1])) > 0:
            appeal = np.where(absent, np.inf, strength)
            appeal[sets, columns] = -np.inf
            added = appeal.argpartition(-more, axis=1)[:, -more:]
            rows, rough = (_longer(one, size + more, needed.shape[1]) for one in (rows, rough))
            rough[:, size:] = rows[:, size:] = self.design.rows(added.ravel()).reshape(
                *added.shape, -1
            )
            return self.admitting(
                self._of(rows, rough, np.hstack([columns, added])), needed, strength
            )
        order = np.where(spare, strength[sets, columns], np.inf).argsort(axis=1)
        freed = np.arange(columns.shape[1]) < absent.sum(axis=1, keepdims=True)
        owners, new = absent.nonzero()
        columns[owners, order[freed]] = new
        rough[owners, order[freed]] = rows[owners, order[freed]] = self.design.rows(new)
        return self._of(rows, rough, columns)

    def _of(
        self, rows: Floats, rough: Floats, columns: Indices, *, constant: bool = False
    ) -> Problem:
        l1, l2, ridge = (term[columns] for term in self.terms)
        tied = self.design.tied[columns]
        return Problem(
            self.loss, rows, rough, self.sample_weights, l1, l2, ridge, tied, columns, constant
        )


def _longer(rows: Reals, size: int, most: int) -> Reals:
    """With `size` slots. It is a view of an array with room to grow, so that few need a copy."""
    room = rows if rows.base is None else rows.base
    if room.shape[1] < size:
        room = np.empty((len(rows), min(size + size // 2, most), rows.shape[2]), rows.dtype)
        room[:, : rows.shape[1]] = rows
    return room[:, :size]
