"""Checks for mistakes that leave a sample plausible: a wrong scale, a 0 for a gap, too few counts.

Most withhold only a result that the mistake could have changed, so that sound samples keep theirs.
"""

import math

import numpy as np

from scorer.core.arrays import Floats, rows_with
from scorer.core.errors import Message, Reason, some
from scorer.core.input_checks import DEEPER
from scorer.core.limits import Figure
from scorer.core.profile_checks import FOREIGN, GAP_SPREADS
from scorer.core.scale_mistakes import Likeness, Mistake
from scorer.core.steps.base import apply_steps
from scorer.core.steps.median_ratio import MedianRatio
from scorer.core.trace import Failures, Trace

# These are the spec's. The odds were chosen on public cohorts, on other splits than the
# benchmark's, and the limits for counts on public diluted samples.
LIMIT_DEVIATIONS = 3.5  # as far out as a writer puts a fingerprint's limits
MISFIT_ERROR = 0.755  # of one normal value's size, relative to its mean
LIKELIER = math.log(2)  # the log odds from which a wrong scale counts, if it changes the result
CERTAIN = 15.0  # and from which it counts anyway
CLEAR = math.log(20)  # and from which another check's reason names it
MIN_MEAN_COUNT = 10
SOUND_NOISE = 0.15  # log2 units, as of 90 counts; an assay's other errors are that large anyway
COUNT_DEVIATIONS = 5  # low counts also hold background, so Poisson's error is too small
_UNNAMED = ("unverified", "foreign_profile", "wild_feature")


def shallow(trace: Trace) -> Failures:
    """`low_depth` by the reference genes, which show it better than a few weighted ones do."""
    steps = trace.pipeline.steps
    for at, step in enumerate(steps):
        if isinstance(step, MedianRatio):
            for row, depth in enumerate(step.depths(apply_steps(steps[:at], trace.inputs))):
                figure = Figure("relative depth", float(depth), step.min_depth)
                yield from trace.hold("low_depth", row, figure, DEEPER) if depth == depth else ()


def low_counts(trace: Trace) -> Failures:
    """Stands in for the limits of a signature that has seen no data."""
    pipeline, limits = trace.pipeline, trace.limits
    if not trace.input.scale.counts or limits.min_depth is not None or limits.min_variety:
        return
    if any(limit.of == "mean" and limit.lowest for limit in limits.declared):
        return  # its author has said how few counts are too few
    positions = pipeline.model.positions
    noisy = apply_steps(pipeline.steps, trace.inputs + np.sqrt(trace.inputs + 1))
    errors = (noisy - trace.outputs).take(positions, axis=1)
    for row in set(range(len(errors))).difference(trace.reasons):
        if (mean := trace.inputs[row, trace.required].mean()) < MIN_MEAN_COUNT:
            detail = f"the mean count is {mean:.2g}, and the limit is {MIN_MEAN_COUNT}"
        else:
            reach = COUNT_DEVIATIONS * errors[row]
            spans = pipeline.model.spans(trace.outputs[row], positions, reach).T
            effects = np.divide(spans, errors[row], out=np.zeros_like(spans), where=reach != 0)
            if np.linalg.norm(spans) < SOUND_NOISE * np.linalg.norm(effects):
                continue
            if trace.scored(row).withstands(positions, 0 * reach, reach, order=2):
                continue
            detail = "the counts are so low that counting noise could change the call"
        yield row, Reason("low_counts", f"{detail}; repeat the assay with more material")


def wrong_scale(trace: Trace) -> Failures:
    fingerprint, profile = trace.pipeline.fingerprint, trace.profile
    if fingerprint is None or profile is None or not (known := trace.pipeline.mistakes):
        return
    # Every mistake moves a score, so where there are no calls it takes more evidence.
    least = max(LIKELIER if trace.pipeline.decision.calls else CLEAR, fingerprint.scale_odds)
    for row, fit in enumerate(Likeness.each(profile)):
        odds = {one: fit.log_odds(one.factor) for one in known}
        if not (likely := [one for one in known if odds[one] > least]):
            continue
        best = max(likely, key=odds.__getitem__)
        looks = f"it looks like {best.name}"
        if (reason := trace.reasons.get(row)) is None:
            if odds[best] > CERTAIN or _differs(trace, row, _undone(trace, row, likely)):
                remedy = "check the scale and any centring, and declare or convert it"
                yield row, Reason("wrong_scale", f"{looks}, which changes the result; {remedy}")
        elif reason.code in _UNNAMED and odds[best] > CLEAR and fit.is_explained_by(best):
            detail = Message("{looks}: {cause}", looks=looks, cause=reason.detail)
            trace.reasons[row] = reason._replace(detail=detail)


