"""The words of a recipe's formula, each in terms of the chain's four operations."""

import math
import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from scorer.parts import Floats, Rank, UnitLength, as_number, loose, some
from sigfmt.data.weights import INTERCEPTS
from sigfmt.recipes.entries import Entry, nearest
from sigfmt.recipes.links import Group, Links, Terms, piece
from sigfmt.recipes.names import Names, matrix_in, numbers_by_name, require_same

# What may be done to a part's values, in the order in which it is done.
ADJUSTMENTS = ("minus", "divided_by", "times", "plus", "at_least", "at_most")
COHORT_FIGURES = {"minus": ("median", "mean"), "divided_by": ("sd",)}
_FIGURE = re.compile(r"cohort.*|median|mean|sd", re.I)
CURVES = {
    "exp": [piece("exp")],
    "ln": [piece("ln")],
    "log2": [piece("ln", 1 / math.log(2))],
    "square": [piece("square")],
    "sqrt": [piece("ln", 0.5), piece("exp")],
    "logistic": [piece(factor=-1), piece("exp", constant=1), piece("ln", -1), piece("exp")],
}


class Formula:
    """Its parts are worked out from the top down. Each makes one value, or a labelled group."""

    def __init__(self, entry: Entry, *, logged: bool) -> None:
        """Features that are amounts arrive `logged`."""
        self.entry, self.links, self.logged = entry, Links(), logged
        self.names = Names(self.links, list(entry.table()))
        self.words: dict[str, Callable[[Entry, Entry, str], Group]] = {
            "of": lambda given, _, __: self.names.group(given),
            "sum": self._sum,
            "mean": lambda given, _, name: self._mean(self.names.group(given), name),
            "geometric_mean": self._geometric_mean,
            "rank": lambda given, _, __: self.links.rank(self.names.group(given)),
            "pairs": self._pairs,
            **{word: partial(self._likeness, word) for word in ("pearson", "spearman", "cosine")},
            **{word: partial(self._function, word) for word in CURVES},
            "curve": self._curve,
            "bayes": self._bayes,
        }
        for name, part in entry.table().items():
            group = self._part(part, name)
            self.names.made[name] = group if len(group) > 1 else {name: next(iter(group.values()))}

    def require_all_used(self) -> None:
        """A misspelt part is taken for a feature, and shows by the real one being left over."""
        for name, part in self.entry.table().items():
            if name not in self.names.used:
                hint = nearest(name, self.links.features).replace("meant?", "a misspelling of it?")
                raise part.fault(
                    f"nothing uses this{hint}; use it, list it as an output or remove it"
                )

    def _part(self, part: Entry, name: str) -> Group:
        if "median" in part:
            raise part["median"].fault(
                "the format has no median within a sample; see mean and rank"
            )
        keys = part.table([*self.words, "with", "pieces", "between", *ADJUSTMENTS])
        if len(words := [key for key in keys if key in self.words]) != 1:
            choices = some(words or list(self.words), 30)
            raise part.fault(f"a part does one thing; give just one of {choices}")
        needs = {"curve": "pieces", "bayes": "between"}.get(word := words[0])
        part.table(
            [
                word,
                *ADJUSTMENTS,
                needs or ("with" if word in ("pearson", "spearman", "cosine") else word),
            ]
        )
        adjustments = [key for key in keys if key in ADJUSTMENTS]
        if adjustments != sorted(adjustments, key=ADJUSTMENTS.index):
            order = ", ".join(sorted(adjustments, key=ADJUSTMENTS.index))
            raise part.fault(
                f"these are done in the order {order}; write them so, or split the part"
            )
        ends = [keys[key].number() for key in ("at_least", "at_most") if key in keys]
        if ends != sorted(set(ends)):
            raise part.fault("at_least is not below at_most; swap them")
        takes_logs = self.logged and word in ("ln", "log2", "geometric_mean")
        if takes_logs and min(self.names.group(keys[word]).values()) < 0:
            raise keys[word].fault(
                "on this scale a feature already stands for its log2; use of or mean, or to work "
                "on the amounts themselves, the scale value"
            )
        group = self.words[word](keys[word], part, name)
        for key in adjustments:
            group = self._adjusted(group, key, keys[key])
        return group

    def _adjusted(self, group: Group, key: str, by: Entry) -> Group:
        links, sign = self.links, -1 if key == "minus" else 1
        if key in ("at_least", "at_most"):
            pieces = [piece(factor=0, constant=by.number()), piece()][
                :: 1 if key == "at_least" else -1
            ]
            return links.curve(group, *pieces, breaks=[by.number()])
        same: dict[str, Terms] = {label: [(at, 1)] for label, at in group.items()}
        if by.is_a(str) and _FIGURE.fullmatch(by.value) and by.value not in self.names.parts:
            allowed = [f"cohort {figure}" for figure in COHORT_FIGURES.get(key, ())]
            if not allowed:
                raise by.fault("a cohort's figure can only be given to minus or divided_by")
            return links.affine(same, cohort=by.choice(allowed).split()[1])
        if by.is_a(str) and not by.file() and key in ("minus", "plus") and not _is_numeral(by):
            other = self.names.one(by)
            return links.affine({label: [*own, (other, sign)] for label, own in same.items()})
        if by.is_a(str) and by.value in self.names.parts:
            raise by.fault("two parts cannot be multiplied; add or subtract their ln, and take exp")
        if by.is_a(dict) or by.file():
            require_same(group, table := numbers_by_name(by), by)
            numbers = [table[label] for label in group]
        else:
            numbers = [by.number()] * len(group)
        if key in ("minus", "plus"):
            return links.affine(same, [sign * number for number in numbers])
        if key == "divided_by" and not all(numbers):
            raise by.fault("this divides by 0; correct it")
        factors = numbers if key == "times" else [1 / number for number in numbers]
        return links.affine(
            {label: [(group[label], one)] for label, one in zip(group, factors, strict=True)}
        )

    def _sum(self, given: Entry, _: Entry, name: str) -> Group:
        if not (given.is_a(dict) or given.file()):
            return self.links.affine({name: [(at, 1) for at in self.names.group(given).values()]})
        weights = numbers_by_name(given)
        constant = sum(weights.pop(key) for key in list(weights) if loose(key) in INTERCEPTS)
        terms = [
            (at, weight)
            for key, weight in weights.items()
            if weight
            for at in self.names.named(key, given).values()
        ]
        if not terms:
            raise given.fault("no weight is other than 0; correct them")
        return self.links.affine({name: terms}, constant)

    def _mean(self, group: Group, name: str) -> Group:
        return self.links.affine({name: [(at, 1 / len(group)) for at in group.values()]})

    def _geometric_mean(self, given: Entry, _: Entry, name: str) -> Group:
        logs = self.links.curve(self.names.group(given), piece("ln"))
        return self.links.curve(self._mean(logs, name), piece("exp"))

    def _function(self, word: str, given: Entry, _: Entry, __: str) -> Group:
        return self._through(word, self.names.group(given))

    def _through(self, word: str, group: Group) -> Group:
        for one in CURVES[word]:
            group = self.links.curve(group, one)
        return group

    def _pairs(self, given: Entry, _: Entry, __: str) -> Group:
        """1 where the first is the greater, -1 where it is the lesser, and 0 on a tie."""
        gaps: dict[str, Terms] = {}
        for pair in given.items():
            if len(pair.items()) != 2 or (label := ">".join(pair.texts())) in gaps:
                raise pair.fault('give each pair once, as in [["A", "B"], ["C", "D"]]')
            gaps[label] = list(zip(map(self.names.one, pair.items()), (1, -1), strict=True))
        votes = (piece(factor=0, constant=vote) for vote in (-1, 0, 1))
        return self.links.curve(
            self.links.affine(gaps), *votes, breaks=[0, 0], ties=["above", "below"]
        )

    def _likeness(self, word: str, given: Entry, part: Entry, name: str) -> Group:
        group = self.names.group(given)
        rows, classes, profiles = _profiles(part["with"])
        require_same(group, dict.fromkeys(rows), part["with"])
        # A marker of two classes has two rows, and so counts twice.
        group, all_rows = {str(at): group[row] for at, row in enumerate(rows)}, np.arange(len(rows))
        if word == "spearman":
            group, profiles = self.links.rank(group), Rank(all_rows).apply(profiles)
        places = self.links.unit_length(group, centred=word != "cosine").values()
        with np.errstate(all="ignore"):
            profiles = UnitLength(all_rows, word != "cosine").apply(profiles)
        if not np.isfinite(profiles).all():
            raise part["with"].fault("a class has gaps, or only equal values; correct it")
        self.names.classes |= dict.fromkeys(classes, name)
        return self.links.affine(
            {
                label: [(at, factor) for at, factor in zip(places, own, strict=True) if factor]
                for label, own in zip(classes, profiles.tolist(), strict=True)
            }
        )

    def _curve(self, given: Entry, part: Entry, _: str) -> Group:
        pieces, breaks, ties, entries = [], [], [], part["pieces"].items()
        for entry in entries:
            own = entry.table(["below", "up_to", "function", "times", "plus"])
            ends = [key for key in ("below", "up_to") if key in own]
            if len(ends) != (entry is not entries[-1]):
                raise entry.fault("give each piece but the last one end: below, or up_to")
            breaks += [own[end].number() for end in ends]
            ties += ["above" if end == "below" else "below" for end in ends]
            function = (
                own["function"].choice(("identity", "exp", "ln", "square"))
                if "function" in own
                else "identity"
            )
            times, plus = (
                own[key].number() if key in own else one for key, one in (("times", 1), ("plus", 0))
            )
            pieces.append(piece(function, times, plus))
        require_rising(breaks, ties, part["pieces"])
        return self.links.curve(self.names.group(given), *pieces, breaks=breaks, ties=ties)

    def _bayes(self, given: Entry, part: Entry, name: str) -> Group:
        """The first normal density's share of the two."""
        normals = [one for one in part["between"].items() if one.table(["mean", "sd"]) is not None]
        if len(normals) != 2 or min(one["sd"].number() for one in normals) <= 0:
            raise part["between"].fault("give two classes, each with a mean and an sd above 0")
        score, (means, sds) = (
            self.names.one(given),
            ([one[key].number() for one in normals] for key in ("mean", "sd")),
        )
        distances = self.links.affine(
            {str(at): [(score, 1 / sd)] for at, sd in enumerate(sds)},
            (-np.divide(means, sds)).tolist(),
        )
        squares = self._through("square", distances).values()
        odds = self.links.affine(
            {name: list(zip(squares, (-0.5, 0.5), strict=True))}, math.log(sds[1] / sds[0])
        )
        return self._through("logistic", odds)


