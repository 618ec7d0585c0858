"""Decides which column of a wide table has the IDs, and which others are measurements."""

import logging
import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from scorer.core.errors import InputError, Message, some
from scorer.core.scales import COUNTS, LINEAR, Scale
from scorer.readers.lookup import KnownIds
from scorer.readers.request import Request
from scorer.readers.tables.delimited import OPENING_ROWS, Delimited
from scorer.readers.tables.headings import (
    ANNOTATION,
    COMPANIONS,
    COUNTER,
    FEATURE,
    SAMPLE,
    heading,
    is_id_heading,
    names_a_quantity,
    quantity_in,
)
from scorer.readers.tables.numbers import is_missing, is_number, is_value, to_number

log = logging.getLogger(__name__)

MAX_ID_COLUMNS = 60  # from either end
EVIDENCE_ROWS = 1000
ALL, PLAIN = "all", "plain"  # choices of values: every column of numbers, and those of no quantity
_EVERYDAY = re.compile("counts?|reads|value|area|signal|expression|estimate|cov(erage)?")
_FAILURE = re.compile(r"\s*([#<>]|fail|error|invalid|filtered|undet|n\.?d\.?\s*$)", re.I)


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
    elif known is None and not of_features and (named := _sample_ids(header, opening[0], ends)):
        found = named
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


def _sample_ids(header: list[str], first: Sequence[str], others: set[int]) -> list[int]:
    """With a sample a row: the column that is headed so, if the first has a date or a group."""
    titles = {
        at: heading(header[at])
        for at in sorted({0, *others})
        if SAMPLE.fullmatch(heading(header[at]))
    }
    surest = [at for at, title in titles.items() if "sample" in title]
    is_fact = (
        len(set(first)) < len(first)
        or _counts_rows(header[0], first)
        or "date" in heading(header[0])
    )
    if not is_fact and (0 in titles or is_id_heading(header[0]) or not heading(header[0])):
        return []
    return (surest or list(titles) * is_fact)[:1]


def _is_headed(title: str, cells: Sequence[str]) -> bool:
    """A lone sample may be called "Sample", but its values are no IDs."""
    named = is_id_heading(title) or FEATURE.fullmatch(heading(title))
    return bool(named) and all(cell.isdigit() or not is_number(cell) for cell in cells)


def _counts_rows(title: str, cells: Sequence[str]) -> bool:
    counts = ([str(at + start) for at in range(len(cells))] for start in (0, 1))
    return len(cells) > 1 and list(cells) in counts and bool(COUNTER.fullmatch(heading(title)))


def _any_known(table: Delimited, known: KnownIds, at: int) -> bool:
    counts = (100, 10**4, 10**6)
    return any(known.count(table.columns_ahead(count, 2**23)[at]) for count in counts)


def _headed_as_notes(table: Delimited, columns: list[int]) -> set[int]:
    """Of columns that would else be samples."""
    headings = {at: heading(table.header[at]) for at in columns}
    notes = {
        at for at, one in headings.items() if ANNOTATION.fullmatch(one) or FEATURE.fullmatch(one)
    }
    for kind, companion in COMPANIONS:
        own = {at for at, one in headings.items() if kind.fullmatch(one)}
        if own and any(companion.fullmatch(heading(title)) for title in table.header):
            notes |= own
    if len(ends := {at for at, one in headings.items() if one in ("start", "end")}) == 2:
        notes |= ends
    for at in (
        at
        for at, one in headings.items()
        if (COUNTER.fullmatch(one) and one != "1") or table.header[at] == "...1"
    ):
        cells = table.columns_ahead(OPENING_ROWS)[at]
        if len(cells) > 2 and all(map(str.isdigit, cells)) and _rise(list(map(int, cells))):
            notes.add(at)
    return notes


def _rise(numbers: list[int]) -> bool:
    return sorted(set(numbers)) == numbers


