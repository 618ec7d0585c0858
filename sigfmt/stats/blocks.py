"""Works through a large table a few rows at a time, which spares memory and stays in the cache."""

from collections.abc import Callable

import numpy as np

from scorer.parts import Floats
from scorer.readers import BLOCK_VALUES


def by_rows(work: Callable[..., Floats], *tables: Floats) -> Floats:
    """What `work` gives for each row of these tables, which have as many rows as each other."""
    size = max(1, BLOCK_VALUES * len(tables[0]) // max(tables[0].size, 1))
    starts = range(0, len(tables[0]), size)
    return np.concatenate([work(*(table[at : at + size] for table in tables)) for at in starts])
