from dataclasses import replace

import numpy as np

from scorer.parts import MedianRatio
from sigfmt.data.matrix import SampleMatrix
from sigfmt.data.quality import MIN_DEPTH, lower_limit
from sigfmt.stats.robust import evenly_spaced
from sigfmt.stats.target import MIN_GROUP_SIZE

# Chosen: so many genes give a steady median even if another annotation lacks half of them.
REFERENCE_GENES = 300
MAX_SAMPLES = 100


def fit_median_ratio(matrix: SampleMatrix) -> SampleMatrix:
    """The reference genes are the steadiest of those that the most samples have counts of."""
    counts = matrix.subset(evenly_spaced(np.arange(len(matrix)), MAX_SAMPLES).tolist()).values()
    totals, seen = counts.sum(axis=1, keepdims=True), (counts > 0).sum(axis=0)
    # At the mean total, values stay near their raw size, where a pseudocount of 1 makes sense.
    logs = np.log(counts * totals.mean() / totals, where=counts > 0, out=np.zeros_like(counts))
    means = logs.sum(axis=0) / np.maximum(seen, 1)
    variances = (logs**2).sum(axis=0) / np.maximum(seen, 1) - means**2
    # A mean of fewer samples would give them away. Poisson's variance keeps low counts out.
    typical = np.where(seen >= min(MIN_GROUP_SIZE, len(counts)), np.exp(means), 0)
    ranked = np.lexsort((variances.round(9) + np.exp(-means), -seen))
    reference = np.sort(ranked[: max(min(REFERENCE_GENES, np.count_nonzero(typical)), 1)])
    step = MedianRatio(np.arange(matrix.width), reference, typical, 0)
    with np.errstate(all="ignore"):
        depths = np.nan_to_num(step.depths(counts))
    return matrix.then(replace(step, min_depth=lower_limit(depths, MIN_DEPTH)))
