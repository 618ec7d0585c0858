"""What a plain table of Ct values has that other tables do not."""

import re
from dataclasses import replace

import numpy as np

from scorer.core.errors import Reason
from scorer.core.samples import Samples
from scorer.readers.qpcr.wells import NON_DETECT
from scorer.readers.tables.delimited import Delimited


def with_infinities(table: Delimited) -> Delimited:
    """In place of the words for a non-detect, so that every cell is a number."""
    mark = re.escape(table.separator)
    words = re.compile(rf'{mark}[ "]*(?:{NON_DETECT})[ "]*(?={mark}|$)', re.I)
    rows = ((number, words.sub(f"{table.separator}inf", text)) for number, text in table.rows)
    return replace(table, rows=rows)


def namesakes_as_replicates(samples: Samples) -> Samples:
    """A sample that is named several times was measured in as many wells."""
    places: dict[str, list[int]] = {}
    for at, name in enumerate(samples.names):
        places.setdefault(name, []).append(at)
    if (most := max(map(len, places.values()))) == 1:
        return samples
    values = np.full((len(places), most, len(samples.features)), np.nan)
    given, faults = samples.values, dict[int, Reason]()
    for row, own in enumerate(places.values()):
        values[row, : len(own)] = given[own]
        for at in samples.faults.keys() & own:
            faults[row] = samples.faults[at]
    features = list(samples.features) * most
    matrix = values.reshape(len(places), -1)
    return replace(samples, names=list(places), features=features, matrix=matrix, faults=faults)
