"""Checks on a scored sample: is it from this platform, and does its call rest on sound values?"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scorer.arrays import Floats, Mask
from scorer.errors import some
from scorer.fingerprint import Fingerprint
from scorer.model import Decision, Model
from scorer.samples import Reason

# How many of its standard deviations a filled value may plausibly be off.
GAP_SPREADS = 3


@dataclass(frozen=True)
class Scrutiny:
    features: tuple[str, ...]
    fingerprint: Fingerprint | None
    model: Model
    decision: Decision

    @cached_property
    def effects(self) -> Floats:
        """Scores x outputs: what one log2 unit of an output adds to each score."""
        effects = np.zeros((len(self.model.offsets), len(self.features)))
        effects[:, self.model.positions] = self.model.slope * self.model.weights
        return effects

    def doubt(
        self, normalised: Floats, scores: Floats, guessed: Mask | None, *, vouched: bool
    ) -> Reason | None:
        """`guessed` marks the outputs that were filled."""
        measured = normalised if guessed is None else np.where(guessed, np.nan, normalised)
        fingerprint = self.fingerprint
        sample = measured[:0] if fingerprint is None else measured[fingerprint.positions]
        present = int(np.isfinite(sample).sum())
        doubt = None
        with np.errstate(all="ignore"):
            if fingerprint is not None and present >= fingerprint.min_features:
                doubt = fingerprint.doubt(sample)
            elif not vouched:
                return self._unverified(present)
            if not doubt and fingerprint is not None and present > 1:
                doubt = self._wild_feature(fingerprint, sample, scores)
        return doubt or (None if guessed is None else self._telling_gaps(guessed, scores))

    def _unverified(self, present: int) -> Reason:
        cause = "the signature has no fingerprint of its platform"
        if self.fingerprint is not None:
            needed = self.fingerprint.min_features
            cause = (
                f"{present} features are present to check the platform by, and {needed} are needed"
            )
        return Reason(
            "unverified", f"{cause}; if the data is from that platform, assert so with --platform"
        )

    def _wild_feature(
        self, fingerprint: Fingerprint, sample: Floats, scores: Floats
    ) -> Reason | None:
        surprises, _ = fingerprint.surprises(sample)
        excess = np.abs(surprises) / fingerprint.tolerances
        wild = np.flatnonzero(excess > 1)
        # With few features, one wild value makes the others look wrong too. The worst is named.
        for at in wild[np.argsort(-excess[wild])]:
            effect, tolerance = (
                self.effects[:, fingerprint.positions[at]],
                fingerprint.tolerances[at],
            )
            if effect.any() and self.hangs(scores, effect * surprises[at], effect * tolerance):
                return Reason(
                    "wild_feature",
                    f"{self.features[fingerprint.positions[at]]} is {surprises[at]:+.3g} log2 "
                    f"units from what the other features predict, the limit is {tolerance:.3g}, "
                    "and the result hangs on it; measure it again",
                )
        # Errors that are each too small to change the call can add up.
        positions = fingerprint.positions[wild]
        effects = self.effects[:, positions]
        if effects.any() and self.hangs(scores, effects @ surprises[wild], np.zeros_like(scores)):
            names = some([self.features[at] for at in positions[effects.any(axis=0)]])
            return Reason(
                "wild_feature",
                f"{names} are beyond their limits, and the result hangs on them together; "
                "measure them again",
            )
        return None

    def hangs(self, scores: Floats, error: Floats, swing: Floats) -> bool:
        """Whether the call could be another without `error`, give or take `swing`."""
        others = scores - error + np.outer([-1, 1], swing)
        return (
            self.decision.rule == "none"
            or len(set(self.decision.decide(np.vstack([scores, others])))) > 1
        )

    def _telling_gaps(self, guessed: Mask, scores: Floats) -> Reason | None:
        spreads = np.full(len(self.features), np.inf)
        if self.fingerprint is not None:
            spreads[self.fingerprint.positions] = self.fingerprint.spreads
        weighted = guessed & self.effects.any(axis=0)
        reach = GAP_SPREADS * spreads[weighted]
        effects = self.effects[:, weighted]
        if np.isfinite(reach).all() and self.decision.holds(scores, effects * reach):
            return None
        swing = (np.abs(effects).max(axis=0) * reach).sum()
        return Reason(
            "uncertain_gaps",
            f"the missing values could move the score by {swing:.3g}, which could change the call; "
            "measure them",
        )
