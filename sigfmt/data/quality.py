"""Sets the limits of the checks on raw input, and holds the training data to them."""

import logging
from dataclasses import replace
from itertools import chain

import numpy as np

from scorer.parts import (
    INPUT_CHECKS,
    LINEAR,
    Floats,
    Indices,
    Input,
    InputError,
    InputLimits,
    InputTrace,
    LaneLimits,
    Mask,
    Message,
    Reason,
    Samples,
    Scale,
    depth,
    variety,
)
from sigfmt.data.dataset import Dataset
from sigfmt.data.limits import stored, value_range
from sigfmt.data.matrix import SampleMatrix
from sigfmt.stats.robust import OUTLIER_LIMIT, robust_sd

log = logging.getLogger(__name__)

# No instrument spans more: mass spectrometry, the widest, reaches about 2^45.
LARGEST_LOG2 = 64.0
# The usual limits for nCounter's MAX and FLEX instruments.
LANE_LIMITS = LaneLimits(
    min_imaging=0.75, min_binding_density=0.1, max_binding_density=2.25, min_linearity=0.95
)
# As fractions of the training median. Chosen, not measured: only a failed assay lies so low.
MIN_DEPTH = 1 / 20
MIN_VARIETY = 1 / 5


def widest_limits(scale: Scale, *, signed: bool) -> InputLimits:
    """Those that hold on a scale, whatever the cohort."""
    highest = 1e100 if scale.absolute else abs(float(scale.from_log2(np.array(LARGEST_LOG2))))
    return InputLimits(-highest if scale.additive or signed else 0.0, highest, 0, None, LANE_LIMITS)


def within_range(limits: InputLimits, dataset: Dataset) -> InputLimits:
    """Values that enter as they are must have a range, since nothing else bounds them."""
    ends = value_range(dataset.limits)
    if ends is None and dataset.input.scale.absolute:
        values = np.array([0, 1]) if dataset.made_up else dataset.raw.values()
        low, high = float(values.min()), float(values.max())
        # As much room again on either side, and too few digits to be one patient's value.
        wide = (float(f"{end:.2g}") for end in (2 * low - high, 2 * high - low))
        lowest, highest = min(next(wide), np.floor(low)), max(next(wide), np.ceil(high))
        ends = (
            (0, 1) if 0 <= low <= high <= 1 else (max(lowest, 0) if low >= 0 else lowest, highest)
        )
        log.info(
            'Taking the range of the values as "%g <= value <= %g". A limit can say otherwise.',
            *ends,
        )
    return replace(limits, lowest=float(ends[0]), highest=float(ends[1])) if ends else limits


def fit_limits(raw: SampleMatrix, scale: Scale, required: Indices, *, signed: bool) -> InputLimits:
    """Limits far below the typical training sample, and lower still in a cohort that varies."""
    min_depth = None
    if scale.counts:
        depths = np.concatenate(list(raw.blocks(lambda block: depth(block, required))))
        min_depth = lower_limit(np.maximum(depths, 1), MIN_DEPTH)
    min_variety = lower_limit(np.concatenate(list(raw.blocks(variety))), MIN_VARIETY)
    return replace(
        widest_limits(scale, signed=signed), min_variety=min_variety, min_depth=min_depth
    )


def refusals(
    raw: SampleMatrix, input_: Input, limits: InputLimits, required: Indices
) -> dict[int, Reason]:
    """What the scorer's checks on raw values say of each sample that fails one."""

    def check(block: Floats) -> list[Reason | None]:
        samples = Samples([""] * len(block), input_.features, block)
        reasons = InputTrace(input_, limits, required, samples, block).check(INPUT_CHECKS)
        return list(map(reasons.get, range(len(block))))

    return {at: one for at, one in enumerate(chain.from_iterable(raw.blocks(check))) if one}


def failed_assays(dataset: Dataset) -> dict[int, str]:
    """The samples that the cohort's own limits refuse, and why.

    They would bias what is fitted, and widen the fingerprint until anything passed.
    """
    raw, input_, everything = dataset.raw, dataset.input, np.arange(len(dataset.input))
    failed = refusals(
        raw, input_, fit_limits(raw, input_.scale, everything, signed=True), everything
    )
    reasons = {at: f"a failed assay ({reason.code})" for at, reason in failed.items()}
    for limit in stored(dataset.limits, input_.features):
        if limit.inputs is not None and limit.of == "mean":
            means, (low, high) = limit.means(raw.values(), input_.scale), limit.range
            outside = np.flatnonzero(~((low <= means) & (means <= high))).tolist()
            reasons |= dict.fromkeys(
                outside, f"the mean of {input_.name(limit.inputs)} is outside its limit"
            )
    return reasons


def unamplified(censored: Mask) -> dict[int, str]:
    """The samples that lack half of the targets which most have."""
    usual = censored[:, censored.mean(axis=0) < 0.5]
    failed = np.flatnonzero(2 * usual.sum(axis=1) > usual.shape[1]).tolist()
    return dict.fromkeys(failed, "a failed assay (not_detected)")


def require_usable(dataset: Dataset) -> None:
    """Refuse training samples that no signature on this scale could call."""
    raw, scale = dataset.raw, dataset.input.scale
    limits = widest_limits(scale, signed=dataset.protocol.takes_negatives)
    limits = within_range(limits, dataset) if value_range(dataset.limits) else limits
    failed = refusals(raw, dataset.input, limits, np.arange(len(dataset.input)))
    for at, reason in failed.items():
        others = f" ({len(failed) - 1} more samples fail too)" if len(failed) > 1 else ""
        raise InputError(reason.code, f"sample {raw.names[at]}: {reason.detail}{others}")
    if scale.counts and all(raw.each(_looks_logged)):
        detail = Message("these counts are all small, and not whole; check {scale}")
        raise InputError("impossible_value", detail)
    if scale == LINEAR and all(raw.each(_is_narrow)):
        detail = Message(
            "these values are small and close together, like logarithms; check {scale}, or if "
            "they are linear, multiply them by 1000"
        )
        raise InputError("impossible_value", detail)


def _is_narrow(sample: Floats) -> bool:
    """Amounts span orders of magnitude. Ratios lie about 1, and logs of amounts about 5 to 12."""
    return bool(2 < sample.max() < 30 and np.median(sample) > max(2, sample.max() / 5))


def _looks_logged(sample: Floats) -> bool:
    return bool(sample.max() < 30 and (sample % 1).any())


def lower_limit(amounts: Floats, fraction_of_median: float) -> float:
    logs = np.log(np.maximum(amounts, 1e-9))
    drop = min(np.log(fraction_of_median), -OUTLIER_LIMIT * float(robust_sd(logs)))
    # Two digits, since a median can be one patient's own figure.
    return float(f"{np.exp(np.median(logs) + drop):.2g}")
