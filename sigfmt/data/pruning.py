"""Cuts steps down to those of their outputs that are wanted."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TypeVar

import numpy as np

from scorer.parts import (
    Combine,
    GroupStep,
    Indices,
    MedianRatio,
    ProbeSummary,
    ReferenceStep,
    Step,
    WholeSampleStep,
    places_of,
)

AnyStep = TypeVar("AnyStep", bound=Step)


def pruned(
    steps: Sequence[Step], inputs: int, outputs: Indices
) -> tuple[tuple[Step, ...], Indices]:
    """The steps that give only the rising `outputs`, and the inputs that they still take."""
    sizes = accumulate(steps, lambda size, step: step.outputs(size), initial=inputs)
    smaller: list[Step] = []
    for step, size in reversed(list(zip(steps, sizes, strict=False))):
        own, outputs = only(step, size, outputs)
        smaller.insert(0, own)
    return tuple(smaller), outputs


def only(step: AnyStep, inputs: int, outputs: Indices) -> tuple[AnyStep, Indices]:
    """As `pruned`, for one step."""
    taken, own = step.requires(outputs, inputs), dict[str, object]()
    if isinstance(step, WholeSampleStep):
        own["keep"] = step.keep[outputs]
    if isinstance(step, ReferenceStep):
        # It takes its reference even if it can do without.
        taken = np.union1d(step.keep[outputs], step.reference)
        own["keep"], own["reference"] = map(
            taken.searchsorted, (step.keep[outputs], step.reference)
        )
    if isinstance(step, MedianRatio):
        own["typical"] = step.typical[taken]
    if isinstance(step, GroupStep):
        places = places_of(step.sizes, outputs)
        members = step.members[places]
        renumbered = (np.bincount(members) > 0).cumsum() - 1
        own |= {"members": renumbered[members], "sizes": step.sizes[outputs]}
    if isinstance(step, ProbeSummary):
        own["effects"] = step.effects[places]
    if isinstance(step, Combine):
        own |= {"factors": step.factors[places], "constants": step.constants[outputs]}
    return replace(step, **own), taken
