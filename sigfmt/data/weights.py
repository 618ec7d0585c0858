"""Reads weights that were published, or fitted by R."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from scorer.parts import (
    Floats,
    Indices,
    InputError,
    LinearModel,
    Message,
    Model,
    UsageError,
    loose,
    some,
    sums_to_zero,
)
from scorer.readers import open_bytes, open_lines, refuse_unused, table_lines, to_number, with_point
from sigfmt.data.targets import is_finite_number

log = logging.getLogger(__name__)

AnyModel = TypeVar("AnyModel", bound=Model)

MAX_ROWS = 10**6
# However coarse the printing, a larger sum than this share of the weights' size is no rounding.
MAX_ROUNDING = 0.01

INTERCEPTS = ("intercept", "(intercept)", "(offset)")
_WEIGHT = re.compile(r"weights?|coef(ficient)?s?|beta|estimate|score")
_FEATURE = re.compile(r"feature|gene|symbol|term|name|protein|id")


@dataclass(frozen=True)
class Weights:
    """A linear model on named log values. Its positions count along `features`."""

    features: tuple[str, ...]
    model: LinearModel
    source: str
    adjustment: str | None = None  # what was done to them


def read_weight_rows(path: Path, select: str | None, sheet: str | None) -> list[tuple[str, str]]:
    with open_bytes(path) as stream:
        lines = list(islice(table_lines(stream, sheet), MAX_ROWS + 1))
    if len(lines) > MAX_ROWS:
        raise InputError("too_large", f"there are over {MAX_ROWS} rows; give only the weights")
    if lines and (printed := re.match(r"(\d+) x (\d+) sparse Matrix", lines[0][1])):
        refuse_unused("on what R printed, which is one signature", select=select)
        rows = [text.strip().rpartition(" ")[::2] for _, text in lines[-int(printed[1]) :]]
        if (
            printed[2] != "1"
            or len(lines) - len(rows) not in (1, 2)
            or not all(name for name, _ in rows)
        ):
            raise InputError(
                "bad_weights",
                "R printed several columns, or not all rows; use write.csv on one column",
            )
        return [(name, "0" if weight == "." else weight) for name, weight in rows]

    table = open_lines(iter(lines))
    header, cells = list(map(loose, table.header)), [table.cells(*line) for line in table.rows]
    if len(header) == 2 and math.isfinite(to_number(header[1])) and header[0]:
        header, cells = ["", ""], [table.header, *cells]
    cells = _selected(header, cells, select)
    weight_at = [at for at, name in enumerate(header) if _WEIGHT.fullmatch(name)] or [1] * (
        len(header) == 2
    )
    if len(weight_at) != 1:
        raise InputError(
            "bad_weights", f"head just one of the columns {some(table.header, 9)} `weight`"
        )
    name_at = next(
        (at for at, name in enumerate(header) if _FEATURE.fullmatch(name)), int(weight_at == [0])
    )
    return [(row[name_at], with_point(row[weight_at[0]])) for row in cells]


def _selected(header: list[str], cells: list[list[str]], select: str | None) -> list[list[str]]:
    at = header.index("signature") if "signature" in header else None
    names = [] if at is None else sorted({row[at] for row in cells})
    if at is None:
        refuse_unused("on a table of one signature", select=select)
    if (select is not None or len(names) > 1) and select not in names:
        raise InputError(
            "bad_weights",
            Message(
                "choose with {select} from the signatures {names}",
                names=some(names, 20),
            ),
        )
    cells = [row for row in cells if at is None or select in (None, row[at])]
    if "method" in header and any("rank" in row[header.index("method")] for row in cells):
        raise InputError(
            "bad_weights", "these weights apply to ranks, and a signature's to log values"
        )
    return cells


def parse_weights(
    rows: list[tuple[str, str]], classes: Sequence[str] | None, source: str, *, balance: bool
) -> Weights:
    rows = [(name.strip(), text.strip().replace("\N{MINUS SIGN}", "-")) for name, text in rows]
    if odd := [name for name, text in rows if not (name and is_finite_number(text))]:
        raise InputError(
            "bad_weights", f"{some(odd) or 'a row'} has no name or no finite weight; correct it"
        )
    if classes is not None and len(set(classes)) != 2:
        raise UsageError(
            "unknown_class", Message("{classes} takes two: that of a low score, then of a high one")
        )
    if totals := [name for name, _ in rows if loose(name) in ("total", "sum")]:
        log.info("Passed over %s, which names a summary.", some(totals))
        rows = [row for row in rows if row[0] not in totals]
    offset = sum(float(text) for name, text in rows if loose(name) in INTERCEPTS)
    rows = [(name, text) for name, text in rows if loose(name) not in INTERCEPTS and float(text)]
    if len(dict(rows)) < len(rows) or not rows:
        raise InputError("bad_weights", "give each feature once, and some a weight other than 0")
    found = linear_weights(
        {name: Decimal(text) for name, text in rows}, offset, source, balance=balance
    )
    if classes is None:
        return found
    return replace(found, model=replace(found.model, link="logistic", classes=tuple(classes)))


def linear_weights(
    printed: Mapping[str, Decimal], offset: float, source: str, *, balance: bool = True
) -> Weights:
    numbers = list(printed.values())
    weights, adjustment = _balanced(numbers) if balance else (np.array(numbers, float), None)
    model = LinearModel(
        np.arange(len(weights)),
        weights[None],
        (float(offset),),
        "identity",
        (),
        sums_to_zero(weights),
    )
    return Weights(tuple(printed), model, source, adjustment)


def _balanced(printed: list[Decimal]) -> tuple[Floats, str | None]:
    """Weights that miss a zero sum only by their rounding are each moved within it."""
    weights = np.array(printed, float)
    if sums_to_zero(weights):
        return weights, None
    # Trailing zeros may be gone, so the longest weight shows the precision, in places or in digits.
    places = np.array([int(number.as_tuple().exponent) for number in printed])
    digits = np.array([len(number.as_tuple().digits) for number in printed])
    longest = np.maximum(places.min(), places + digits - digits.max())
    # But where most of the long ones end sooner, the longest was printed otherwise than they were.
    usual = np.quantile(places[digits >= min(3, digits.max())], 0.5, method="lower")
    units = 10.0 ** np.maximum(longest, np.minimum(places, usual))
    total = weights.sum()
    if abs(total) > min(units.sum() / 2, MAX_ROUNDING * np.abs(weights).sum()):
        return weights, None
    note = f"the printed weights summed to {total:.3g}; each was moved within its rounding"
    log.info("Adjusted: %s.", note)
    return weights - total * units / units.sum(), note


def moved(model: AnyModel, positions: Indices) -> AnyModel:
    """With its features at other positions, which the format wants rising in a linear model."""
    own: Any = model
    if isinstance(model, LinearModel):
        order = positions.argsort()
        own, positions = replace(model, weights=model.weights.take(order, axis=1)), positions[order]
    return cast(AnyModel, replace(own, positions=positions))