def without_annotations(
    table: Delimited, columns: list[int], *, samples: bool, spared: Collection[int] = ()
) -> list[int]:
    """Those of the columns that hold measurements. `samples` is whether a column is a sample.

    Those that are `spared` are not judged by their headings.
    """
    opening = table.ahead(OPENING_ROWS)
    notes = {at for at in columns if table.header[at].startswith("_")}
    notes |= _headed_as_notes(table, columns).difference(spared) if samples else set()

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
    if texts := filled.intersection(no_number) - notes:
        # A sample may start with a run of non-detects, in any words.
        later = table.columns_ahead(EVIDENCE_ROWS, 2**19)
        texts = {at for at in texts if 4 * sum(map(is_number, later[at])) <= len(later[at])}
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
    table: Delimited, columns: list[int], lone: str, request: Request, known: KnownIds
) -> tuple[dict[int, str], str | None, Scale | None]:
    """Each sample's name by its column; and if there was a choice of values, which and its scale.

    A column that is headed only by a quantity is the sample `lone`.
    """
    if request.asks_for(ALL) or (request.column is None and request.stored == ALL):
        own = without_annotations(table, columns, samples=True, spared=columns)
        return {at: table.header[at] for at in own}, ALL, None
    listed = {at for at in columns if request.samples and table.header[at] in known}
    own = without_annotations(table, columns, samples=True, spared=listed)
    titles = {at: table.header[at] for at in own}
    if request.column is None and not names_a_quantity("\t".join(titles.values())):
        return titles, None, None
    by_quantity = _by_quantity(table, titles)
    if request.column is not None and not any(map(request.asks_for, by_quantity)):
        words = "[ _.-]*".join(map(re.escape, re.findall(r"[^\W_]+", request.column)))
        beside = re.compile(rf"(?:(.*?)[ _.:|-]+)??{words}|{words}[ _.:|-]+(.+)", re.I)
        found = {at: beside.fullmatch(table.header[at].strip()) for at in columns}
        if named := {at: one[1] or one[2] or lone for at, one in found.items() if one}:
            return named, request.column, None
    names = Counter(rest for own in by_quantity.values() for rest in set(own.values()))
    twice = max(names.values(), default=0) > 1  # whether some sample has two quantities
    if set(by_quantity) <= {PLAIN} or (request.column is None and not twice):
        if _are_all_samples(by_quantity, listed):
            rests = {at: rest for own in by_quantity.values() for at, rest in own.items()}
            return (
                {at: titles[at] if rests[at] or len(rests) > 1 else lone for at in sorted(rests)},
                None,
                None,
            )
        # Samples with odd names, or notes beside the samples: no scale can tell which.
        scales = dict.fromkeys([*by_quantity, ALL])
    else:
        scales = {name: scale_of(name) for name in by_quantity}
    chosen = request.choose(scales, "table")
    if request.column is None:
        others = some(sorted(by_quantity.keys() - {chosen}))
        log.info("Taking the values of %r, and not of %s.", chosen, others)
    # Any of these may have been logged since, so a heading only tells counts from the rest.
    scale = scale_of(chosen) if request.scale and request.scale.counts else None
    return {at: rest or lone for at, rest in by_quantity[chosen].items()}, chosen, scale


def _are_all_samples(by_quantity: dict[str, dict[int, str]], listed: set[int]) -> bool:
    """Beside other names, one such as low_counts or zero_value is just a name."""
    plain = by_quantity.get(PLAIN, {})
    by_chance = all(
        len(own) == 1 and all(own.values()) and _EVERYDAY.fullmatch(quantity)
        for quantity, own in by_quantity.items()
        if quantity != PLAIN
    )
    return len(by_quantity) < 2 or not listed.isdisjoint(plain) or bool(plain and by_chance)


def _by_quantity(table: Delimited, titles: dict[int, str]) -> dict[str, dict[int, str]]:
    """For each quantity, its columns with the rest of their titles. A total is left out."""
    found: dict[str, dict[int, str]] = {}
    for at, title in titles.items():
        quantity, rest = quantity_in(title)
        found.setdefault(quantity or PLAIN, {})[at] = rest
    for quantity, own in list(found.items()):
        if len(bare := [at for at, rest in own.items() if not rest]) == 1 and len(titles) > 1:
            parts = [at for at in (own if len(own) > 1 else titles) if at not in bare]
            cells = table.columns_ahead(OPENING_ROWS)
            total, *terms = np.nan_to_num([list(map(to_number, cells[at])) for at in bare + parts])
            if total.any() and np.allclose(total, np.sum(terms, axis=0), rtol=1e-3):
                log.info("Passed over %r, which is the sum of the samples.", titles[bare[0]])
                del own[bare[0]]
            elif len(own) > 1:
                found[f"each {quantity}"] = {at: own.pop(at) for at in parts}
    return {quantity: own for quantity, own in found.items() if own}


def scale_of(quantity: str) -> Scale | None:
    if quantity == PLAIN or re.search("log|npx|value|expression", quantity):
        return None
    return (
        COUNTS
        if re.search("count|reads", quantity) and not re.search("norm|per", quantity)
        else LINEAR
    )
