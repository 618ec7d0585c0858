"""Checks on a scored sample: is it from this platform, and does its call rest on sound values?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scorer.core.arrays import Floats, Indices, Mask
from scorer.core.errors import some
from scorer.core.fingerprint import Fingerprint, Profile
from scorer.core.models import Decision, Model
from scorer.core.samples import Reason
from scorer.memo import remember_last

# How many of its standard deviations a filled value may plausibly be off.
GAP_SPREADS = 3


class Witnesses(NamedTuple):
    """The features of a fingerprint that a sample has."""

    positions: Indices
    profile: Profile
    tolerances: Floats  # infinite for a feature with no weight, on which nothing can hang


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

    def doubts(
        self, outputs: Floats, scores: Floats, guessed: Mapping[int, Mask], *, vouched: bool
    ) -> dict[int, Reason]:
        """The reasons to withhold a call, by sample. `guessed` marks outputs that were filled."""
        reasons: dict[int, Reason] = {}
        if (fingerprint := self.fingerprint) is not None:
            values = outputs.take(fingerprint.positions, axis=1)
            present = np.isfinite(values)
            for row, filled in guessed.items():
                present[row] &= ~filled[fingerprint.positions]
            # Samples that have the same features are judged together.
            alike: dict[bytes, list[int]] = {}
            for row in range(len(present)):
                alike.setdefault(present[row].tobytes(), []).append(row)
            for pattern, rows in alike.items():
                seen = self._witnesses(pattern)
                whole = len(alike) == 1 and len(seen.positions) == values.shape[1]
                own = values if whole else outputs[rows].take(seen.positions, axis=1)
                reasons.update(self._judge(fingerprint, seen, own, rows, scores, vouched))
        elif not vouched:
            reasons = dict.fromkeys(range(len(scores)), self._unverified(0))
        for row in guessed.keys() - reasons.keys():
            if doubt := self._telling_gaps(guessed[row], scores[row]):
                reasons[row] = doubt
        return reasons

    @cached_property
    def _witnesses(self) -> Callable[[bytes], Witnesses]:
        """From the mask of those that are present."""

        def witnesses(pattern: bytes) -> Witnesses:
            assert self.fingerprint is not None
            present = np.frombuffer(pattern, bool)
            positions = self.fingerprint.positions[present]
            weighted = self.effects[:, positions].any(axis=0)
            tolerances = np.where(weighted, self.fingerprint.tolerances[present], np.inf)
            return Witnesses(positions, self.fingerprint.on(present), tolerances)

        return remember_last(witnesses)

    def _judge(
        self,
        fingerprint: Fingerprint,
        seen: Witnesses,
        values: Floats,
        rows: Sequence[int],
        scores: Floats,
        vouched: bool,
    ) -> Mapping[int, Reason]:
        """`values` is those `rows` x the features that were `seen`."""
        count, reasons = len(seen.positions), {}
        if count < fingerprint.min_features and not vouched:
            return dict.fromkeys(rows, self._unverified(count))
        residuals = values - seen.profile.means
        if count >= fingerprint.min_features:
            misfits, contrasts = seen.profile.likeness(residuals)
            for row, misfit, contrast in zip(rows, misfits.tolist(), contrasts.tolist()):  # noqa: B905
                if doubt := fingerprint.doubt(misfit, contrast):
                    reasons[row] = doubt
        if count > 1 and len(reasons) < len(rows):
            surprises = seen.profile.surprises(residuals)
            for at in set((np.abs(surprises) > seen.tolerances).nonzero()[0].tolist()):
                row = rows[at]
                if doubt := reasons.get(row) or self._wild_feature(
                    seen, surprises[at], scores[row]
                ):
                    reasons[row] = doubt
        return reasons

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

    def _wild_feature(self, seen: Witnesses, surprises: Floats, scores: Floats) -> Reason | None:
        excess = np.abs(surprises) / seen.tolerances
        wild = np.flatnonzero(excess > 1)
        # With few features, one wild value makes the others look wrong too. The worst is named.
        for at in wild[np.argsort(-excess[wild])]:
            effect, tolerance = self.effects[:, seen.positions[at]], seen.tolerances[at]
            if self.hangs(scores, effect * surprises[at], effect * tolerance):
                return Reason(
                    "wild_feature",
                    f"{self.features[seen.positions[at]]} is {surprises[at]:+.3g} log2 "
                    f"units from what the other features predict, the limit is {tolerance:.3g}, "
                    "and the result hangs on it; measure it again",
                )
        # Errors that are each too small to change the call can add up.
        positions = seen.positions[wild]
        if self.hangs(scores, self.effects[:, positions] @ surprises[wild], np.zeros_like(scores)):
            return Reason(
                "wild_feature",
                f"{some([self.features[at] for at in positions])} are beyond their limits, and "
                "the result hangs on them together; measure them again",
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
