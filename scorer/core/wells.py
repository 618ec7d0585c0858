"""Combines qPCR's replicate wells, and notes where a Ct is only a bound."""

from typing import NamedTuple

import numpy as np

from scorer.core.arrays import Floats, Indices, Mask

# The spec's, where a file declares none. One molecule shows at about this cycle.
LATEST_CT = 35.0
WELL_SPREAD = 1.0  # cycles: a factor of two
MAX_WELLS = 384
RAW_CT = 15  # where half the wells are later, 0 and -1 are codes for no result, and no delta Ct


class Wells(NamedTuple):
    """What became of the wells. Each is samples x inputs."""

    cycles: Floats  # NaN where there is no value
    slack: Floats  # for a late Ct or a non-detect, how much earlier it may be; else NaN
    discordant: Mask
    detected: Mask  # in any well, before the latest Ct
    outliers: Indices  # how many wells were left out


def combined(wells: Floats, latest: Floats, spread: Floats) -> Wells:
    """`wells` is samples x inputs x replicates. The limits have one entry an input."""
    raw = np.where(np.isfinite(wells), np.sign(wells - RAW_CT), 0).sum(axis=(1, 2)) >= 0
    codes = raw[:, None, None] & ((wells == 0) | (wells == -1))
    wells, latest = np.sort(np.where(codes, np.nan, wells)), latest[:, None]
    clipped, counts = np.minimum(wells, latest), (wells == wells).sum(axis=2, keepdims=True)
    # A well counts if it is in a majority whose first and last lie within the spread.
    lasts = np.arange(wells.shape[2]) + counts // 2
    ends = np.take_along_axis(clipped, np.minimum(lasts, wells.shape[2] - 1), axis=2)
    close = (lasts < counts) & (ends - clipped <= spread[:, None] + 1e-9)
    agree = clipped >= clipped.min(axis=2, where=close, initial=np.inf, keepdims=True)
    agree &= clipped <= ends.max(axis=2, where=close, initial=-np.inf, keepdims=True)
    used, counts = agree.sum(axis=2), counts[..., 0]
    with np.errstate(all="ignore"):
        cycles = np.where(wells == np.inf, latest, wells).sum(axis=2, where=agree) / used
    # Reactions fail more often than they start from nothing, so the earliest well sets the bound.
    late, detected = (agree & (wells >= latest)).any(axis=2), np.any(wells < latest, axis=2)
    slack = np.where(late, np.maximum(cycles - clipped[..., 0], 0), np.nan)
    return Wells(cycles, slack, (used == 0) & (counts > 0), detected, counts - used)
