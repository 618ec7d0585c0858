"""Decides which of the normalised features a learner may weight."""

import logging
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.errors import UsageError
from scorer.core.identifiers import loose
from scorer.readers import FilePath
from sigfmt.comparison import counterpart
from sigfmt.data.imputation import PLENTY
from sigfmt.data.labels import Study
from sigfmt.data.maps import read_panel
from sigfmt.data.matrix import Stage
from sigfmt.data.options import DataOptions
from sigfmt.learning.procedure import Residuals
from sigfmt.transfer import pairs

log = logging.getLogger(__name__)

MIN_COUNT = 10


def offered_features(
    study: Study,
    normalised: Stage,
    values: Floats,
    panel: FilePath | Iterable[str] | None,
    answers: Iterable[object],
) -> Indices:
    """The author's list; or else all, less those with too few counts to survive another depth.

    `answers` names the label columns, since one sheet may hold both the data and the labels.
    """
    offered = np.arange(normalised.width)
    if panel is not None:
        offered = read_panel(panel, normalised.features)
    elif study.cohort.input.scale == "counts":
        # A gene may be on in the smallest class alone. Which samples show it is not looked at.
        smallest = min([len(values) / 2, *study.target.class_sizes.values()])
        counted = np.flatnonzero((values >= np.log2(MIN_COUNT + 1)).sum(axis=0) >= 0.9 * smallest)
        if PLENTY <= len(counted) < normalised.width:
            log.info(
                "Learning from the %d features that often have %d counts.", len(counted), MIN_COUNT
            )
            offered = counted
    barred = {loose(name) for name in answers if isinstance(name, str)}
    return offered[[loose(normalised.features[at]) not in barred for at in offered.tolist()]]


def paired_residuals(
    normalised: Stage, offered: Indices, paired: Any, options: DataOptions, covariates: int
) -> tuple[Indices, Residuals]:
    """The offered features that the second platform has too, and what differs between the two."""
    try:
        rows, columns, second = counterpart(normalised, paired, options)
    except UsageError as error:
        error.message = re.sub(r"--(?=scale|normalize)", "--paired-", error.message)
        raise
    first = normalised.matrix(columns)[rows]
    sound = pairs.sound_pairs(first, second, [normalised.names[at] for at in rows])
    kept = np.isin(columns, offered)
    values = pairs.differences(first[sound], second[sound]).residuals[:, kept]
    log.info("Preferring weights that transfer, from %d pairs and %d features.", *values.shape)
    return columns[kept], Residuals(
        rows[sound], np.pad(values - values.mean(axis=0), ((0, 0), (0, covariates)))
    )
