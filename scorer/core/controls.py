"""Judges a run's controls. They are never diagnosed, and one that fails withholds its run."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from scorer.core.errors import CONTROL, ERROR, Reason
from scorer.core.trace import Trace

BLANK, POSITIVE, STANDARD = "blank", "positive", "standard"
# The reasons that show a sample to hold next to nothing.
EMPTY = ("constant_sample", "nearly_empty", "low_depth", "low_counts")
FLAT = 0.5  # the spec's: below this contrast, values are more noise than profile
# A control need not look like a patient, so these do not fail it.
UNUSUAL = ("unverified", "foreign_profile", "wild_feature", "wrong_scale", "borderline")


class Control(NamedTuple):
    role: str
    scores: tuple[float, float] = (-inf, inf)  # what is expected of a positive control
    call: str | None = None

    def verdict(self, trace: Trace | None) -> Reason:
        """From the trace of this sample alone. It names no sample, since patients' pages do not."""
        if self.role == STANDARD or (self == Control(self.role) and trace and _is_idle(trace)):
            return Reason("control_unjudged", "it is a standard, or for other targets", CONTROL)
        if trace is None or any(reason.status == ERROR for reason in trace.reasons.values()):
            fault: str | None = "it is not in the data, or cannot be read"
        else:
            fault = _in_blank(trace) if self.role == BLANK else self._in_positive(trace)
        code = "control_failed" if fault else "control_passed"
        return Reason(code, fault or f"it is as a {self.role} control should be", CONTROL)

    def _in_positive(self, trace: Trace) -> str | None:
        reason, (low, high) = trace.reasons.get(0), self.scores
        scores = trace.pipeline.decision.own(trace.scores[0])
        if self == Control(POSITIVE) and trace.wells:  # it may be meant for some targets only
            failed = (trace.wells.slack[0] >= 0) | trace.wells.discordant[0]
            names = trace.input.name(trace.required[failed[trace.required]])
            return names and f"{names} did not amplify, or its wells disagree"
        if reason and reason.withholds and reason.code not in UNUSUAL:
            return f"it fails a check ({reason.code})"
        if outside := [one for one in scores if not low <= one <= high]:
            return f"its score is {outside[0]:.5g}, outside {low:g} to {high:g}"
        (call,) = trace.pipeline.decision.decide(trace.scores)
        return None if self.call in (None, call) else f"it is {call}, and not {self.call}"


def withholding(verdicts: Iterable[tuple[str, Reason]]) -> Reason | None:
    """From the role and verdict of each control of a run, what its patients get."""
    for role, (code, detail, _) in verdicts:
        if code == "control_failed":
            return Reason("failed_run", f"a {role} control failed: {detail}; repeat the run")
    return None


def _is_idle(trace: Trace) -> bool:
    run = None if trace.wells is None else trace.wells.discordant | (trace.wells.cycles < inf)
    return run is not None and not run[0, trace.required].any() and not trace.samples.faults


def _in_blank(trace: Trace) -> str | None:
    if trace.wells:
        names = trace.input.name(trace.required[trace.wells.detected[0, trace.required]])
        return names and f"{names} amplified in it"
    if lane := next((one for one in trace.figures.get(0, ()) if "background" in one.name), None):
        return f"its signal is {lane.value:.3g} times the background" if lane.passed else None
    flat = trace.profile and trace.profile.contrast[0] < FLAT
    empty = any(reason.code in EMPTY for reason in trace.reasons.values())
    shown = trace.inputs[0, trace.required] > (-inf if trace.input.scale.additive else 0)
    return None if flat or empty or shown.mean() <= 0.5 else "it is not empty"
