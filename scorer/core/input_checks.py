"""Checks on a sample's raw values and covariates: could a sound assay have given them?"""

import numpy as np

from scorer.core.arrays import Mask, rows_with
from scorer.core.covariates import joint_effect
from scorer.core.errors import ERROR, Reason, some
from scorer.core.limits import depth, variety
from scorer.core.steps import apply_steps
from scorer.core.trace import Failures, InputTrace, Trace


def unreadable(trace: InputTrace) -> Failures:
    return trace.samples.faults.items()


def negative_count(trace: InputTrace) -> Failures:
    if trace.input.scale.counts:
        for row in rows_with(negative := trace.inputs < 0):
            detail = f"{_worst(trace, row, negative)}, but a count is at least 0; give raw counts"
            yield row, Reason("negative_count", detail, ERROR)


def failed_lane(trace: InputTrace) -> Failures:
    for row, lane in enumerate(trace.samples.lanes):
        if reason := trace.limits.lane.failure(lane):
            yield row, reason


def missing_feature(trace: InputTrace) -> Failures:
    for row in rows_with(missing := np.isnan(trace.inputs.take(trace.required, axis=1))):
        absent = trace.required[missing[row]]
        count = f"{len(absent)} of the {len(trace.required)} needed features"
        yield row, Reason("missing_feature", f"no value for {count}: {trace.input.name(absent)}")


def impossible_value(trace: InputTrace) -> Failures:
    lowest, highest = trace.limits.lowest, trace.limits.highest
    for row in rows_with(outside := (trace.inputs < lowest) | (trace.inputs > highest)):
        detail = (
            f"{_worst(trace, row, outside)}, outside {lowest:.3g} to {highest:.3g} for the "
            f"{trace.input.scale} scale; check the data's scale"
        )
        yield row, Reason("impossible_value", detail)


def low_variety(trace: InputTrace) -> Failures:
    for row, fraction in enumerate(variety(trace.inputs).tolist()):
        if fraction == 0:
            yield row, Reason("constant_sample", "all values are equal; repeat the assay")
        elif fraction < trace.limits.min_variety:
            detail = (
                f"{fraction:.1%} of the values differ from the commonest one, and the limit is "
                f"{trace.limits.min_variety:.1%}; repeat the assay"
            )
            yield row, Reason("nearly_empty", detail)


def low_depth(trace: InputTrace) -> Failures:
    if (limit := trace.limits.min_depth) is not None:
        for row in rows_with((totals := depth(trace.inputs, trace.required)) < limit):
            detail = (
                f"{totals[row]:.0f} counts, and the limit is {limit:.0f}; check that these are "
                "raw counts, or repeat the assay"
            )
            yield row, Reason("low_depth", detail)


def unusable_covariate(trace: Trace) -> Failures:
    for row, values in enumerate(trace.covariates):
        if isinstance(reason := joint_effect(trace.pipeline.model.covariates, values), Reason):
            yield row, reason


def no_score(trace: Trace) -> Failures:
    pipeline = trace.pipeline
    for row in set(rows_with(~np.isfinite(trace.scores))).difference(trace.reasons):
        values = trace.inputs[row, None]
        for step in pipeline.steps:
            values = apply_steps([step], values)
            if step.failure and np.isnan(values).all():
                yield row, step.failure
        positions = pipeline.model.positions
        lost = some([pipeline.features[at] for at in positions[~np.isfinite(values[0, positions])]])
        detail = (
            f"the steps give no finite value for {lost or 'the score'}, as when 0 is logged "
            "with no pseudocount; check the data's scale"
        )
        yield row, Reason("impossible_value", detail)


def _worst(trace: InputTrace, row: int, failed: Mask) -> str:
    positions, sample = np.flatnonzero(failed[row]), trace.inputs[row]
    worst = positions[np.abs(sample[positions]).argmax(axis=0, keepdims=True)]
    return f"{trace.input.name(worst)} is {sample[worst[0]]:.6g}"


# What no measurement can have given. Such a sample is an error, and has no values to show.
ERROR_CHECKS = (unreadable, negative_count)
INPUT_CHECKS = (
    *ERROR_CHECKS,
    failed_lane,
    missing_feature,
    impossible_value,
    low_variety,
    low_depth,
)
