"""Decides what the labels mean: numbers, survival times, or classes in a fixed order."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from scorer.parts import InputError, Message, UsageError, as_number, label_key, loose, some
from sigfmt.stats.target import FAMILIES, MIN_GROUP_SIZE, Target

MAX_CLASSES = 64  # the format's

_EVENTS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}


def survival(times: Sequence[str], events: Sequence[str]) -> Target:
    if odd := sorted({time for time in times if not is_finite_number(time) or float(time) < 0}):
        raise InputError("not_a_number", f"the times hold {some(odd)}; write numbers from 0, or NA")
    # cBioPortal writes 1:DECEASED.
    happened = [
        _EVENTS.get(loose(event).partition(":")[0].removesuffix(".0"), -1) for event in events
    ]
    if -1 in happened:
        raise InputError(
            "bad_event",
            f"the events hold {events[happened.index(-1)]!r}; write 1 for an event and 0 for none",
        )
    if sum(happened) < MIN_GROUP_SIZE:
        raise InputError(
            "small_class", f"there are {sum(happened)} events, and this needs {MIN_GROUP_SIZE}"
        )
    return Target("cox", np.column_stack([np.array(times, float), happened]))


def interpret(labels: Sequence[str], family: str | None, positive: str | None) -> Target:
    if family is not None and family not in FAMILIES:
        raise UsageError("unknown_family", f"{family!r} is none of {', '.join(FAMILIES)}")
    if family == "cox":
        raise UsageError(
            "no_event", Message("the Cox family needs the column of events; give {event}")
        )
    words = sorted({label for label in labels if not is_finite_number(label)})
    distinct = {loose(label) if words else float(label) for label in labels}
    if len(distinct) < 2:
        family = None
    if words and (family == "gaussian" or len(distinct) > 10 + len(words)):
        raise InputError(
            "not_a_number", f"the target holds {some(words)}; write numbers, or NA if missing"
        )
    if family is None and not words and len(distinct) > 2:
        if len(distinct) <= 10 and all(float(value).is_integer() for value in distinct):
            detail = (
                "the target's {n} whole numbers could be classes or amounts; choose with {family}"
            )
            raise UsageError("ambiguous_family", Message(detail, n=len(distinct)))
        family = "gaussian"
    if family != "gaussian":
        return classes_of(labels, family, positive)
    if positive is not None:
        raise UsageError("no_classes", Message("a numeric target has no classes; omit {positive}"))
    return Target(family, np.array(list(map(float, labels))))


def class_positions(labels: Sequence[str], classes: Sequence[str]) -> list[int]:
    """Each label's position among known classes, or -1."""
    known = {label_key(name): at for at, name in enumerate(classes)}
    return [known.get(label_key(label), -1) for label in labels]


def is_finite_number(label: str) -> bool:
    number = as_number(label)
    return number is not None and math.isfinite(number)


def classes_of(
    labels: Sequence[str], family: str | None = None, positive: str | None = None
) -> Target:
    names: dict[tuple[float, str], str] = {}
    for spelling, _ in Counter(sorted(labels)).most_common():
        names.setdefault(label_key(spelling), spelling)
    order = sorted(names)
    if len(order) < 2:
        raise InputError("one_class", f"every label is {labels[0]!r}; check the column")
    sizes = Counter(map(label_key, labels))
    if small := [f"{names[one]!r} ({sizes[one]})" for one in order if sizes[one] < MIN_GROUP_SIZE]:
        raise InputError(
            "small_class",
            f"a class needs {MIN_GROUP_SIZE} samples, unlike {some(small)}; "
            "mend the label if it is a typo, or blank it",
        )
    if len(order) > MAX_CLASSES or (len(order) > 2 and (family == "binomial" or positive)):
        raise InputError(
            "too_many_classes",
            Message(
                "the target has {count} classes ({listed}); the limit is {limit}, and 2 for "
                "{positive} or the binomial family",
                count=len(order),
                listed=some([names[one] for one in order]),
                limit=MAX_CLASSES,
            ),
        )
    if positive is not None:
        if label_key(positive) not in names:
            raise UsageError(
                "unknown_class",
                Message(
                    "{given!r} is no class; for {positive}, choose from {listed}",
                    given=positive,
                    listed=some(list(names.values())),
                ),
            )
        order.sort(key=lambda one: one == label_key(positive))
    values = np.array([order.index(label_key(label)) for label in labels], dtype=float)
    return Target(
        "binomial" if len(order) == 2 else "multinomial", values, tuple(names[one] for one in order)
    )
