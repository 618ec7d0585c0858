import logging
from collections.abc import Collection

import numpy as np

from scorer.parts import Aggregate, InputError
from scorer.readers import explain_mismatch, match
from sigfmt.data.matrix import SampleMatrix

log = logging.getLogger(__name__)


def fit_aggregate(
    matrix: SampleMatrix, pairs: Collection[tuple[str, str]], rule: str
) -> SampleMatrix:
    """`pairs` are (feature, gene). A feature may serve several genes, or none."""
    listed = sorted({feature for feature, _ in pairs})
    places = dict(zip(listed, match(listed, matrix.features), strict=True))
    genes: dict[str, set[int]] = {}
    for feature, gene in pairs:
        if places[feature]:
            genes.setdefault(gene, set()).update(places[feature])
    if len(genes) < 2:
        mismatch = explain_mismatch(matrix.features, listed)
        raise InputError("no_matching_features", f"the map does not fit the data: {mismatch}")
    names = tuple(sorted(genes))
    members = np.array([at for name in names for at in sorted(genes[name])])
    log.info(
        "The map takes %d features to %d genes (%s).", len(set(members.tolist())), len(names), rule
    )
    return matrix.then(
        Aggregate(members, np.array([len(genes[name]) for name in names]), rule), names
    )
