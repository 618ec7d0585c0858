import logging
from collections.abc import Sequence

import numpy as np

from scorer.core.errors import InputError, UsageError, some
from scorer.core.identifiers import match
from scorer.core.steps.housekeeping import Housekeeping
from sigfmt.data.matrix import Stage

log = logging.getLogger(__name__)


def fit_housekeeping(stage: Stage, genes: Sequence[str]) -> Stage:
    if not genes:
        raise UsageError(
            "no_housekeeping", "the data marks no housekeeping gene; use --housekeeping"
        )
    found = match(genes, stage.features)
    if absent := [gene for gene, places in zip(genes, found, strict=True) if not places]:
        raise InputError("no_housekeeping", f"the data lacks {some(absent)}; check --housekeeping")
    reference = np.array(sorted(places[0] for places in found))
    values = stage.matrix(reference)
    detected = np.all(values > 0, axis=0)
    if not detected.any():
        raise InputError(
            "no_housekeeping", "every housekeeping gene is 0 in some sample; use total"
        )
    if not detected.all():
        names = [stage.features[at] for at in reference[~detected]]
        log.info("Not used for housekeeping, since they are 0 in some sample: %s.", some(names))
    target = float(np.exp(np.log(values[:, detected]).mean(axis=1)).mean())
    return stage.then(Housekeeping(np.arange(stage.width), reference[detected], target))
