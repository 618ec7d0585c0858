"""Sets the limits of the checks on raw input, and holds the training data to them."""

import numpy as np

from scorer.arrays import Floats, Indices
from scorer.checks import Checks, depth, negative_counts, variety
from scorer.errors import InputError
from scorer.inputs import TableInput
from scorer.scales import LOG2_PER_UNIT
from sigfmt.cohort import Cohort

# No instrument spans more: mass spectrometry, the widest, reaches about 2^45.
LARGEST_LOG2 = 64.0


def possible_range(scale: str) -> tuple[float, float]:
    if scale in LOG2_PER_UNIT:
        return -LARGEST_LOG2 / LOG2_PER_UNIT[scale], LARGEST_LOG2 / LOG2_PER_UNIT[scale]
    return 0.0, 2.0**LARGEST_LOG2


def require_usable(cohort: Cohort) -> None:
    """Refuse training samples that no signature on this scale could call."""
    checks = Checks(*possible_range(cohort.input.scale), min_variety=0, min_depth=None)
    faults = checks.doubts(cohort.values, cohort.input, np.arange(0))
    faults |= negative_counts(cohort.values, cohort.input)
    for row, (code, detail) in sorted(faults.items()):
        others = f" ({len(faults) - 1} more samples fail too)" if len(faults) > 1 else ""
        raise InputError(code, f"sample {cohort.names[row]}: {detail}{others}")


def fit_checks(values: Floats, source: TableInput, required: Indices) -> Checks:
    """Limits far below the typical training sample, and lower still in a cohort that varies."""
    min_depth = None
    if source.scale == "counts":
        min_depth = _lower_limit(np.maximum(depth(values, required), 1), 1 / 20)
    return Checks(*possible_range(source.scale), _lower_limit(variety(values), 1 / 2), min_depth)


def _lower_limit(amounts: Floats, share_of_median: float) -> float:
    logs = np.log(np.maximum(amounts, 1e-9))
    middle = np.median(logs)
    spread = 1.4826 * np.median(np.abs(logs - middle))
    # Two digits, since a median can be one patient's own figure.
    return float(f"{np.exp(middle + min(np.log(share_of_median), -3.5 * spread)):.2g}")
