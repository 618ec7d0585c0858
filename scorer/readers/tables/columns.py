"""Decides which column of a wide table has the IDs, and which others are measurements."""

import logging
import re
import shlex
from collections import Counter
from collections.abc import Sequence

from scorer.core.errors import InputError, Message, some
from scorer.core.scales import COUNTS, LINEAR, Scale
from scorer.readers.lookup import KnownIds
from scorer.readers.request import Request
from scorer.readers.tables.delimited import OPENING_ROWS, Delimited
from scorer.readers.tables.headings import (
    ANNOTATION,
    FEATURE,
    heading,
    is_id_heading,
    names_a_quantity,
    quantity_in,
)
from scorer.readers.tables.numbers import is_missing, is_number, is_value

log = logging.getLogger(__name__)

MAX_ID_COLUMNS = 60  # from either end
_FAILURE = re.compile(r"\s*(#|fail|error|invalid|n\.?d\.?\s*$)", re.I)
_NO_TITLE = re.compile(r"(x|unnamed0|1|index|row|no)?")  # as R and pandas head their row numbers


def id_column(table: Delimited, known: KnownIds | None, usual: int, *, of_features: bool) -> int:
    """The `usual` one, unless the `known` IDs or the headings show another."""
    header, opening = table.header, table.columns_ahead(OPENING_ROWS, 2**20)
    ends = {*range(len(header))[:MAX_ID_COLUMNS], *range(len(header))[-MAX_ID_COLUMNS:]} - {usual}
    texts = [at for at in sorted(ends) if not all(map(is_value, opening[at]))]
    numeric = all(map(is_value, opening[usual]))
    counted = _counts_rows(header[usual], opening[usual])
    by_title = counted and not of_features  # samples' IDs may be any numbers
    headed = [at for at in sorted(ends) if _is_headed(header[at], () if by_title else opening[at])]
    rivals = sorted({*texts, *headed})
    found = headed[:1] if numeric and not _is_headed(header[usual], opening[usual]) else []
    if known and rivals and (numeric or not _any_known(table, known, usual)):
        columns = table.columns_ahead(10**6, 2**23)
        hits = {at: known.count(columns[at]) for at in [usual] * (not counted) + rivals}
        if any(hits.values()):
            # Numbers match by chance, so there the most matches prove nothing.
            least = 1 if numeric else max(hits.values())
            found = list({columns[at]: at for at in reversed(hits) if hits[at] >= least}.values())
    elif counted and not found:
        found = [at for at in texts if len(set(opening[at])) == len(opening[at])][:1]
    if len(found) > 1:
        option = Message("{feature_column}" if of_features else "{sample_column}")
        titles = [shlex.quote(header[at].strip() or str(at + 1)) for at in sorted(found)]
        detail = "the IDs could be in the column {titles}; choose one with {option}"
        raise InputError(
            "ambiguous_column", Message(detail, titles=" or ".join(titles), option=option)
        )
    if not found and counted and known and of_features and not header[usual].strip():
        detail = "the first column only counts the rows; add the IDs, or give {feature_column} 1"
        raise InputError("no_feature_ids", Message(detail))
    if found and found != [usual]:
        log.info("Taking the IDs from the column %r.", header[found[0]])
    return found[0] if found else usual


def _is_headed(title: str, cells: Sequence[str]) -> bool:
    """A lone sample may be called "Sample", but its values are no IDs."""
    named = is_id_heading(title) or FEATURE.fullmatch(heading(title))
    return bool(named) and all(cell.isdigit() or not is_number(cell) for cell in cells)


def _counts_rows(title: str, cells: Sequence[str]) -> bool:
    counts = ([str(at + start) for at in range(len(cells))] for start in (0, 1))
    return len(cells) > 1 and list(cells) in counts and bool(_NO_TITLE.fullmatch(heading(title)))


def _any_known(table: Delimited, known: KnownIds, at: int) -> bool:
    counts = (100, 10**4, 10**6)
    return any(known.count(table.columns_ahead(count, 2**23)[at]) for count in counts)


