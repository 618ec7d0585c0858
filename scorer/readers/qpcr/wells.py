"""From a list of wells to samples, in which a target has a column for each replicate."""

import logging
import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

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


class Well(NamedTuple):
    sample: str
    target: str
    cycle: float  # infinity for a non-detect
    role: str = ""
    fault: str | None = None  # why its Ct cannot be read


def cycle_of(text: str) -> float:
    """NaN for what is neither a number nor a way to write a non-detect."""
    try:
        number = float(text) if "_" not in text else math.nan
    except ValueError:
        number = to_number(text)
    if number == number:
        return number
    return math.inf if is_missing(text) or _NON_DETECT.fullmatch(text.strip()) else math.nan


def gathered(wells: Iterable[Well]) -> Samples:
    by_sample, faults = _by_sample(wells)
    widths: dict[str, int] = {}
    for targets in by_sample.values():
        for target, cycles in targets.items():
            widths[target] = max(widths.get(target, 0), len(cycles))
    if len(by_sample) * sum(widths.values()) > MAX_VALUES:
        raise InputError("too_large", f"the wells make over {MAX_VALUES} values; split the file")
    starts = dict(zip(widths, np.cumsum([0, *widths.values()]).tolist(), strict=False))
    values = np.full((len(by_sample), sum(widths.values())), np.nan)
    for row, targets in zip(values, by_sample.values(), strict=True):
        places = [starts[one] + at for one, own in targets.items() for at in range(len(own))]
        row[places] = [cycle for own in targets.values() for cycle in own]
    # A no-RT well often bears its patient's name.
    patients = {name for name, role in by_sample if not role}
    return Samples(
        [
            f"{name} ({role})" if role and name in patients else name or role
            for name, role in by_sample
        ],
        [target for target, width in widths.items() for _ in range(width)],
        values,
        faults={at: faults[key] for at, key in enumerate(by_sample) if key in faults},
        roles=[role for _, role in by_sample],
        scale=CT,
    )


Key = tuple[str, str]  # a name and a role


def _by_sample(
    wells: Iterable[Well],
) -> tuple[dict[Key, dict[str, list[float]]], dict[Key, Reason]]:
    by_sample: dict[Key, dict[str, list[float]]] = {}
    faults, named, unnamed = dict[Key, Reason](), dict[str, str](), 0
    for sample, target, cycle, role, fault in wells:
        if sample not in named:
            named[sample] = role_named(sample)
        key = sample, role or named[sample]
        if not sample and key[1] in ("", INTERNAL):
            unnamed += 1
            continue
        by_sample.setdefault(key, {}).setdefault(target, []).append(cycle)
        if fault:
            faults.setdefault(key, Reason("not_a_number", fault, ERROR))
    for name, role in list(by_sample):
        if role == INTERNAL:
            by_sample.get((name, ""), {}).update(by_sample.pop((name, role)))
    if not by_sample or (unnamed and all(role for _, role in by_sample)):
        detail = "no well has both a sample and a target; give a plate layout with {samples}"
        raise InputError("no_layout", Message(detail))
    if unnamed:
        log.info("Passed over %d wells that name no sample.", unnamed)
    return by_sample, faults
