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

    def rescored(self, others: Floats) -> Floats:
        """Trials x scores, from other outputs. What the covariates add stays."""
        scores = self.model.scores(np.vstack([self.outputs, others]))
        moved: Floats = self.scores + (scores[1:] - scores[0])
        return moved

    def changed(self, positions: Indices, changes: Floats) -> Floats:
        """The same, from trials x positions changes."""
        others = np.tile(self.outputs, (len(changes), 1))
        others[:, positions] += changes
        return self.rescored(others)

    def is_changed_by(self, positions: Indices, changes: Floats) -> bool:
        """Whether any trial gives another call. Where there are no calls, any change counts."""
        others = self.changed(positions, changes)
        return not self.decision.calls or not self.decision.agrees(self.scores, others)

    def depends_on(self, position: int, surprise: float, tolerance: float) -> bool:
        """Whether the call could be another if a wild output were anywhere within its limits."""
        changes = np.array([[-surprise - tolerance], [-surprise + tolerance]])
        return self.is_changed_by(np.array([position]), changes)

    def withstands(self, positions: Indices, middle: Floats, reach: Floats, order: int = 1) -> bool:
        """Whether the calls stay while those outputs change by `middle`, give or take `reach`."""
        moved = self.outputs.copy()
        moved[positions] += middle
        spans = self.model.spans(moved, positions, reach)
        trials = middle + self.decision.hardest(self.scores, spans, order) * reach
        return self.decision.agrees(self.scores, self.changed(positions, trials))
