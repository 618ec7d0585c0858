"""Turns measured errors of scores into what a scorer needs to withhold a borderline call."""

from typing import NamedTuple

import numpy as np

from scorer.parts import Floats, Message, Uncertainty, UsageError

CONFIDENCE = 0.8  # how sure a call must be by default; trials lost too many calls above it


class ScoreError(NamedTuple):
    basis: str
    deviations: Floats  # one a score
    freedom: float  # of their estimate

    def at(self, confidence: float | None) -> Uncertainty:
        from scipy.special import stdtrit

        level = CONFIDENCE if confidence is None else confidence
        interval, call = (round(float(stdtrit(self.freedom, one)), 4) for one in (0.975, level))
        errors = tuple(float(f"{one:.4g}") for one in np.ravel(self.deviations))
        return Uncertainty(self.basis, errors, interval, level, abs(call))


def require_confidence(confidence: float | None) -> None:
    if confidence is not None and not 0.5 <= confidence <= 0.999:
        detail = Message("{confidence} is from 0.5, which withholds no call, to 0.999")
        raise UsageError("bad_confidence", detail)
