"""Checks on a scored sample: is it from this platform, and does its call rest on sound values?"""

from functools import partial

import numpy as np

from scorer.core.arrays import Floats, rows_with
from scorer.core.errors import Message, Reason, some
from scorer.core.limits import Figure
from scorer.core.steps.base import apply_steps
from scorer.core.trace import Failures, Trace

# How many of its standard deviations an imputed value may be off. The spec's choice: it covers
# 99.7% of a normal distribution.
GAP_SPREADS = 3
NEVER = 64  # the spec's Ct for no amount at all: a billionth of a molecule
NEW_SITE = Message(
    "Another site, platform or panel needs its own signature, from `sigfmt calibrate` with "
    "{unlabelled}, a bridge or labels"
)
FOREIGN = Message("check the scale, the IDs and the assay. {site}", site=NEW_SITE)


def unverified(trace: Trace) -> Failures:
    fingerprint, profile = trace.pipeline.fingerprint, trace.profile
    for row in range(0 if trace.platform_asserted else len(trace.scores)):
        if not (fingerprint and profile and len(fingerprint.means) >= fingerprint.min_features):
            # No data could verify the platform, so this alone is a case for asserting it.
            detail = (
                "the signature knows too little of its platform to check the data by. {site}; "
                "only where it was made, assert the platform with {platform}"
            )
            yield row, Reason("unverified", Message(detail, site=NEW_SITE))
        elif profile.counts[row] < fingerprint.min_features:
            detail = (
                f"{profile.counts[row]} features are present to check the platform by, and "
                f"{fingerprint.min_features} are needed; give the whole table"
            )
            yield row, Reason("unverified", Message("{gap}. {site}", gap=detail, site=NEW_SITE))


def foreign_profile(trace: Trace) -> Failures:
    fingerprint, profile = trace.pipeline.fingerprint, trace.profile
    if fingerprint is None or profile is None:
        return
    for row, count in enumerate(profile.counts):
        for figure in (
            Figure("misfit", float(profile.misfit[row]), *fingerprint.misfit),
            Figure("contrast", float(profile.contrast[row]), *fingerprint.contrast),
        ) * (count >= fingerprint.min_features):
            yield from trace.hold("foreign_profile", row, figure, FOREIGN)


def wild_feature(trace: Trace) -> Failures:
    fingerprint, profile = trace.pipeline.fingerprint, trace.profile
    if fingerprint is None or profile is None:
        return
    beyond = np.abs(profile.surprises) > (tolerances := trace.pipeline.tolerances)
    for row in set(rows_with(beyond)).difference(trace.reasons):
        # With few features, one wild value makes the others look wrong too. The worst is named.
        wild = np.flatnonzero(beyond[row])
        wild = wild[np.argsort(-np.abs(profile.surprises[row, wild]) / tolerances[wild])]
        positions, surprises = fingerprint.positions[wild], profile.surprises[row, wild]
        sample, names = trace.scored(row), [trace.pipeline.features[at] for at in positions]
        for at, tolerance in enumerate(tolerances[wild].tolist()):
            if sample.depends_on(positions[at], surprises[at], tolerance):
                detail = (
                    f"{names[at]} is {surprises[at]:+.3g} from what the other features "
                    f"predict, the limit is {tolerance:.3g}, and the result depends on it; "
                    "measure it again"
                )
                yield row, Reason("wild_feature", detail)
                break
        # Errors that are each too small to change the call can add up.
        if sample.is_changed_by(positions, -surprises[None]):
            cause = f"{some(names)} are beyond their limits, and the result depends on them"
            yield row, Reason("wild_feature", f"{cause} together; measure them again")


def uncertain_gaps(trace: Trace) -> Failures:
    pipeline = trace.pipeline
    for row in trace.imputed.keys() - trace.reasons.keys():
        spreads = np.full(len(pipeline.features), np.inf)
        if pipeline.fingerprint is not None:
            spreads[pipeline.fingerprint.positions] = pipeline.fingerprint.spreads
        positions = pipeline.model.effective
        positions = positions[pipeline.outputs_of(trace.imputed[row])[positions]]
        reach, sample = GAP_SPREADS * spreads[positions], trace.scored(row)
        if not (np.isfinite(reach).all() and sample.withstands(positions, 0 * reach, reach)):
            detail = "the missing values could change the call; measure them"
            yield row, Reason("uncertain_gaps", detail)


def not_detected(trace: Trace) -> Failures:
    """A late Ct may be any from its bound on, so the call must hold over all of that."""
    if trace.wells is None:
        return
    pipeline, slacks = trace.pipeline, trace.wells.slack[:, trace.required]
    for row in set(rows_with(slacks == slacks)).difference(trace.reasons):
        late = trace.required[slacks[row] == slacks[row]]
        ends = -trace.wells.slack[row, late], np.maximum(NEVER - trace.wells.cycles[row, late], 1)
        middle, reach = np.zeros((2, len(trace.input)))
        middle[late], reach[late] = (ends[1] + ends[0]) / 2, (ends[1] - ends[0]) / 2
        score = partial(_late_scores, trace, row)
        changes = (late[:, None] == np.arange(len(reach))) * reach
        spans = score(middle + changes) - score(middle - changes)
        trials = middle + pipeline.decision.hardest(trace.scores[row], spans, 1) @ changes
        holds = pipeline.decision.agrees(trace.scores[row], score(trials))
        if not holds or spans[:, pipeline.decision.uncalled(spans.shape[1])].any():
            cause = f"{trace.input.name(late)}: late or not detected, and the result depends on it"
            yield row, Reason("not_detected", f"{cause}; repeat the assay with more material")


def _late_scores(trace: Trace, row: int, delays: Floats) -> Floats:
    """From trials x inputs delays, in cycles."""
    inputs = trace.inputs[row] - delays / trace.input.scale.log2_per_unit
    return trace.scored(row).rescored(apply_steps(trace.pipeline.steps, inputs))


def borderline(trace: Trace) -> Failures:
    uncertainty, decision = trace.pipeline.uncertainty, trace.pipeline.decision
    if uncertainty is None or not decision.calls:
        return
    for row, scores in enumerate(trace.scores):
        if row not in trace.reasons and not uncertainty.is_sure(decision, scores):
            detail = (
                f"with an error of {max(uncertainty.errors):.2g} in the score, the call is under "
                f"{uncertainty.level:.0%} sure to be the home platform's; use another test"
            )
            yield row, Reason("borderline", detail)


PROFILE_CHECKS = (unverified, foreign_profile, wild_feature, uncertain_gaps)
