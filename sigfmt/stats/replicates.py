"""Finds the samples that are one patient measured again, from their values alone."""

from collections.abc import Iterable, Sequence

import numpy as np

from scorer.parts import Floats, Indices
from sigfmt.stats.correlation import unit_rows
from sigfmt.stats.target import MIN_GROUP_SIZE

# Replicates are far nearer to each other than to anyone else. These limits were chosen on the
# public cohorts; a false find costs little, since no sample is left out for it.
FEATURES = 500  # the most variable, where patients differ by far more than runs do
MIN_FEATURES = 5
GAP = 0.5  # the largest ratio of the distance within a set to that of the next sample
COPY_GAP = 0.02  # for a set so large that it could be a class
MAX_COPIES = 20
# Where so many samples are noisy repeats, there will be noisier ones, which then count too.
REPEATED, LOOSE_GAP = 0.15, 0.9
MIN_LARGE_SETS = 8
MAX_RERUN = 400  # samples; in a larger cohort, the search for a second run would take long
FULL_COHORT = 20  # among fewer samples, two of a kind stand out by chance, so the gap is narrower
CHANCE = 1e-3  # of a gap among few features, where neighbours are often close by luck
BLOCK = 500


def replicate_sets(values: Floats) -> Indices:
    """For each of samples x features, the first sample of its set."""
    count = len(values)
    if values.shape[1] < MIN_FEATURES or count < 3:
        return np.arange(count)
    # In d dimensions a ratio below t has the chance t ** (d / 2). Features count half, as they
    # correlate.
    gap = min(GAP, GAP * count / FULL_COHORT, CHANCE ** (4 / (values.shape[1] - 2)))
    views = [rows := _standardised(values)]
    if FULL_COHORT <= count <= MAX_RERUN and values.shape[1] >= FULL_COHORT:
        # A second run of the cohort differs from the first by one large pattern, which hides it.
        first = np.linalg.eigh(rows @ rows.T)[1][:, -1:]
        views.append(unit_rows(rows - first @ (first.T @ rows)))
    pairs = {pair for view in views for pair in _pairs(view, gap)}
    noisy = pairs and pairs.difference(_pairs(rows, gap / 4))
    if gap == GAP and len({sample for sample, _ in noisy}) >= max(REPEATED * count, 6):
        pairs.update(_pairs(views[-1], gap, LOOSE_GAP))
    return _linked(count, pairs)


def _pairs(rows: Floats, gap: float, for_two: float = 0) -> list[tuple[int, int]]:
    neighbours, distances = _nearest(rows, min(MAX_COPIES, len(rows) - 1))
    sizes, ratios = np.arange(2, distances.shape[1] + 1), distances[:, :-1] / distances[:, 1:]
    possible = sizes <= len(rows) / MIN_GROUP_SIZE
    # A few large, tight sets may be classes. Many are patients.
    many = (ratios < gap).sum(axis=0) >= MIN_LARGE_SETS * sizes
    apart = ratios < np.where(possible & ((sizes < MIN_GROUP_SIZE) | many), gap, COPY_GAP)
    apart[:, 0] |= ratios[:, 0] < for_two
    near = {
        (sample, other)
        for sample, last in np.argwhere(apart).tolist()
        for other in neighbours[sample, : last + 1].tolist()
    }
    return [pair for pair in near if pair[::-1] in near]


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
