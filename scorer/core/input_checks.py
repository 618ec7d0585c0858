"""Checks on a sample's raw values and covariates: could a sound assay have given them?"""

import numpy as np

from scorer.core.arrays import Mask, rows_with
from scorer.core.covariates import joint_effect
from scorer.core.errors import ERROR, Reason, some
from scorer.core.limits import Figure, depth, variety
from scorer.core.steps.base import apply_steps
from scorer.core.trace import Failures, InputTrace, Trace

FEW_VALUES = 10  # the spec's: fewer plain values, such as a grade and a size, may well be equal
DEEPER = "check that these are raw counts, or repeat the assay"


def unreadable(trace: InputTrace) -> Failures:
    return trace.samples.faults.items()


def negative_count(trace: InputTrace) -> Failures:
    if trace.input.scale.counts:
        for row in rows_with(negative := trace.inputs < 0):
            detail = f"{_worst(trace, row, negative)}, but a count is at least 0; give raw counts"
            yield row, Reason("negative_count", detail, ERROR)


def failed_lane(trace: InputTrace) -> Failures:
    limits = trace.limits.lane
    for row, lane in enumerate(trace.samples.lanes):
        for code, figure in limits.figures(lane).items():
            yield from trace.hold(code, row, figure, "run the sample again")
        if lane.codeset and limits.codesets and lane.codeset not in limits.codesets:
            detail = f"the CodeSet is {lane.codeset}, not {some(limits.codesets)}; calibrate for it"
            yield row, Reason("lane_codeset", detail)


def discordant_wells(trace: InputTrace) -> Failures:
    if trace.wells is not None:
        for row in rows_with(failed := trace.wells.discordant[:, trace.required]):
            names = trace.input.name(trace.required[failed[row]])
            yield row, Reason("discordant_wells", f"the wells of {names} disagree; repeat them")


def missing_feature(trace: InputTrace) -> Failures:
    for row in rows_with(missing := np.isnan(trace.inputs.take(trace.required, axis=1))):
        absent = trace.required[missing[row]]
        count = f"{len(absent)} of the {len(trace.required)} needed features"
        yield row, Reason("missing_feature", f"no value for {count}: {trace.input.name(absent)}")


def impossible_value(trace: InputTrace) -> Failures:
    lowest, highest = trace.limits.lowest, trace.limits.highest
    for row in rows_with(outside := (trace.inputs < lowest) | (trace.inputs > highest)):
        cause = f"{_worst(trace, row, outside)}, outside {lowest:.3g} to {highest:.3g}"
        detail = f"{cause} for the {trace.input.scale} scale; check the data's scale"
        yield row, Reason("impossible_value", detail)


def low_variety(trace: InputTrace) -> Failures:
    if trace.input.scale.absolute and len(trace.input) < FEW_VALUES:
        return
    for row, fraction in enumerate(variety(trace.inputs).tolist()):
        if fraction == 0:
            yield row, Reason("constant_sample", "all values are equal; repeat the assay")
        if limit := trace.limits.min_variety:
            figure = Figure("variety of the values", fraction, limit)
            yield from trace.hold("nearly_empty", row, figure, "repeat the assay")


def low_depth(trace: InputTrace) -> Failures:
    if (limit := trace.limits.min_depth) is not None:
        for row, total in enumerate(depth(trace.inputs, trace.required).tolist()):
            yield from trace.hold("low_depth", row, Figure("sum of counts", total, limit), DEEPER)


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
        cause = f"the steps give no finite value for {lost or 'the score'}"
        detail = f"{cause}, as when 0 or less is logged; check the data's scale"
        yield row, Reason("impossible_value", detail)


def outside_limit(trace: Trace) -> Failures:
    for limit in trace.limits.declared:
        columns = zip(trace.pipeline.model.score_names, trace.scores.T, strict=True)
        figures = {name: own for name, own in columns if limit.of in ("score", name)}
        remedy = "it is not reportable"
        if limit.of == "mean" and limit.inputs is not None:
            means, remedy = limit.means(trace.inputs, trace.input.scale), "repeat the assay"
            figures = {f"mean of {trace.input.name(limit.inputs)}": means}
        for name, values in figures.items():
            for row, value in enumerate(values.tolist()):
                figure = Figure(name, value, *limit.range)
                yield from trace.hold("outside_limit", row, figure, remedy)


def _worst(trace: InputTrace, row: int, failed: Mask) -> str:
    positions, sample = np.flatnonzero(failed[row]), trace.inputs[row]
    worst = positions[np.abs(sample[positions]).argmax(axis=0, keepdims=True)]
    return f"{trace.input.name(worst)} is {sample[worst[0]]:.6g}"


# What no measurement can have given. Such a sample is an error, and has no values to show.
ERROR_CHECKS = (unreadable, negative_count)
ASSAY_CHECKS = (*ERROR_CHECKS, failed_lane, discordant_wells)
INPUT_CHECKS = (*ASSAY_CHECKS, missing_feature, impossible_value, low_variety, low_depth)
