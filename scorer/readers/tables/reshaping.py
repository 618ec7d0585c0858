"""Brings a table of any dialect to one shape: a column of IDs, then a column a sample."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from scorer.core.errors import InputError, some
from scorer.core.scales import Scale
from scorer.readers.request import Request
from scorer.readers.tables.delimited import Delimited, Line, open_lines, split
from scorer.readers.tables.dialects import ANNOTATIONS, DIALECTS, Dialect
from scorer.readers.tables.numbers import NumberReader, is_missing, is_number, to_number
from scorer.readers.tables.preambles import heading

log = logging.getLogger(__name__)

HEADER_WITHIN = 30
JUDGED_ROWS = 20
_FAILURE = re.compile(r"\s*(#|fail|error|invalid|n\.?d\.?\s*$)", re.I)


@dataclass(frozen=True)
class Shaped:
    table: Delimited
    dialect: Dialect | None = None
    scale: Scale | None = None
    column: str | None = None  # the choice that was made, if there was one to make


def shaped(lines: Iterator[Line], name: str, request: Request) -> Shaped:
    """`name` is what the sample is called if the table has just one, and does not say."""
    start = list(islice(lines, HEADER_WITHIN))
    for at, (_, text) in enumerate(start):
        # A header starts with words. Checking that first spares splitting rows of numbers.
        for separator in "\t;," if re.search(r"[\t;,]\W*[a-zA-Z]", text[:2000]) else "":
            header = split(text, separator)
            headings = set(map(heading, header))
            for dialect in DIALECTS:
                if headings.issuperset(dialect.marks.split()):
                    table = Delimited(separator, header, chain(start[at + 1 :], lines), separator)
                    return _in_dialect(table, dialect, name, request)
    return Shaped(open_lines(chain(start, lines)).ids_first())


def _in_dialect(table: Delimited, dialect: Dialect, name: str, request: Request) -> Shaped:
    headings = list(map(heading, table.header))

    def place(names: str) -> int:
        for one in names.split():
            if one in headings:
                return headings.index(one)
        raise InputError(
            "no_header", f"this {dialect.name} file has no column {names.split()[0]}; export it"
        )

    id_at, scale, choice = place(dialect.ids), dialect.scale, None
    columns = {
        at: title
        for at, title in enumerate(table.header)
        if at != id_at and headings[at] not in ANNOTATIONS
    }
    if dialect.values:
        offered = {
            key: _value_columns(table.header, wanted, name)
            for key, (wanted, _) in dialect.values.items()
        }
        scales = {key: dialect.values[key][1] for key, found in offered.items() if found}
        # A choice that was made for another format says nothing of one that offers none.
        choice = (request if len(dialect.values) > 1 else Request()).choose(scales, dialect.name)
        columns, scale = offered[choice], scales[choice]
    voids = [
        (headings.index(key), re.compile(cell, re.I))
        for key, cell in dialect.skip.items()
        if key in headings
    ]

    def records() -> Iterator[tuple[int, list[str]]]:
        padding = table.separator * len(headings) * dialect.ragged
        for number, line in table.rows:
            cells = table.cells(number, line + padding)
            if not any(void.fullmatch(cells[at].strip()) for at, void in voids):
                yield number, cells

    if dialect.samples:
        header, rows = _widened(
            records(), id_at, place(dialect.samples), min(columns), dialect, table.saved_with
        )
    else:
        header = list(columns.values())
        rows = (
            (number, "\t".join(cells[at] for at in (id_at, *columns)))
            for number, cells in records()
        )
    chosen = choice if len(dialect.values) > 1 or request.asks_for(choice or "") else None
    return Shaped(Delimited("\t", ["id", *header], rows, table.saved_with), dialect, scale, chosen)


def _value_columns(header: list[str], wanted: str, name: str) -> dict[int, str]:
    if not wanted.endswith("*"):
        return {at: name for at, title in enumerate(header) if heading(title) == wanted}
    prefix = re.compile("[ .]?".join(wanted[:-1]) + "[ .](?!peptides$)(.+)", re.I)
    return {at: found[1] for at, title in enumerate(header) if (found := prefix.fullmatch(title))}


def _widened(
    records: Iterator[tuple[int, list[str]]],
    id_at: int,
    sample_at: int,
    value_at: int,
    dialect: Dialect,
    separator: str,
) -> tuple[list[str], Iterator[Line]]:
    features: dict[str, tuple[int, dict[str, str]]] = {}
    parts: dict[tuple[str, str], list[str]] = {}
    samples: dict[str, None] = {}
    numbers = NumberReader(separator)
    for number, cells in records:
        feature, sample, value = cells[id_at], cells[sample_at], cells[value_at].strip()
        samples[sample], values = None, features.setdefault(feature, (number, {}))[1]
        if is_missing(value):
            continue
        if dialect.summed:
            numbers.observe(number, value)
            parts.setdefault((feature, sample), []).append(value)
        elif values.setdefault(sample, value) != value:
            raise InputError(
                "duplicate_feature",
                f"line {number} gives {feature} a second value in {sample}; keep one",
            )
    numbers.finish()
    for (feature, sample), texts in parts.items():
        strays = [text for text in texts if not is_number(text)]
        total = sum(sorted(map(to_number, texts)))
        features[feature][1][sample] = strays[0] if strays else f"{total:.16e}"
    rows = (
        (number, "\t".join([feature, *(values.get(sample, "") for sample in samples)]))
        for feature, (number, values) in features.items()
    )
    return list(samples), rows


def without_annotations(
    table: Delimited, columns: list[int], *, samples: bool
) -> tuple[Delimited, list[int]]:
    """Those of the columns that hold measurements. `samples` is whether a column is a sample."""
    opening = list(islice(table.rows, JUDGED_ROWS))
    headings = {at: heading(table.header[at]) for at in columns}
    known = (
        ANNOTATIONS
        if {"start", "end"} <= set(headings.values())
        else ANNOTATIONS - {"start", "end"}
    )
    notes = {
        at
        for at in columns
        if table.header[at].startswith("_") or (samples and headings[at] in known)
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
    return replace(table, rows=chain(opening, table.rows)), sorted(set(columns).difference(notes))
