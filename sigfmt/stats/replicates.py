"""Finds the samples that are one patient measured again, from their values alone."""

from collections.abc import Iterable, Sequence

import numpy as np

from scorer.core import Floats, Indices
from sigfmt.stats.target import MIN_GROUP_SIZE

# Replicates are far nearer to each other than to anyone else. These limits were chosen on the
# public cohorts; a false find costs little, since no sample is left out for it.
FEATURES = 500  # the most variable, where patients differ by far more than runs do
MIN_FEATURES = 5
GAP = 0.5  # the largest ratio of the distance within a set to that of the next sample
COPY_GAP = 0.02  # for a set so large that it could be a class
MAX_COPIES = 20
FULL_COHORT = 20  # among fewer samples, two of a kind stand out by chance, so the gap is narrower
CHANCE = 1e-3  # of a gap among few features, where neighbours are often close by luck
BLOCK = 500


def replicate_sets(values: Floats) -> Indices:
    """For each of samples x features, the first sample of its set."""
    count = len(values)
    if values.shape[1] < MIN_FEATURES or count < 3:
        return np.arange(count)
    neighbours, distances = _nearest(_standardised(values), min(MAX_COPIES, count - 1))
    # In d dimensions a ratio below t has the chance t ** (d / 2). Features count half, as they
    # correlate.
    gap = min(GAP, GAP * count / FULL_COHORT, CHANCE ** (4 / (values.shape[1] - 2)))
    sizes = np.arange(2, distances.shape[1] + 1)
    small = sizes <= min(MIN_GROUP_SIZE - 1, count / MIN_GROUP_SIZE)
    apart = distances[:, :-1] < np.where(small, gap, COPY_GAP) * distances[:, 1:]
    near = {
        (sample, other)
        for sample, last in np.argwhere(apart).tolist()
        for other in neighbours[sample, : last + 1].tolist()
    }
    return _linked(count, (pair for pair in near if pair[::-1] in near))


def merged(first: Indices, names: Sequence[object] | None) -> Indices:
    """As `first`, with the samples that share a name in one set too."""
    seen: dict[object, int] = {}
    namesakes = [(at, seen.setdefault(name, at)) for at, name in enumerate(names or ())]
    return _linked(len(first), [*enumerate(first.tolist()), *namesakes])


def _standardised(values: Floats) -> Floats:
    """Rows of length 1, whose products are correlations."""
    few = values[:: -(-len(values) // 100)]
    spreads = (few - few.mean(axis=1, keepdims=True)).std(axis=0)
    chosen = values[:, np.sort(np.argsort(-spreads)[:FEATURES])]
    chosen = chosen - chosen.mean(axis=1, keepdims=True)
    chosen = (chosen - chosen.mean(axis=0)) / np.maximum(chosen.std(axis=0), 1e-9)
    rows: Floats = chosen / np.maximum(np.linalg.norm(chosen, axis=1, keepdims=True), 1e-9)
    return rows


def _nearest(rows: Floats, count: int) -> tuple[Indices, Floats]:
    """Each row's nearest others, in order, and one minus its correlation with those."""
    single, neighbours, distances = rows.astype(np.float32), [], []
    for start in range(0, len(rows), BLOCK):
        block = 1 - single[start : start + BLOCK] @ single.T
        block[np.arange(len(block)), start + np.arange(len(block))] = np.inf
        places = block.argpartition(count - 1, axis=1)[:, :count]
        own = np.take_along_axis(block, places, axis=1)
        neighbours.append(np.take_along_axis(places, own.argsort(axis=1), axis=1))
        distances.append(np.sort(own, axis=1))
    return np.vstack(neighbours), np.maximum(np.vstack(distances), 1e-5).astype(float)


def _linked(count: int, pairs: Iterable[tuple[int, int]]) -> Indices:
    firsts = list(range(count))

    def first(sample: int) -> int:
        while firsts[sample] != sample:
            sample = firsts[sample]
        return sample

    for pair in pairs:
        low, high = sorted(map(first, pair))
        firsts[high] = low
    return np.array(list(map(first, range(count))))
