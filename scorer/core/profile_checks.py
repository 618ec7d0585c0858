"""Checks on a scored sample: is it from this platform, and does its call rest on sound values?

They ask the model to score changed outputs, and so hold for any kind of model.
"""

from typing import NamedTuple

import numpy as np

from scorer.core.arrays import Floats, Indices, rows_with
from scorer.core.decision import Decision
from scorer.core.errors import Message, Reason, some
from scorer.core.models import Model
from scorer.core.trace import Failures, Trace

# How many of its standard deviations an imputed value may be off. The spec's choice: it covers
# 99.7% of a normal distribution.
GAP_SPREADS = 3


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


def _scored(trace: Trace, row: int) -> ScoredSample:
    pipeline = trace.pipeline
    return ScoredSample(pipeline.model, pipeline.decision, trace.outputs[row], trace.scores[row])


def unverified(trace: Trace) -> Failures:
    fingerprint, profile = trace.pipeline.fingerprint, trace.profile
    for row in range(0 if trace.platform_asserted else len(trace.scores)):
        if fingerprint is None or profile is None:
            cause = "the signature has no fingerprint of its platform"
        elif profile.counts[row] < fingerprint.min_features:
            cause = (
                f"{profile.counts[row]} features are present to check the platform by, and "
                f"{fingerprint.min_features} are needed"
            )
        else:
            continue
        detail = "{cause}; if the data is from that platform, assert so with {platform}"
        yield row, Reason("unverified", Message(detail, cause=cause))


def foreign_profile(trace: Trace) -> Failures:
    fingerprint, profile = trace.pipeline.fingerprint, trace.profile
    if fingerprint is None or profile is None:
        return
    for name, figures, (low, high) in (
        ("misfit", profile.misfit, fingerprint.misfit),
        ("contrast", profile.contrast, fingerprint.contrast),
    ):
        for row, figure in enumerate(figures.tolist()):
            if not low <= figure <= high and profile.counts[row] >= fingerprint.min_features:
                detail = (
                    f"the {name} is {figure:.3g}, outside {low:.3g} to {high:.3g}, as for another "
                    "platform, a wrong scale or a failed assay; check those, and for another "
                    "platform use `sigfmt calibrate`"
                )
                yield row, Reason("foreign_profile", detail)


def wild_feature(trace: Trace) -> Failures:
    fingerprint, profile = trace.pipeline.fingerprint, trace.profile
    if fingerprint is None or profile is None:
        return
    beyond = np.abs(profile.surprises) > trace.pipeline.tolerances
    for row in set(rows_with(beyond)).difference(trace.reasons):
        # With few features, one wild value makes the others look wrong too. The worst is named.
        wild = np.flatnonzero(beyond[row])
        wild = wild[
            np.argsort(-np.abs(profile.surprises[row, wild]) / fingerprint.tolerances[wild])
        ]
        positions, surprises = fingerprint.positions[wild], profile.surprises[row, wild]
        sample, names = _scored(trace, row), [trace.pipeline.features[at] for at in positions]
        for at, tolerance in enumerate(fingerprint.tolerances[wild].tolist()):
            if sample.depends_on(positions[at], surprises[at], tolerance):
                detail = (
                    f"{names[at]} is {surprises[at]:+.3g} log2 units from what the other features "
                    f"predict, the limit is {tolerance:.3g}, and the result depends on it; "
                    "measure it again"
                )
                yield row, Reason("wild_feature", detail)
                break
        # Errors that are each too small to change the call can add up.
        if sample.is_changed_by(positions, -surprises[None]):
            detail = (
                f"{some(names)} are beyond their limits, and the result depends on them "
                "together; measure them again"
            )
            yield row, Reason("wild_feature", detail)


def uncertain_gaps(trace: Trace) -> Failures:
    pipeline = trace.pipeline
    for row in trace.imputed.keys() - trace.reasons.keys():
        spreads = np.full(len(pipeline.features), np.inf)
        if pipeline.fingerprint is not None:
            spreads[pipeline.fingerprint.positions] = pipeline.fingerprint.spreads
        positions = pipeline.model.effective
        positions = positions[pipeline.imputed_outputs(trace.imputed[row])[positions]]
        reach, swing = GAP_SPREADS * spreads[positions], np.inf
        if np.isfinite(reach).all():
            swings = _scored(trace, row).swings(positions, np.diag(reach)).T
            if pipeline.decision.holds(trace.scores[row], swings):
                continue
            swing = np.abs(swings).max(axis=0).sum()
        detail = (
            f"the missing values could move the score by {swing:.3g}, which could change the call; "
            "measure them"
        )
        yield row, Reason("uncertain_gaps", detail)


PROFILE_CHECKS = (unverified, foreign_profile, wild_feature, uncertain_gaps)