def require_rising(cutoffs: list[float], ties: list[str], where: Entry) -> None:
    if not all(a < b for a, b in pairwise(zip(cutoffs, ties, strict=True))):
        raise where.fault("the numbers must rise from left to right; reorder them")


def _is_numeral(entry: Entry) -> bool:
    """A number in quotes would pass for the name of a feature."""
    return as_number(entry.value) is not None


def _profiles(entry: Entry) -> tuple[list[str], list[str], Floats]:
    """The features, the classes, and classes x features centroids, or templates of 1 and 0."""
    if path := entry.file():
        table = matrix_in(path)
        if len(set(table.features)) < len(table.features) or len(set(table.names)) < len(
            table.names
        ):
            raise entry.fault("the table has a feature or a class twice; keep one")
        return list(table.features), list(table.names), table.values
    classes = entry.table()
    if classes and all(one.is_a(list) for one in classes.values()):
        rows = [(label, name) for label, one in classes.items() for name in one.texts()]
        marks = [[label == own for own, _ in rows] for label in classes]
        return [name for _, name in rows], list(classes), np.array(marks, float)
    centroids = [numbers_by_name(one) for one in classes.values() or [entry]]
    for own, one in zip(centroids, classes.values(), strict=True):
        require_same(centroids[0], own, one)
    values = [[own[name] for name in centroids[0]] for own in centroids]
    return list(centroids[0]), list(classes), np.array(values)
