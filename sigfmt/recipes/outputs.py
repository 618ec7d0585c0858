"""A recipe's outputs: their names, their units, and how they become calls."""

import math
import re
from dataclasses import replace
from typing import NamedTuple

from scorer.parts import Decision, as_number
from sigfmt.recipes.entries import Entry, nearest
from sigfmt.recipes.formula import require_rising
from sigfmt.recipes.links import Group
from sigfmt.recipes.names import Names

_FORM = 'write "largest", "smallest", or zones as in "low < 18 <= middle < 31 <= high"'


class Outputs(NamedTuple):
    places: Group
    units: list[str]
    decision: Decision


def read_outputs(entry: Entry, names: Names) -> Outputs:
    """The first that has calls gives the signature's call, unless one chooses among classes."""
    places, units, decisions = Group(), list[str](), list[Decision]()
    for name, output in entry.table().items():
        own = output.table(["unit", "calls"])
        if name not in names.made:
            raise output.fault(f"the formula has no such part{nearest(name, names.made)}")
        group = names.named(name, output)
        scores = tuple(range(len(places), len(places) + len(group)))
        if "calls" in own:
            decisions.append(replace(_decision(own["calls"], group), scores=scores))
        prefix = f"{name}_" * any(label in places for label in group)
        places |= {prefix + label: at for label, at in group.items()}
        units += [own["unit"].text() if "unit" in own else ""] * len(group)
    if not places or len(places) != len(units):
        raise entry.fault("name at least one part of the formula, and no value twice")
    decisions.sort(key=lambda one: one.rule == "cutoffs")
    first, *further = decisions or [Decision("none", (), ())]
    if any(one.rule != "cutoffs" for one in further):
        raise entry.fault("only one output can choose among classes; give the others no calls")
    scores = () if len(first.scores) == len(places) else first.scores
    return Outputs(places, units, replace(first, scores=scores, further=tuple(further)))


def _decision(entry: Entry, group: Group) -> Decision:
    if (rule := entry.text().lower()) in ("largest", "smallest"):
        if len(group) < 2:
            raise entry.fault(f"one value has no {rule}; give zones")
        return Decision(rule, (), tuple(group))
    if len(group) > 1:
        raise entry.fault(f'these are {len(group)} values; write "largest" or "smallest"')
    words = [word.strip() for word in re.split("(<=|<)", entry.text().replace("\u2264", "<="))]
    calls, befores, afters = words[::4], words[1::4], words[3::4]
    cutoffs = [as_number(word) for word in words[2::4]]
    numbers = [one for one in cutoffs if one is not None and math.isfinite(one)]
    if (
        len(words) % 4 != 1
        or not numbers
        or len(numbers) < len(cutoffs)
        or not all(calls)
        or ">" in "".join(calls)
    ):
        raise entry.fault(f"this cannot be read; {_FORM}")
    if any(before == after for before, after in zip(befores, afters, strict=True)):
        raise entry.fault(
            "a score on a cut-off needs one zone; put <= on one side, and < on the other"
        )
    ties = ["below" if sign == "<=" else "above" for sign in befores]
    require_rising(numbers, ties, entry)
    return Decision("cutoffs", tuple(numbers), tuple(calls), tuple(ties))
