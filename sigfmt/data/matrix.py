"""The training samples part of the way through the steps, computed only as they are asked for.

Five hundred arrays do not fit in memory twice, so fitters take them one at a time, or take a
block of features from all of them. Either way the scorer's own steps do the work.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from scorer.parts import Floats, Indices, Step, apply_steps
from scorer.readers import BLOCK_VALUES
from scorer.runtime import in_parallel
from sigfmt.data.pruning import pruned

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class RawSample:
    """A sample's input values, in half the memory where that loses nothing."""

    stored: NDArray[np.floating]
    divisor: int = 1

    @classmethod
    def packed(cls, values: Floats) -> Self:
        # Binary CEL files hold single precision, and text ones hold tenths.
        for divisor in (1, 10):
            with np.errstate(over="ignore"):
                sample = cls((values * divisor).astype(np.float32), divisor)
            if np.array_equal(sample.take(slice(None)), values):
                return sample
        return cls(values)

    def take(self, positions: Indices | slice) -> Floats:
        values = self.stored[positions].astype(np.float64)
        return values if self.divisor == 1 else values / self.divisor


@dataclass(frozen=True)
class SampleMatrix:
    names: Sequence[str]  # of the samples
    features: tuple[str, ...]  # of the values so far; none while they are cells
    source: Sequence[RawSample]
    done: tuple[Step, ...] = ()  # the steps that made `source`
    pending: tuple[Step, ...] = ()
    whole: Floats | None = None  # the one array that `source` is the rows of, if there is one

    @classmethod
    def of(cls, names: Sequence[str], features: tuple[str, ...], values: Floats) -> Self:
        """It shares `values`, so that a large table that needs no step is held only once."""
        values.flags.writeable = False
        return cls(names, features, list(map(RawSample, values)), whole=values)

    def __len__(self) -> int:
        return len(self.source)

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.done + self.pending

    @property
    def width(self) -> int:
        width = len(self.source[0].stored)
        for step in self.pending:
            width = step.outputs(width)
        return width

    def then(self, step: Step, features: tuple[str, ...] | None = None) -> Self:
        return replace(self, features=features or self.features, pending=(*self.pending, step))

    def settled(self, values: Floats) -> Self:
        """The same matrix, given its values, so that they are not computed again."""
        return replace(self.of(self.names, self.features, values), done=self.steps)

    def subset(self, samples: Sequence[int]) -> Self:
        if list(samples) == list(range(len(self))):
            return self
        names, source = [self.names[at] for at in samples], [self.source[at] for at in samples]
        return replace(self, names=names, source=source, whole=None)

    def blocks(
        self, work: Callable[[Floats], Outcome], outputs: Indices | None = None
    ) -> Iterator[Outcome]:
        """What `work` makes of a few samples at a time: of all values, or the rising `outputs`."""
        inputs = len(self.source[0].stored)
        steps, needed = (
            (self.pending, slice(None))
            if outputs is None
            else pruned(self.pending, inputs, outputs)
        )

        def of_block(start: int) -> Outcome:
            block = np.array([sample.take(needed) for sample in self.source[start : start + size]])
            return work(apply_steps(steps, block))

        size = max(1, BLOCK_VALUES // inputs)
        return in_parallel(of_block, range(0, len(self), size), "Normalising")

    def each(self, work: Callable[[Floats], Outcome]) -> Iterator[Outcome]:
        """What `work` makes of each sample's values."""
        return chain.from_iterable(self.blocks(lambda block: list(map(work, block))))

    def values(self, outputs: Indices | None = None) -> Floats:
        """Samples x outputs."""
        if outputs is None and self.whole is not None and not self.pending:
            return self.whole
        values, done = np.empty((len(self), self.width if outputs is None else len(outputs))), 0
        for block in self.blocks(lambda block: block, outputs):
            values[done : (done := done + len(block))] = block
        return values
