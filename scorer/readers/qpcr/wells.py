"""From a list of wells to samples, in which a target has a column for each replicate."""

import logging
import math
import re
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple, TypeVar

import numpy as np

from scorer.core.arrays import Indices
from scorer.core.errors import ERROR, InputError, Message, Reason
from scorer.core.samples import Samples
from scorer.core.scales import CT
from scorer.readers.roles import role_named
from scorer.readers.tables.numbers import is_missing, to_number

log = logging.getLogger(__name__)

MAX_VALUES = 10**8
INTERNAL = "internal"  # the role of an internal positive control, which amplifies in a blank too
NON_DETECT = (
    r"undet(?:ermined|ected|\.)?|not? ?(?:detected|ct|cq|cp|amp)|n[./]?d\.?|-|"
    r"> ?(?:3[5-9]|4\d)(?:\.\d*)?"
)
_NON_DETECT = re.compile(NON_DETECT, re.I)

Item = TypeVar("Item")
Key = tuple[str, str]  # a sample's name and role


class Wells(NamedTuple):
    """Each list has an entry a well."""

    samples: Sequence[str]
    targets: Sequence[str]
    roles: Sequence[str]  # as far as the format marks them
    texts: Sequence[str]  # the Ct, as it is written


def cycle_of(text: str) -> float:
    """NaN for what is neither a number nor a way to write a non-detect."""
    try:
        number = float(text) if "_" not in text else math.nan
    except ValueError:
        number = to_number(text)
    if number == number:
        return number
    return math.inf if is_missing(text) or _NON_DETECT.fullmatch(text.strip()) else math.nan


def gathered(wells: Wells) -> Samples:
    marked, rows = _numbered(zip(wells.samples, wells.roles, strict=True))
    keys, rows = _samples(marked, rows)
    targets, columns = _numbered(compress(wells.targets, used := (rows >= 0).tolist()))
    texts, written = _numbered(compress(wells.texts, used))
    rows, cycles = rows[used], np.array(list(map(cycle_of, texts)))[written]

    # A well's number among those of its sample and target.
    order = np.argsort(groups := rows * len(targets) + columns, kind="stable")
    replicates = np.empty_like(order)
    replicates[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    widths = np.zeros(len(targets), np.intp)
    np.maximum.at(widths, columns, replicates + 1)
    if len(keys) * widths.sum() > MAX_VALUES:
        raise InputError("too_large", f"the wells make over {MAX_VALUES} values; split the file")
    values = np.full((len(keys), widths.sum()), np.nan)
    values[rows, (widths.cumsum() - widths)[columns] + replicates] = cycles

    faults = {}
    for at in np.flatnonzero(np.isnan(cycles)).tolist():
        cause = f"{targets[columns[at]]:.40}: {texts[written[at]]!r:.40} is no Ct"
        faults[int(rows[at])] = Reason(
            "not_a_number", f"{cause}; correct it, or omit the well", ERROR
        )
    # A no-RT well often bears its patient's name.
    patients = {name for name, role in keys if not role}
    return Samples(
        [f"{name} ({role})" if role and name in patients else name or role for name, role in keys],
        [target for target, width in zip(targets, widths, strict=True) for _ in range(width)],
        values,
        faults=faults,
        roles=[role for _, role in keys],
        scale=CT,
    )


def _numbered(items: Iterable[Item]) -> tuple[list[Item], Indices]:
    """The distinct ones in order of appearance, and each item's place among those."""
    listed = list(items)
    places = {item: at for at, item in enumerate(dict.fromkeys(listed))}
    return list(places), np.fromiter(map(places.__getitem__, listed), np.intp, len(listed))


def _samples(marked: list[Key], wells: Indices) -> tuple[list[Key], Indices]:
    """From each well's place among the `marked`, that among the samples, or -1."""
    keys = [(name, role or role_named(name)) for name, role in marked]
    samples = [key for key in dict.fromkeys(keys) if any(key) and key[1] != INTERNAL]
    places = {key: at for at, key in enumerate(samples)}
    unnamed = int((wells == keys.index(("", ""))).sum()) if ("", "") in keys else 0
    if not samples or (unnamed and all(role for _, role in samples)):
        detail = "no well has both a sample and a target; give a plate layout with {samples}"
        raise InputError("no_layout", Message(detail))
    if unnamed:
        log.info("Passed over %d wells that name no sample.", unnamed)
    own = [places.get((name, "" if role == INTERNAL else role), -1) for name, role in keys]
    return samples, np.array(own)[wells]
