"""Decides which of the normalised features a learner may weight."""

import logging
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from scorer.arrays import Floats, Indices
from scorer.errors import UsageError
from scorer.readers import FilePath
from sigfmt import pairs
from sigfmt.cohort import DataOptions
from sigfmt.comparison import counterpart
from sigfmt.filling import PLENTY
from sigfmt.learning import Residuals
from sigfmt.maps import read_panel
from sigfmt.stage import Stage
from sigfmt.target import Target

log = logging.getLogger(__name__)

MIN_COUNT = 10


def offered_features(
    normalised: Stage,
    values: Floats,
    target: Target,
    panel: FilePath | Iterable[str] | None,
    *,
    counts: bool,
) -> Indices:
    """The author's list; or else all, less those with too few counts to survive another depth."""
    if panel is not None:
        return read_panel(panel, normalised.features)
    if counts:
        # A gene may be on in the smallest class alone. Which samples show it is not looked at.
        smallest = min([len(values) / 2, *target.class_sizes.values()])
        counted = np.flatnonzero((values >= np.log2(MIN_COUNT + 1)).sum(axis=0) >= 0.9 * smallest)
        if PLENTY <= len(counted) < normalised.width:
            log.info(
                "Learning from the %d features that often have %d counts.", len(counted), MIN_COUNT
            )
            return counted
    return np.arange(normalised.width)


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
