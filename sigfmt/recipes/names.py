"""What a name in a formula stands for: an earlier part, one value of that, or else a feature."""

import re
from collections.abc import Collection
from pathlib import Path

from scorer.parts import InputError, Samples, loose, some
from scorer.readers import Request, blame, read_samples
from sigfmt.data.targets import is_finite_number
from sigfmt.data.weights import read_weight_rows
from sigfmt.recipes.entries import Entry, nearest
from sigfmt.recipes.links import Group, Links

_NO_NAME = re.compile(r",|^\(|\s[-+*/]\s|\w[+*]\w")


class Names:
    def __init__(self, links: Links, parts: Collection[str]) -> None:
        self.links, self.parts = links, parts
        self.made: dict[str, Group] = {}
        self.classes: dict[str, str] = {}  # and the part that brought each in
        self.used: set[str] = set()
        self.spellings: dict[str, str] = {}

    def group(self, entry: Entry) -> Group:
        """Of a name, a list of names, or a table's rows."""
        if path := entry.file():
            return {name: self.links.feature(name) for name in matrix_in(path).features}
        found: Group = {}
        for item in entry.items():
            own = self.named(item.text(), item)
            if twice := [label for label in own if label in found]:
                raise item.fault(f"{some(twice)} is listed twice; list it once")
            found |= own
        return found

    def named(self, name: str, where: Entry) -> Group:
        part, dot, label = name.partition(".")
        if name in self.parts or (dot and part in self.parts):
            part = name if name in self.parts else part
            if part not in self.made:
                raise where.fault(
                    f"{part} is not worked out yet; move that part up, or if a feature is meant, "
                    "give the part another name"
                )
            self.used.add(part)
            if part == name:
                return self.made[part]
            if label not in (own := self.made[part]):
                raise where.fault(
                    f"{part} has no {label}{nearest(label, own)}; it has {some(list(own))}"
                )
            return {label: own[label]}
        if name in self.classes:
            raise where.fault(
                f"{name} is a class; say of which part, as in {self.classes[name]}.{name}"
            )
        if _NO_NAME.search(name):
            raise where.fault(
                f'{name:.40} is no name; list names as in ["A", "B"], and use parts for sums'
            )
        if (other := self.spellings.setdefault(loose(name), name)) != name:
            raise where.fault(f"{name} is spelt {other} elsewhere; keep to one spelling")
        return {name: self.links.feature(name)}

    def one(self, entry: Entry) -> int:
        if len(group := self.group(entry)) != 1:
            raise entry.fault(f"this is {len(group)} values, and one is needed; name that one")
        return next(iter(group.values()))


def numbers_by_name(entry: Entry) -> dict[str, float]:
    """From a table in the recipe, or one of two columns beside it."""
    if not (path := entry.file()):
        return {name: one.number() for name, one in entry.by_name().items()}
    with blame(path):
        rows = [(name.strip(), text) for name, text in read_weight_rows(path, None, None)]
        odd = [name for name, text in rows if not (name and is_finite_number(text))]
        if odd or not rows or len(dict(rows)) < len(rows):
            cause = (
                f"give each name once, with a finite number{f', unlike {some(odd)}' * bool(odd)}"
            )
            raise InputError("bad_weights", cause)
    return {name: float(text) for name, text in rows}


def matrix_in(path: Path) -> Samples:
    """A table with a row a feature, and a column a class."""
    return read_samples(path, Request(feature_column="1", whole=True))


def require_same(labels: Collection[str], given: Collection[str], where: Entry) -> None:
    if extra := [name for name in given if name not in labels]:
        raise where.fault(f"{some(extra)} is not among the values{nearest(extra[0], labels)}")
    if absent := [name for name in labels if name not in given]:
        raise where.fault(f"there is no number for {some(absent)}; give one for each value")
