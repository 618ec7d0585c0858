"""Reads weights that were published, or fitted by R or scikit-learn."""

import logging
import math
import os
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.errors import InputError, UsageError, blame, some
from scorer.core.identifiers import loose
from scorer.core.models import Model, sums_to_zero
from scorer.readers.streams import open_bytes
from scorer.readers.tables.delimited import open_lines, table_lines
from scorer.readers.tables.numbers import is_number
from scorer.signature import Signature
from sigfmt.export.building import Weights, adopt, column_names
from sigfmt.export.manifest import Origin

log = logging.getLogger(__name__)

MAX_ROWS = 10**6
# However coarse the printing, a larger sum than this share of the weights' size is no rounding.
MAX_ROUNDING = 0.01

_INTERCEPTS = ("intercept", "(intercept)", "(offset)")
_WEIGHT = re.compile(r"weights?|coef(ficient)?s?|beta|estimate|score")
_FEATURE = re.compile(r"feature|gene|symbol|term|name|protein|id")


def import_weights(
    weights: Any,
    *,
    features: Sequence[str] | None = None,
    classes: Sequence[str] | None = None,
    select: str | None = None,
    **options: Any,
) -> Signature:
    """A signature from a file, a mapping by feature, or a fitted linear scikit-learn model.

    `classes` says that the score is the log odds of the second of two. `select` picks one
    signature from a table of several. `features` names a model's columns if it does not. The other
    options are those of `sigfmt import`.
    """
    if hasattr(weights, "coef_"):
        found = _of_estimator(weights, features)
    elif isinstance(weights, str | os.PathLike):
        with blame(weights):
            found = _of_texts(_read_rows(Path(weights), select), classes, "a table of weights")
    elif hasattr(weights, "items"):
        rows = [(str(name), str(weight)) for name, weight in weights.items()]
        found = _of_texts(rows, classes, "a list of weights")
    else:
        raise UsageError(
            "bad_weights", "give a file, a mapping, or one fitted linear model, not a pipeline"
        )
    if not found.model.zero_sum:
        log.warning("The weights do not sum to zero, so the scores change with a sample's level.")
    if features is not None and isinstance(options.get("reference"), np.ndarray):
        options["features"] = features
    return adopt(found, **options)


def _read_rows(path: Path, select: str | None) -> list[tuple[str, str]]:
    with open_bytes(path) as stream:
        lines = list(islice(table_lines(stream), MAX_ROWS + 1))
    if len(lines) > MAX_ROWS:
        raise InputError("too_large", f"there are over {MAX_ROWS} rows; give only the weights")
    if lines and (printed := re.match(r"(\d+) x (\d+) sparse Matrix", lines[0][1])):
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
    if len(header) == 2 and is_number(header[1]) and header[0]:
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
    return [(row[name_at], row[weight_at[0]].replace(",", ".")) for row in cells]


def _selected(header: list[str], cells: list[list[str]], select: str | None) -> list[list[str]]:
    at = header.index("signature") if "signature" in header else None
    names = [] if at is None else sorted({row[at] for row in cells})
    if (select is not None or len(names) > 1) and select not in names:
        raise InputError(
            "bad_weights", f"choose with --select from the signatures {some(names, 20) or '(none)'}"
        )
    cells = [row for row in cells if at is None or select in (None, row[at])]
    if "method" in header and any("rank" in row[header.index("method")] for row in cells):
        raise InputError(
            "bad_weights", "these weights apply to ranks, and a signature's to log values"
        )
    return cells


def _of_texts(rows: list[tuple[str, str]], classes: Sequence[str] | None, source: str) -> Weights:
    rows = [(name.strip(), text.strip().replace("\N{MINUS SIGN}", "-")) for name, text in rows]
    if odd := [
        name for name, text in rows if not (name and is_number(text) and math.isfinite(float(text)))
    ]:
        raise InputError(
            "bad_weights", f"{some(odd) or 'a row'} has no name or no finite weight; correct it"
        )
    if classes is not None and len(set(classes)) != 2:
        raise UsageError(
            "unknown_class", "--classes takes two: that of a low score, then of a high one"
        )
    offset = sum(float(text) for name, text in rows if loose(name) in _INTERCEPTS)
    rows = [(name, text) for name, text in rows if loose(name) not in _INTERCEPTS and float(text)]
    weights, adjustment = _balanced([Decimal(text) for _, text in rows])
    link = "identity" if classes is None else "logistic"
    model = Model(
        np.arange(len(rows)),
        weights[None],
        (float(offset),),
        link,
        tuple(classes or ()),
        sums_to_zero(weights),
    )
    return Weights(tuple(name for name, _ in rows), model, Origin(source, adjustment))


def _balanced(printed: list[Decimal]) -> tuple[Floats, str | None]:
    """Weights that miss a zero sum only by their rounding are each moved within it."""
    weights = np.array(printed, float)
    if sums_to_zero(weights):
        return weights, None
    # Trailing zeros may be gone, so the longest weight shows the precision.
    finest = min(int(number.as_tuple().exponent) for number in printed)
    digits = max(len(number.as_tuple().digits) for number in printed)
    units = 10.0 ** np.array([max(finest, number.adjusted() - digits + 1) for number in printed])
    total = weights.sum()
    if abs(total) > min(units.sum() / 2, MAX_ROUNDING * np.abs(weights).sum()):
        return weights, None
    note = f"the printed weights summed to {total:.3g}; each was moved within its rounding"
    log.info("Adjusted: %s.", note)
    return weights - total * units / units.sum(), note


def _of_estimator(estimator: Any, features: Sequence[str] | None) -> Weights:
    kind, classes = type(estimator).__name__, tuple(map(str, getattr(estimator, "classes_", ())))
    coefficients = estimator.coef_
    weights = np.atleast_2d(
        coefficients.toarray() if hasattr(coefficients, "toarray") else coefficients
    ).astype(float)
    pairwise = len(classes) > 2 and hasattr(estimator, "support_")
    if pairwise or len(weights) != (len(classes) if len(classes) > 2 else 1):
        raise UsageError(
            "bad_weights", f"this {kind} has no single score a class; fit one that has"
        )
    names = column_names(estimator, features, weights.shape[1])
    link = "identity"
    if kind in ("LogisticRegression", "LogisticRegressionCV", "LinearDiscriminantAnalysis"):
        link = "logistic" if len(classes) == 2 else "softmax"
    offsets = tuple(np.broadcast_to(estimator.intercept_, len(weights)).astype(float).tolist())
    used = np.flatnonzero(weights.any(axis=0))
    model = Model(used, weights[:, used], offsets, link, classes, sums_to_zero(weights))
    return Weights(names, model, Origin(f"scikit-learn's {kind}", None))