def foreign_panel(trace: Trace) -> Failures:
    """`foreign_profile` for a few features, whose figures scatter more."""
    fingerprint, profile = trace.pipeline.fingerprint, trace.profile
    if fingerprint is None or profile is None:
        return
    for row, count in enumerate(profile.counts):
        if not 2 <= count < fingerprint.min_features:
            continue
        lost = max(1 / count - 1 / len(fingerprint.positions), 0)
        least, most = np.log(np.maximum(fingerprint.misfit, 1e-9))
        highest = np.exp(_widened(least, most, MISFIT_ERROR**2 * lost)[1])
        scatter = max(1 / profile.signal[row] - 1 / fingerprint.signal, 0)
        contrast = _widened(*fingerprint.contrast, scatter)
        for figure in (
            Figure("panel's misfit", float(profile.misfit[row]), 0, float(highest)),
            Figure("panel's contrast", float(profile.contrast[row]), *contrast),
        ):
            yield from trace.hold("foreign_profile", row, figure, FOREIGN)


def zero_value(trace: Trace) -> Failures:
    pipeline, fingerprint, profile = trace.pipeline, trace.pipeline.fingerprint, trace.profile
    if fingerprint is None or profile is None:
        return
    for row in set(rows_with(zero := trace.inputs == 0)).difference(trace.reasons):
        measured = pipeline.outputs_of(np.flatnonzero(~zero[row]))[fingerprint.positions]
        surprises = profile.surprises[row]
        gaps = np.flatnonzero(pipeline.never_zero & ~measured & np.isfinite(surprises))
        if not len(gaps):
            continue
        sample, positions = trace.scored(row), fingerprint.positions[gaps]
        reach, filled = GAP_SPREADS * fingerprint.spreads[gaps], -surprises[gaps]
        differs = _differs(trace, row, sample.changed(positions, filled[None]))
        if differs or not sample.withstands(positions, filled, reach):
            detail = (
                f"{some([pipeline.features[at] for at in positions])}: exactly 0, which this "
                "platform does not give, and the result depends on it; write a missing value as NA"
            )
            yield row, Reason("zero_value", detail)


def _widened(low: float, high: float, variance: float) -> tuple[float, float]:
    reach = math.hypot((high - low) / 2, LIMIT_DEVIATIONS * math.sqrt(variance))
    return (low + high) / 2 - reach, (low + high) / 2 + reach


def _undone(trace: Trace, row: int, likely: list[Mistake]) -> Floats:
    """Mistakes x scores: what the sample would score without each."""
    pipeline, factors = trace.pipeline, np.array([[one.factor] for one in likely])
    outputs = apply_steps(pipeline.steps, factors * trace.inputs[row])
    if (fingerprint := pipeline.fingerprint) is not None:
        # Reversed values have lost their level, which matters unless the weights sum to zero.
        below = np.nanmedian(fingerprint.means - outputs[:, fingerprint.positions], axis=1)
        outputs = outputs + (factors < 0) * below[:, None]
    return trace.scored(row).rescored(outputs)


def _differs(trace: Trace, row: int, others: Floats) -> bool:
    """By a call; or in a score that gives none, by more than the cohort's standard deviation."""
    decision, fingerprint, own = (
        trace.pipeline.decision,
        trace.pipeline.fingerprint,
        trace.scores[row],
    )
    far = np.abs(others - own) > (fingerprint.score_spreads if fingerprint else np.inf)
    return bool(far[:, decision.uncalled(len(own))].any()) or not decision.agrees(own, others)


MISTAKE_CHECKS = (shallow, low_counts, wrong_scale, foreign_panel, zero_value)
