"""The steps between raw values and the model. A new kind is listed here and in the schema."""

from collections.abc import Sequence
from importlib import import_module

import numpy as np

from scorer.core.arrays import Floats, Indices, Mask
from scorer.core.steps.base import Step

__all__ = ["KINDS", "Step", "apply_steps", "carried", "step_class", "trace_needs"]

# By kind and version, the class in the module that is named after the kind.
KINDS = {
    ("aggregate", 1): "Aggregate",
    ("housekeeping", 1): "Housekeeping",
    ("log", 1): "Log",
    ("mas5", 1): "Mas5",
    ("probe_summary", 1): "ProbeSummary",
    ("quantile", 1): "Quantile",
    ("rebase", 1): "Rebase",
    ("total", 1): "Total",
    ("vsn", 1): "Vsn",
}


def step_class(kind: str, version: int) -> type[Step]:
    name = KINDS[kind, version]
    found: type[Step] = getattr(import_module(f"{__name__}.{kind}"), name)
    return found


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


def trace_needs(steps: Sequence[Step], inputs: int, outputs: Indices) -> list[Indices]:
    """What rising `outputs` of the last step depend on: at the input, and then after each step."""
    sizes = [inputs]
    for step in steps[:-1]:
        sizes.append(step.outputs(sizes[-1]))
    needs = [outputs]
    for step, size in zip(reversed(steps), reversed(sizes), strict=False):
        needs.insert(0, step.needs(needs[0], size))
    return needs
