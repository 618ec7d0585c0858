import logging
from collections.abc import Sequence

import numpy as np

from scorer.parts import Housekeeping, InputError, Message, UsageError, some
from scorer.readers import match
from sigfmt.data.matrix import SampleMatrix

log = logging.getLogger(__name__)


def fit_housekeeping(matrix: SampleMatrix, genes: Sequence[str]) -> SampleMatrix:
    if not genes:
        raise UsageError(
            "no_housekeeping", Message("the data marks no housekeeping gene; give {housekeeping}")
        )
    found = match(genes, matrix.features)
    if absent := [gene for gene, places in zip(genes, found, strict=True) if not places]:
        raise InputError(
            "no_housekeeping",
            Message("the data lacks {genes}; check {housekeeping}", genes=some(absent)),
        )
    reference = np.array(sorted(places[0] for places in found))
    values = matrix.values(reference)
    detected = np.all(values > 0, axis=0)
    if not detected.any():
        raise InputError(
            "no_housekeeping", "every housekeeping gene is 0 in some sample; use total"
        )
    if not detected.all():
        names = [matrix.features[at] for at in reference[~detected]]
        log.info("Not used for housekeeping, since they are 0 in some sample: %s.", some(names))
    target = float(np.exp(np.log(values[:, detected]).mean(axis=1)).mean())
    return matrix.then(Housekeeping(np.arange(matrix.width), reference[detected], target))
