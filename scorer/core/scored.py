"""Asks a model to score changed outputs, so that checks hold for any kind of model."""

from typing import NamedTuple

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.decision import Decision
from scorer.core.models import Model


class ScoredSample(NamedTuple):
    """One sample, and what its scores would be if some of its outputs were otherwise."""

    model: Model
    decision: Decision
    outputs: Floats
    scores: Floats

    def swings(self, positions: Indices, changes: Floats) -> Floats:
        """From trials x positions changes, trials x scores: how far each trial moves them."""
        changed = np.tile(self.outputs, (1 + len(changes), 1))
        changed[1:, positions] += changes
        scores = self.model.scores(changed)
        swings: Floats = scores[1:] - scores[0]
        return swings

    def is_changed_by(self, positions: Indices, changes: Floats) -> bool:
        """Whether any trial gives another call. Where there are no calls, any change counts."""
        others = self.scores + self.swings(positions, changes)
        calls = self.decision.decide(np.vstack([self.scores, others]))
        return not self.decision.calls or len(set(calls)) > 1

    def depends_on(self, position: int, surprise: float, tolerance: float) -> bool:
        """Whether the call could be another if a wild output were anywhere within its limits."""
        changes = np.array([[-surprise - tolerance], [-surprise + tolerance]])
        return self.is_changed_by(np.array([position]), changes)