def without_annotations(table: Delimited, columns: list[int], *, samples: bool) -> list[int]:
    """Those of the columns that hold measurements. `samples` is whether a column is a sample."""
    opening = table.ahead(OPENING_ROWS)
    headings = {at: heading(table.header[at]) for at in columns} if samples else {}
    places = {"start", "end"} if {"start", "end"} <= set(headings.values()) else set()
    notes = {at for at in columns if table.header[at].startswith("_")}
    notes |= {
        at
        for at, one in headings.items()
        if one in places or ANNOTATION.fullmatch(one) or FEATURE.fullmatch(one)
    }

    # With a row or two, text is likelier a fault, which must be reported.
    no_number, filled = columns if len(opening) > 2 else [], set[int]()
    for line in opening:
        cells = table.cells(*line) if no_number else []
        filled.update(at for at in no_number if not is_missing(cells[at]))
        no_number = [
            at
            for at in no_number
            if is_missing(cells[at]) or not (is_number(cells[at]) or _FAILURE.match(cells[at]))
        ]
    texts = filled.intersection(no_number)
    measured = [at for at in columns if at not in notes and at not in texts]
    # Text between two samples is likelier a third, which must get its error.
    between = range(measured[0], measured[-1]) if samples and measured else ()
    notes |= {at for at in texts if measured and at not in between}
    if notes:
        log.info(
            "Passed over the annotation columns %s.",
            some([table.header[at] for at in sorted(notes)]),
        )
    return sorted(set(columns).difference(notes))


def sample_columns(
    table: Delimited, columns: list[int], lone: str, request: Request
) -> tuple[dict[int, str], str | None, Scale | None]:
    """Each sample's name by its column; and if there was a choice of values, which and its scale.

    A column that is headed only by a quantity is the sample `lone`.
    """
    titles = {at: table.header[at] for at in without_annotations(table, columns, samples=True)}
    if request.column is None and not names_a_quantity("\t".join(titles.values())):
        return titles, None, None
    by_quantity: dict[str, dict[int, str]] = {}
    for at, title in titles.items():
        quantity, rest = quantity_in(title)
        by_quantity.setdefault(quantity or "plain", {})[at] = rest
    if request.column is not None and not any(map(request.asks_for, by_quantity)):
        words = "[ _.-]*".join(map(re.escape, re.findall(r"[^\W_]+", request.column)))
        beside = re.compile(rf"(?:(.*?)[ _.:|-]+)??{words}|{words}[ _.:|-]+(.+)", re.I)
        found = {at: beside.fullmatch(table.header[at].strip()) for at in columns}
        if own := {at: one[1] or one[2] or lone for at, one in found.items() if one}:
            return own, request.column, None
    names = Counter(rest for own in by_quantity.values() for rest in set(own.values()))
    if max(names.values(), default=0) < 2 and not (
        request.column and len(by_quantity) > ("plain" in by_quantity)
    ):
        # No sample has two quantities, so these are samples, and perhaps a total beside them.
        bare = [at for own in by_quantity.values() for at, rest in own.items() if not rest]
        if len(bare) == len(titles):
            return dict.fromkeys(titles, lone) if len(bare) == 1 else titles, None, None
        if bare:
            log.info("Passed over %s, which names no sample.", some([titles[at] for at in bare]))
        return {at: title for at, title in titles.items() if at not in bare}, None, None
    scales = {name: _scale_of(name) for name in by_quantity}
    chosen = request.choose(scales, "table")
    if request.column is None:
        log.info(
            "Taking the values of %r, and not of %s.",
            chosen,
            some(sorted(scales.keys() - {chosen})),
        )
    # Any of these may have been logged since, so a heading only tells counts from the rest.
    scale = scales[chosen] if request.scale and request.scale.counts else None
    return {at: rest or lone for at, rest in by_quantity[chosen].items()}, chosen, scale


def _scale_of(quantity: str) -> Scale | None:
    if quantity == "plain" or re.search("log|npx|value|expression", quantity):
        return None
    return COUNTS if re.search("count|reads", quantity) and "norm" not in quantity else LINEAR
