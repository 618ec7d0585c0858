"""Decides what the labels mean: numbers, or classes in a fixed order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from scorer.core.arrays import Floats, Indices, Mask
from scorer.core.errors import InputError, UsageError, some
from scorer.core.identifiers import loose
from scorer.readers.sample_sheet import label_key
from scorer.readers.tables.numbers import is_number

FAMILIES = ("gaussian", "binomial", "multinomial", "cox")
# Below this a class cannot be cross-validated, and its mean would say too much of its patients.
MIN_CLASS_SIZE = 5
MAX_CLASSES = 64

_EVENTS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}


@dataclass(frozen=True)
class Target:
    family: str
    values: Floats  # the number; the position in `classes`; or for Cox, samples x (time, event)
    classes: tuple[str, ...] = ()
    weights: Floats | None = None

    @property
    def class_sizes(self) -> dict[str, int]:
        return {name: int((self.values == at).sum()) for at, name in enumerate(self.classes)}

    @property
    def class_shares(self) -> dict[str, float]:
        """As the fit weighted them."""
        weights = np.ones(len(self.values)) if self.weights is None else self.weights
        return dict(
            zip(self.classes, (self.indicators @ weights / weights.sum()).tolist(), strict=True)
        )

    @property
    def indicators(self) -> Mask:
        """Classes x samples."""
        members = [self.values == at for at in range(len(self.classes))]
        return np.array(members, bool).reshape(len(members), len(self.values))

    def subset(self, samples: Indices) -> "Target":
        weights = None if self.weights is None else self.weights[samples]
        return replace(self, values=self.values[samples], weights=weights)


def weighted(target: Target, weights: ArrayLike | None, *, balance: bool) -> Target:
    """With `balance`, every class ends with the same total weight."""
    if weights is None and not balance:
        return target
    sizes = np.ones(len(target.values)) if weights is None else np.array(weights, dtype=float)
    if (
        sizes.shape != target.values.shape[:1]
        or not (np.isfinite(sizes) & (sizes >= 0)).all()
        or not sizes.any()
    ):
        raise InputError(
            "bad_weights", "give each sample a finite weight of at least 0, not all zero"
        )
    if balance:
        if not target.classes:
            raise UsageError("no_classes", "only classes can be balanced; omit --balance")
        sizes /= np.maximum(target.indicators @ sizes, 1e-300) @ target.indicators
    return replace(target, weights=sizes)


def survival(times: Sequence[str], events: Sequence[str]) -> Target:
    if odd := sorted({time for time in times if not is_finite_number(time) or float(time) < 0}):
        raise InputError("not_a_number", f"the times hold {some(odd)}; write numbers from 0, or NA")
    happened = [_EVENTS.get(loose(event).removesuffix(".0"), -1) for event in events]
    if -1 in happened:
        raise InputError(
            "bad_event",
            f"the events hold {events[happened.index(-1)]!r}; write 1 for an event and 0 for none",
        )
    if sum(happened) < MIN_CLASS_SIZE:
        raise InputError(
            "small_class", f"there are {sum(happened)} events, and this needs {MIN_CLASS_SIZE}"
        )
    return Target("cox", np.column_stack([np.array(times, float), happened]))


def interpret(labels: Sequence[str], family: str | None, positive: str | None) -> Target:
    if family is not None and family not in FAMILIES:
        raise UsageError("unknown_family", f"{family!r} is none of {', '.join(FAMILIES)}")
    if family == "cox":
        raise UsageError("no_event", "the Cox family needs the column of events; give --event")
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
            raise UsageError(
                "ambiguous_family",
                f"the target's {len(distinct)} whole numbers could be classes or amounts; "
                "choose with --family",
            )
        family = "gaussian"
    if family != "gaussian":
        return classes_of(labels, family, positive)
    if positive is not None:
        raise UsageError("no_classes", "a numeric target has no classes; omit --positive")
    return Target(family, np.array(list(map(float, labels))))


def class_positions(labels: Sequence[str], classes: Sequence[str]) -> list[int]:
    """Each label's position among known classes, or -1."""
    known = {label_key(name): at for at, name in enumerate(classes)}
    return [known.get(label_key(label), -1) for label in labels]


def is_finite_number(label: str) -> bool:
    return is_number(label) and "," not in label and bool(np.isfinite(float(label)))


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
    if small := [f"{names[one]!r} ({sizes[one]})" for one in order if sizes[one] < MIN_CLASS_SIZE]:
        raise InputError(
            "small_class",
            f"a class needs {MIN_CLASS_SIZE} samples, unlike {some(small)}; "
            "mend the label if it is a typo, or blank it",
        )
    if len(order) > MAX_CLASSES or (len(order) > 2 and (family == "binomial" or positive)):
        raise InputError(
            "too_many_classes",
            f"the target has {len(order)} classes ({some([names[one] for one in order])}); "
            f"the limit is {MAX_CLASSES}, and 2 for --positive or the binomial family",
        )
    if positive is not None:
        if label_key(positive) not in names:
            raise UsageError(
                "unknown_class", f"--positive {positive!r} is none of {some(list(names.values()))}"
            )
        order.sort(key=lambda one: one == label_key(positive))
    values = np.array([order.index(label_key(label)) for label in labels], dtype=float)
    return Target(
        "binomial" if len(order) == 2 else "multinomial", values, tuple(names[one] for one in order)
    )
