"""Steps one after the other."""

from collections.abc import Sequence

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
    return _dependencies(steps, inputs, outputs, required=True)[0]


def _dependencies(
    steps: Sequence[Step], inputs: int, outputs: Indices, *, required: bool = False
) -> list[Indices]:
    """What rising `outputs` of the last step depend on: at the input, and then after each step."""
    sizes = [inputs]
    for step in steps[:-1]:
        sizes.append(step.outputs(sizes[-1]))
    needs = [outputs]
    for step, size in zip(reversed(steps), reversed(sizes), strict=False):
        needs.insert(0, (step.requires if required else step.needs)(needs[0], size))
    return needs


def pruned(
    steps: Sequence[Step], inputs: int, outputs: Indices
) -> tuple[tuple[Step, ...], Indices]:
    """The steps that give only the rising `outputs`, and the inputs that they still take."""
    first, *later = _dependencies(steps, inputs, outputs)
    return tuple(step.only(own) for step, own in zip(steps, later, strict=True)), first
