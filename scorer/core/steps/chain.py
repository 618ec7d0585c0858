"""Steps one after the other."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from scorer.core.arrays import Floats, Indices, Mask
from scorer.core.steps.base import Step


def apply_steps(steps: Sequence[Step], values: Floats) -> Floats:
    for step in steps:
        # Bad values become NaN or infinity, which the checks then name.
        with np.errstate(all="ignore"):
            # NumPy sums a row in another order if its values are not side by side.
            values = step.apply(np.ascontiguousarray(values))
    return values


def carried(steps: Sequence[Step], marked: Mask) -> Mask:
    """The last step's outputs that come straight from the marked inputs."""
    for step in steps:
        marked = step.carries(marked)
    return marked


def required_inputs(steps: Sequence[Step], inputs: int, outputs: Indices) -> Indices:
    """Those without which the rising `outputs` of the last step have no value."""
    sizes = accumulate(steps, lambda size, step: step.outputs(size), initial=inputs)
    for step, size in reversed(list(zip(steps, sizes, strict=False))):
        outputs = step.requires(outputs, size)
    return outputs
