"""Sets the limits of the checks on raw input, and holds the training data to them."""

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.errors import InputError
from scorer.core.input_checks import Checks, LaneLimits, depth, negative_counts, variety
from scorer.core.inputs import Input
from scorer.core.samples import Reason
from scorer.core.scales import LOG2_PER_UNIT
from sigfmt.data.matrix import Stage

# No instrument spans more: mass spectrometry, the widest, reaches about 2^45.
LARGEST_LOG2 = 64.0
# The usual limits for nCounter's MAX and FLEX instruments.
LANE_LIMITS = LaneLimits(
    min_imaging=0.75, min_binding_density=0.1, max_binding_density=2.25, min_linearity=0.95
)


def possible_range(scale: str, *, signed: bool) -> tuple[float, float]:
    if scale in LOG2_PER_UNIT:
        return -LARGEST_LOG2 / LOG2_PER_UNIT[scale], LARGEST_LOG2 / LOG2_PER_UNIT[scale]
    return -(2.0**LARGEST_LOG2) if signed else 0.0, 2.0**LARGEST_LOG2


def require_usable(raw: Stage, source: Input, *, signed: bool) -> None:
    """Refuse training samples that no signature on this scale could call."""
    checks = Checks(*possible_range(source.scale, signed=signed), 0, None, LANE_LIMITS)
    everything = np.arange(len(source))

    def fault(sample: Floats) -> Reason | None:
        row = sample[None, :]
        return (checks.doubts(row, source, everything) | negative_counts(row, source)).get(0)

    faults = [(name, one) for name, one in zip(raw.names, raw.each(fault), strict=True) if one]
    for name, (code, detail) in faults:
        others = f" ({len(faults) - 1} more samples fail too)" if len(faults) > 1 else ""
        raise InputError(code, f"sample {name}: {detail}{others}")
    if source.scale == "counts" and all(raw.each(_looks_logged)):
        raise InputError(
            "impossible_value", "these counts are all small, and not whole; check --scale"
        )
    if source.scale == "linear" and all(raw.each(_is_narrow)):
        raise InputError(
            "impossible_value",
            "these values are small and close together, like logarithms; check --scale, or if "
            "they are linear, multiply them by 1000",
        )


def _is_narrow(sample: Floats) -> bool:
    """Amounts span orders of magnitude. Ratios lie about 1, and logs of amounts about 5 to 12."""
    return bool(2 < sample.max() < 30 and np.median(sample) > max(2, sample.max() / 5))


def _looks_logged(sample: Floats) -> bool:
    return bool(sample.max() < 30 and (sample % 1).any())


def fit_checks(raw: Stage, scale: str, required: Indices, *, signed: bool) -> Checks:
    """Limits far below the typical training sample, and lower still in a cohort that varies."""
    min_depth = None
    if scale == "counts":
        depths = np.concatenate(list(raw.each(lambda sample: depth(sample[None, :], required))))
        min_depth = _lower_limit(np.maximum(depths, 1), 1 / 20)
    min_variety = _lower_limit(
        np.concatenate(list(raw.each(lambda row: variety(row[None, :])))), 1 / 5
    )
    return Checks(*possible_range(scale, signed=signed), min_variety, min_depth, LANE_LIMITS)


def failed_assays(raw: Stage, source: Input) -> dict[int, str]:
    """The samples that the cohort's own limits refuse, and why.

    They would pull what is fitted, and widen the fingerprint until anything passed.
    """
    everything = np.arange(len(source))
    checks = fit_checks(raw, source.scale, everything, signed=True)
    doubts = raw.each(lambda sample: checks.doubts(sample[None, :], source, everything))
    return {at: f"a failed assay ({doubt[0].code})" for at, doubt in enumerate(doubts) if doubt}


def _lower_limit(amounts: Floats, share_of_median: float) -> float:
    logs = np.log(np.maximum(amounts, 1e-9))
    middle = np.median(logs)
    spread = 1.4826 * np.median(np.abs(logs - middle))
    # Two digits, since a median can be one patient's own figure.
    return float(f"{np.exp(middle + min(np.log(share_of_median), -3.5 * spread)):.2g}")
