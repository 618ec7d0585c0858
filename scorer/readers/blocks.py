"""Cuts samples into blocks, so that memory does not grow with their number."""

from collections.abc import Iterator
from dataclasses import replace

from scorer.core.samples import MAX_CELLS, Samples
from scorer.runtime.progress import report_progress

BLOCK_VALUES = 2**18  # about as many as stay in the processor's cache


def blocks_of(samples: Samples, inputs: int) -> Iterator[Samples]:
    """For a signature with that many `inputs`. Even an empty table gives one, to be checked."""
    width = max(inputs, len(samples.features) or MAX_CELLS)
    count, size = len(samples.names), max(1, BLOCK_VALUES // width)
    if count <= size:
        yield samples
        return
    for start in range(0, count, size):
        yield part_of(samples, start, stop := min(start + size, count))
        report_progress("Samples", stop, count)


def part_of(samples: Samples, start: int, stop: int) -> Samples:
    faults = samples.faults
    return replace(
        samples,
        names=samples.names[start:stop],
        matrix=samples.matrix[start:stop],
        faults={at - start: faults[at] for at in range(start, stop) if at in faults},
        lanes=samples.lanes[start:stop],
        roles=samples.roles[start:stop],
    )
