"""What every step is: frozen state, and a function of one sample."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import accumulate
from typing import ClassVar, Self

import numpy as np

from scorer.core.arrays import Floats, Indices, Mask
from scorer.core.errors import Reason
from scorer.core.store import ArrayStore, Json, frozen


@dataclass(frozen=True)
class Step(ABC):
    """Its fields are its entries in the manifest. The defaults treat each value on its own."""

    kind: ClassVar[str]
    version: ClassVar[int] = 1
    # Why a sample gets no call if this step gives it nothing but NaN.
    failure: ClassVar[Reason | None] = None

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int) -> Self:
        """From its entry, and checked to fit `inputs` values. `Indices` lie among those."""
        own: Json = {}
        for field in fields(cls):
            own[field.name] = value = frozen(entry[field.name])
            if field.type is Indices and field.name != "sizes":
                own[field.name] = store.positions(value, inputs)
            elif field.type is Indices:
                own[field.name] = store.sizes(value, len(own["members"]))
            elif field.type is Floats:
                own[field.name] = store.floats(value, None)
        (step := cls(**own)).require_fit(inputs)
        return step

    def require_fit(self, inputs: int) -> None:  # noqa: B027
        """State the rules that its arrays must keep, such as their lengths."""

    @abstractmethod
    def apply(self, values: Floats) -> Floats:
        """Map samples x inputs to samples x outputs. No row may affect another, by one bit."""

    def outputs(self, inputs: int) -> int:
        return inputs

    def requires(self, outputs: Indices, inputs: int) -> Indices:
        """The inputs, in rising order, without which these rising outputs have no value."""
        return outputs

    def carries(self, marked: Mask) -> Mask:
        """The outputs that come straight from marked inputs, and not just by way of a total."""
        return marked


@dataclass(frozen=True)
class WholeSampleStep(Step):
    """A step that looks at the whole sample, but passes on only the values at `keep`."""

    keep: Indices

    def outputs(self, inputs: int) -> int:
        return len(self.keep)

    def requires(self, outputs: Indices, inputs: int) -> Indices:
        return np.arange(inputs)

    def carries(self, marked: Mask) -> Mask:
        return marked[self.keep]


@dataclass(frozen=True)
class ReferenceStep(WholeSampleStep):
    """A step that looks only at the values that it passes on, and at some `reference` ones."""

    reference: Indices

    def requires(self, outputs: Indices, inputs: int) -> Indices:
        return np.flatnonzero(np.bincount(np.concatenate([self.keep[outputs], self.reference])))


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
