"""Ridge's weights lie in the span of the samples, so a wide table can give way to a square one."""

import numpy as np

from scorer.parts import Floats, Mask

BLOCK_VALUES = 2**20


class Span:
    """The penalised features' principal components, on which ridge needs no constraint."""

    def __init__(self, values: Floats, l2: Floats, tied: Mask) -> None:
        """Those features that have no `l2` stay as they are, and must not be tied."""
        self.given, self.free = values, np.flatnonzero(l2 == 0)
        self.means, self.tied = values.mean(axis=0), tied
        self.gains = np.divide(1, l2, out=np.zeros_like(l2), where=l2 > 0)
        # With these levels taken off, any weights in the span sum to zero.
        self.shares = self.gains * tied / max(self.gains @ tied, 1e-300)
        self.levels = values @ self.shares - self.means @ self.shares
        kernel = np.zeros((len(values), len(values)))
        for start in range(0, len(l2), step := BLOCK_VALUES // len(values) + 1):
            some = slice(start, start + step)
            block = values[:, some] - self.means[some] - self.levels[:, None] * tied[some]
            block *= np.sqrt(self.gains[some])
            kernel += block @ block.T
        strengths, directions = np.linalg.eigh(kernel)
        real = strengths > max(1e-13 * strengths[-1], 1e-100)
        self.to_samples = directions[:, real] / np.sqrt(strengths[real])
        self.values = np.hstack([values[:, self.free], self.to_samples * strengths[real]])
        self.l2 = np.append(np.zeros(len(self.free)), np.ones(real.sum()))

    def lifted(self, weights: Floats, intercepts: Floats) -> tuple[Floats, Floats]:
        """From outputs x its own columns, the weights of the features, and their intercepts."""
        duals = weights[:, len(self.free) :] @ self.to_samples.T
        duals -= duals.mean(axis=1, keepdims=True)
        lifted = duals @ self.given * self.gains
        lifted -= (lifted @ self.tied)[:, None] * self.shares
        lifted -= (lifted @ self.tied)[:, None] * self.shares  # what rounding left
        intercepts = intercepts - lifted @ self.means
        lifted[:, self.free] = weights[:, : len(self.free)]
        return lifted, intercepts
