"""The centred design, of which only the candidate columns are ever held in double precision."""

import numpy as np
from numpy.typing import NDArray

from scorer.parts import Floats, Indices, Mask

BLOCK_VALUES = 2**16


class Design:
    """Columns x (samples, then noise rows). Column 0 is the intercept, and j + 1 is feature j.

    The constraint cancels sample means and the intercept absorbs feature means. Taking both out
    first makes shifted data give the same arithmetic, and not just the same optimum.
    """

    def __init__(self, values: Floats, noise: Floats, tied: Mask) -> None:
        self.tables, self.tied, self.samples = (values, noise), tied, len(values)
        share = tied[1:] / max(tied.sum(), 1)
        self.levels = np.concatenate([values @ share, noise @ share])
        self.means = np.insert(values.mean(axis=0), 0, 0) - tied * self.levels[: len(values)].mean()
        # Checking all features takes much of the time, and single precision halves it.
        self.coarse = np.empty((len(tied), len(self.levels)), np.float32)
        self.longest = 0.0
        for block in np.array_split(np.arange(len(tied)), 1 + self.coarse.size // BLOCK_VALUES):
            self.coarse[block] = rows = self.rows(block)
            self.longest = max(
                self.longest, float(np.einsum("mn,mn->m", rows, rows).max(initial=0)) ** 0.5
            )

    def rows(self, columns: Indices) -> Floats:
        rows = np.empty((len(columns), len(self.levels)))
        values, noise = self.tables
        rows[:, : self.samples] = values[:, columns - 1].T - self.means[columns, None]
        rows[:, self.samples :] = noise[:, columns - 1].T
        rows -= self.tied[columns, None] * self.levels
        rows[columns == 0] = np.arange(len(self.levels)) < self.samples
        return rows

    def gradients(self, slopes: Floats) -> tuple[NDArray[np.floating], float]:
        """Rows of `slopes` x all columns, in single precision; and the most that they are off."""
        error = (len(self.levels) + 4) * float(np.finfo(np.float32).eps) * self.longest
        largest = float(np.sqrt(np.einsum("fn,fn->f", slopes, slopes).max()))
        return slopes.astype(np.float32) @ self.coarse.T, error * largest
