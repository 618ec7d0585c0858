"""The steps between raw values and the model. A new kind is listed here and in the schema."""

from collections.abc import Sequence

import numpy as np

from scorer.arrays import Floats, Indices
from scorer.steps.aggregate import Aggregate
from scorer.steps.base import Step
from scorer.steps.housekeeping import Housekeeping
from scorer.steps.log import Log
from scorer.steps.mas5 import Mas5
from scorer.steps.probe_summary import ProbeSummary
from scorer.steps.quantile import Quantile
from scorer.steps.rebase import Rebase
from scorer.steps.total import Total
from scorer.steps.vsn import Vsn

__all__ = ["KINDS", "Step", "apply_steps", "trace_needs"]

_STEPS: tuple[type[Step], ...] = (
    Aggregate,
    Housekeeping,
    Log,
    Mas5,
    ProbeSummary,
    Quantile,
    Rebase,
    Total,
    Vsn,
)
KINDS = {(step.kind, step.version): step for step in _STEPS}


def apply_steps(steps: Sequence[Step], values: Floats) -> Floats:
    # Bad values become NaN or infinity, which the checks then name.
    with np.errstate(all="ignore"):
        for step in steps:
            # NumPy sums a row in another order if its values are not side by side.
            values = step.apply(np.ascontiguousarray(values))
    return values


def trace_needs(steps: Sequence[Step], inputs: int, outputs: Indices) -> list[Indices]:
    """What rising `outputs` of the last step depend on: at the input, and then after each step."""
    sizes = [inputs]
    for step in steps[:-1]:
        sizes.append(step.outputs(sizes[-1]))
    needs = [outputs]
    for step, size in zip(reversed(steps), reversed(sizes), strict=False):
        needs.insert(0, step.needs(needs[0], size))
    return needs
