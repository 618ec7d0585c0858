"""What every step is: frozen state, and a function of one sample."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from scorer.core.arrays import Floats, Indices, Mask
from scorer.core.errors import Reason
from scorer.core.store import ArrayStore, Json


class Step(ABC):
    """A step is a frozen dataclass whose fields are its entries in the manifest.

    The defaults suit a step that treats each value on its own.
    """

    kind: ClassVar[str]
    version: ClassVar[int] = 1
    # Why a sample gets no call if this step gives it nothing but NaN.
    failure: ClassVar[Reason | None] = None

    @classmethod
    @abstractmethod
    def read(cls, entry: Json, store: ArrayStore, inputs: int) -> Self:
        """Build the step from its manifest entry, checking that it fits `inputs` values."""

    @abstractmethod
    def apply(self, values: Floats) -> Floats:
        """Map samples x inputs to samples x outputs. No row may affect another, by one bit."""

    def outputs(self, inputs: int) -> int:
        return inputs

    def needs(self, outputs: Indices, inputs: int) -> Indices:
        """The inputs, in rising order, that these rising outputs depend on."""
        return outputs

    def requires(self, outputs: Indices, inputs: int) -> Indices:
        """Those of its needs that it cannot do without."""
        return self.needs(outputs, inputs)

    def only(self, outputs: Indices) -> Self:
        """The step that takes just what `outputs` need, and gives just those."""
        return self

    def carries(self, marked: Mask) -> Mask:
        """The outputs that come straight from marked inputs, and not just by way of a total."""
        return marked


@dataclass(frozen=True)
class WholeSampleStep(Step):
    """A step that looks at the whole sample, but passes on only the values at `keep`."""

    keep: Indices

    def outputs(self, inputs: int) -> int:
        return len(self.keep)

    def needs(self, outputs: Indices, inputs: int) -> Indices:
        return np.arange(inputs)

    def only(self, outputs: Indices) -> Self:
        return replace(self, keep=self.keep[outputs])

    def carries(self, marked: Mask) -> Mask:
        return marked[self.keep]


@dataclass(frozen=True)
class ReferenceStep(WholeSampleStep):
    """A step that looks only at the values that it passes on, and at some `reference` ones."""

    reference: Indices

    def needs(self, outputs: Indices, inputs: int) -> Indices:
        return np.flatnonzero(np.bincount(np.concatenate([self.keep[outputs], self.reference])))

    def only(self, outputs: Indices) -> Self:
        needed = self.needs(outputs, 0)
        keep, reference = map(needed.searchsorted, (self.keep[outputs], self.reference))
        return replace(self, keep=keep, reference=reference)
