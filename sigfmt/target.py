"""Decides what the labels mean: numbers, or classes in a fixed order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from scorer.arrays import Floats, Indices, Mask
from scorer.errors import InputError, UsageError, some
from scorer.identifiers import loose
from scorer.readers.numbers import is_number

FAMILIES = ("gaussian", "binomial", "multinomial")
# Below this a class cannot be cross-validated, and its mean would say too much of its patients.
MIN_CLASS_SIZE = 5
MAX_CLASSES = 64


@dataclass(frozen=True)
class Target:
    family: str
    values: Floats  # the number, or the position in `classes`
    classes: tuple[str, ...] = ()

    @property
    def class_sizes(self) -> dict[str, int]:
        return {name: int((self.values == at).sum()) for at, name in enumerate(self.classes)}

    @property
    def indicators(self) -> Mask:
        """Classes x samples."""
        members: Mask = self.values == np.arange(len(self.classes))[:, None]
        return members

    def subset(self, samples: Indices) -> "Target":
        return replace(self, values=self.values[samples])


def interpret(labels: Sequence[str], family: str | None, positive: str | None) -> Target:
    if family is not None and family not in FAMILIES:
        raise UsageError("unknown_family", f"{family!r} is none of {', '.join(FAMILIES)}")
    words = sorted({label for label in labels if not _is_finite_number(label)})
    distinct = {loose(label) if words else float(label) for label in labels}
    if len(distinct) < 2:
        raise InputError("one_class", f"every label is {labels[0]!r}; check the target column")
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
        return _classes(labels, family, positive, numeric=not words)
    if positive is not None:
        raise UsageError("no_classes", "a numeric target has no classes; omit --positive")
    return Target(family, np.array(list(map(float, labels))))


def class_positions(labels: Sequence[str], classes: Sequence[str]) -> list[int]:
    """Each label's position among known classes, or -1."""
    known = {_key(name, numeric=True): at for at, name in enumerate(classes)}
    return [known.get(_key(label, numeric=True), -1) for label in labels]


def _key(label: str, *, numeric: bool) -> tuple[float, str]:
    return (float(label), "") if numeric and _is_finite_number(label) else (0, loose(label))


def _is_finite_number(label: str) -> bool:
    return is_number(label) and "," not in label and bool(np.isfinite(float(label)))


def _classes(
    labels: Sequence[str], family: str | None, positive: str | None, *, numeric: bool
) -> Target:
    key = partial(_key, numeric=numeric)
    names: dict[tuple[float, str], str] = {}
    for spelling, _ in Counter(sorted(labels)).most_common():
        names.setdefault(key(spelling), spelling)
    order = sorted(names)
    sizes = Counter(map(key, labels))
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
        if key(positive) not in names:
            raise UsageError(
                "unknown_class", f"--positive {positive!r} is none of {some(list(names.values()))}"
            )
        order.sort(key=lambda one: one == key(positive))
    values = np.array([order.index(key(label)) for label in labels], dtype=float)
    return Target(
        "binomial" if len(order) == 2 else "multinomial", values, tuple(names[one] for one in order)
    )
