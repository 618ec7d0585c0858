"""The authors' worked examples, which show whether a recipe was transcribed rightly."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from scorer.parts import Decision, Json, Model, Scale, misses, some
from sigfmt.recipes.entries import Entry, nearest
from sigfmt.recipes.names import numbers_by_name
from sigfmt.recipes.outputs import Outputs

FINEST = 1e-9  # relative; beyond it, two programs' rounding differs


class Example(NamedTuple):
    entry: Entry
    values: dict[str, float]  # by feature, on the recipe's scale
    ranges: list[list[float] | None]  # one a score
    calls: list[str | None]  # one a decision

    def stored(self, features: Sequence[str], scale: Scale, pseudocount: float) -> Json:
        """With the values of a model's features, as the steps would pass them on."""
        values = np.array([self.values[name] for name in features])
        with np.errstate(all="ignore"):
            logs = values * scale.log2_per_unit if scale.additive else np.log2(values + pseudocount)
        if lost := [name for name, log in zip(features, logs, strict=True) if not np.isfinite(log)]:
            raise self.entry["values"].fault(f"{some(lost)} has no logarithm; check the scale")
        return {"values": logs, "ranges": self.ranges, "calls": self.calls}

    def require_within(self, low: float, high: float, features: Sequence[str]) -> None:
        if odd := [name for name in features if not low <= self.values[name] <= high]:
            cause = f"{some(odd)} is outside {low:g} to {high:g}"
            raise self.entry["values"].fault(f"{cause}; correct it, or give the recipe's range")

    def require_met(
        self, stored: Json, model: Model, decision: Decision, *, from_cohort: bool
    ) -> None:
        for fault in misses(stored, model, decision):
            cohort = ", and that the reference is the authors' cohort" * from_cohort
            raise self.entry.fault(f"{fault}; check the formula and the example{cohort}")


def read_example(entry: Entry, features: Sequence[str], outputs: Outputs) -> Example:
    entry.table(["values", "expect"])
    values, names = numbers_by_name(entry["values"]), list(outputs.places)
    if absent := [name for name in features if name not in values]:
        hint = nearest(absent[0], values.keys() - set(features))
        raise entry["values"].fault(f"the formula needs {some(absent)}{hint}; add or correct that")
    decision = outputs.decision
    calls = {"call": decision} | {f"call_{names[one.scores[0]]}": one for one in decision.further}
    expected = entry["expect"].table([*names, *calls])
    if not expected:
        raise entry["expect"].fault(f"this is empty; give one of {some([*names, *calls])}")
    for key in calls.keys() & expected.keys():
        if expected[key].text() not in calls[key].calls:
            raise expected[key].fault(f"choose from the calls {some(calls[key].calls) or '(none)'}")
    return Example(
        entry,
        values,
        [
            _as_printed(expected[name]) if name in expected.keys() - calls.keys() else None
            for name in names
        ],
        [expected[key].text() if key in expected else None for key in calls],
    )


def _as_printed(entry: Entry) -> list[float]:
    """The numbers that round to it."""
    number, unit = entry.number(), 10.0 ** int(Decimal(entry.value).as_tuple().exponent)
    reach = unit / 2 + FINEST * abs(number)
    return [number - reach, number + reach]
