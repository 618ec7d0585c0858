"""Brings a table of any dialect to one shape: a column of IDs, then the values."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice, starmap

from scorer.core.errors import InputError
from scorer.core.scales import Scale
from scorer.readers.lookup import KnownIds
from scorer.readers.request import Request
from scorer.readers.tables.columns import id_column
from scorer.readers.tables.delimited import Delimited, Line, open_lines, split
from scorer.readers.tables.dialects import DIALECTS, Dialect
from scorer.readers.tables.headings import heading, names_a_quantity
from scorer.readers.tables.long_form import Record, long_columns, widened
from scorer.readers.tables.numbers import NumberReader, is_value, picked, without_thousands

log = logging.getLogger(__name__)

HEADER_WITHIN = 30
_SILAC = re.compile(r"Ratio.[HM].L|(^|\t)Intensity.H(\t|$)", re.I)
_CHANNEL = re.compile(r"(\d+|[LMH])(?:[ .](.+))?")


@dataclass(frozen=True)
class Shaped:
    table: Delimited
    settled: bool = False  # whether it is known to have a feature a row, and a sample a column
    zero_is_missing: bool = False
    scale: Scale | None = None
    column: str | None = None  # the choice that was made, if there was one to make
    housekeeping: list[str] = field(default_factory=list)  # which fills as the rows are read
    measured: bool = False  # whether every column beside the IDs is known to be a sample


def shaped(lines: Iterator[Line], name: str, request: Request, known: KnownIds) -> Shaped:
    """`name` is what the sample is called if the table has just one, and does not say."""
    start = list(islice(lines, HEADER_WITHIN))
    for at, (_, text) in enumerate(start):
        # A header starts with words. Checking that first spares splitting rows of numbers.
        for separator in "\t;," if re.search(r"[\t;,]\W*[a-zA-Z]", text[:2000]) else "":
            header = split(text, separator)
            headings = set(map(heading, header))
            for dialect in DIALECTS:
                if headings.issuperset(dialect.marks.split()) and _suits(
                    dialect, headings, request
                ):
                    table = Delimited(separator, header, chain(start[at + 1 :], lines), separator)
                    return _in_dialect(_ungrouped(table, request), dialect, name, request, known)
    stated = request.feature_column or request.sample_column
    title = "" if not stated or stated.isdecimal() else stated.strip().casefold()
    table = _one_header(_ungrouped(open_lines(chain(start, lines), title), request))
    if columns := long_columns(table, request, known):
        rows = ((line, table.cells(line, text)) for line, text in table.rows)
        records = (Record(line, *(cells[at].strip() for at in columns)) for line, cells in rows)
        header, wide = widened(records, _wanted(request, known), None)
        long = Delimited("\t", ["id", *header], wide, table.saved_with)
        return Shaped(long, settled=True, column=request.column, measured=True)
    if stated:
        return Shaped(table.led_by(table.place(stated)))
    # Known IDs in the header are those of the other kind than the rows'.
    across = known.count(table.header[1:]) > 0
    first = id_column(
        table, None if across else known, 0, of_features=bool(request.features) != across
    )
    return Shaped(table.led_by(first))


def _suits(dialect: Dialect, headings: set[str], request: Request) -> bool:
    """Whoever names columns that a dialect has no use for means a plain table."""
    if dialect.samples:
        own = [wanted for wanted, _ in dialect.values.values()]
        other = request.column and heading(request.column) in headings.difference(own)
        has_samples = not headings.isdisjoint(dialect.samples.split()) or request.sample_column
        return not other and bool(
            has_samples or not (request.feature_column or dialect.ids == "protein")
        )
    return request.sample_column is None


def _wanted(request: Request, known: KnownIds) -> KnownIds | None:
    return known if request.features and not request.whole else None


def _ungrouped(table: Delimited, request: Request) -> Delimited:
    if request.decimal is None:
        return table
    plain = without_thousands(table.separator, request.decimal)
    return replace(table, rows=((line, plain(text)) for line, text in table.rows))


def _one_header(table: Delimited) -> Delimited:
    """A second line that says what each column holds becomes part of the first."""
    cells = [own[0].strip() for own in table.columns_ahead(1)[1:] if own]
    if (
        cells
        and any(map(names_a_quantity, cells[:9]))
        and all(cells)
        and not any(map(is_value, cells))
    ):
        next(table.rows)
        if len(set(cells)) > 1:
            pairs = zip(table.header[1:], cells, strict=True)
            table.header[1:] = [f"{title} {cell}" for title, cell in pairs]
    return table


def _in_dialect(
    table: Delimited, dialect: Dialect, name: str, request: Request, known: KnownIds
) -> Shaped:
    headings = list(map(heading, table.header))

    def place(names: str) -> int:
        for one in names.split():
            if one in headings:
                return headings.index(one)
        cause = f"this {dialect.name} file has no column {names.split()[0]}"
        raise InputError("no_header", f"{cause}; {dialect.lacking}")

    sample_at = (
        place(dialect.samples)
        if dialect.samples and not request.sample_column
        else table.place(request.sample_column or "1")
    )
    id_at, scale, choice = place(dialect.ids), dialect.scale, None
    if request.feature_column:
        id_at = table.place(request.feature_column)
    elif request.features:
        id_at = id_column(table, known, id_at, of_features=True)
    columns = {
        at: title
        for at, (title, one) in enumerate(zip(table.header, headings, strict=True))
        if at != id_at and one not in dialect.marks.split()
    }
    if dialect.values:
        offered = _offered(table.header, dialect, name, request)
        scales = {key: dialect.values[key][1] for key in offered}
        titles = {key: dialect.values[key][0] for key in offered}
        # A choice that was made for another format says nothing of one that offers none.
        choosing = request if len(dialect.values) > 1 else Request()
        choice = choosing.choose(scales, f"{dialect.name} file", titles)
        if len(offered) > 1 and not (request.column or request.stored):
            log.info("Taking the values of %r.", choice)
        columns, scale = offered[choice], scales[choice]
        if len(dialect.values) == 1 and not any(map(request.asks_for, (choice, titles[choice]))):
            choice = None
    voids = [
        (headings.index(key), re.compile(cell, re.I))
        for key, cell in dialect.skip.items()
        if key in headings
    ]
    marks, housekeeping = list(map(place, dialect.housekeeping.split())), []

    def records() -> Iterator[tuple[int, list[str]]]:
        least = max(columns) if dialect.values else 0
        for line, text in table.rows:
            whole = not dialect.ragged or (
                text.count(table.separator) < least and not text.startswith("N_")
            )
            cells = table.cells(line, text if whole else text + table.separator * len(headings))
            if not any(void.fullmatch(cells[at].strip()) for at, void in voids):
                if any(heading(cells[at]) == "housekeeping" for at in marks):
                    housekeeping.append(cells[id_at].strip())
                yield line, cells

    if dialect.samples:
        if request.sample_column is None and "filename" in headings:
            sample_at = _by_file(table, sample_at, headings.index("filename"), dialect)
        parts = [
            at
            for at, one in enumerate(headings)
            if dialect.summed and re.search(dialect.summed, one)
        ]
        value_at = min(columns)
        rows = (
            Record(
                line,
                cells[id_at].strip(),
                cells[sample_at].strip(),
                cells[value_at].strip(),
                tuple(cells[at] for at in parts) if dialect.summed else None,
            )
            for line, cells in records()
        )
        numbers = (
            None
            if dialect.summed is None
            else NumberReader(table.saved_with, ungrouped=bool(request.decimal))
        )
        header, lines = widened(rows, _wanted(request, known), numbers)
    else:
        header, order = list(columns.values()), [id_at, *columns]
        lines = ((line, picked(cells, order)) for line, cells in records())
    wide = Delimited("\t", ["id", *header], lines, table.saved_with)
    measured = bool(dialect.values)
    return Shaped(wide, True, dialect.zero_is_missing, scale, choice, housekeeping, measured)


def _by_file(table: Delimited, replicates: int, files: int, dialect: Dialect) -> int:
    """The column of the samples. Skyline's replicate may be a note that several runs share."""
    if dialect.summed is None or replicates == files:
        return replicates
    table.rows = iter(lines := list(table.rows))
    pairs = {(cells[replicates], cells[files]) for cells in starmap(table.cells, lines)}
    if len(dict(pairs)) == len(pairs):
        return replicates
    log.info("A replicate spans several files, so each file is taken as a sample.")
    return files


def _offered(
    header: list[str], dialect: Dialect, name: str, request: Request
) -> dict[str, dict[int, str]]:
    """For each kind of value that the file has, the samples by column."""
    offered, bare = {}, {}
    for key, (wanted, _) in dialect.values.items():
        bare[key] = {
            at: name for at, title in enumerate(header) if heading(title) == heading(wanted)
        }
        if wanted.endswith("*"):
            start = "[ .]?".join(wanted[:-1]) + r"[ .](?!peptides$|count[ .]|corrected[ .])(.+)"
            found = enumerate(map(re.compile(start, re.I).fullmatch, header))
            offered[key] = {at: one[1] for at, one in found if one}
            if wanted.startswith("reporter") or _SILAC.search("\t".join(header)):
                offered[key] = _channels(offered[key])
    # A heading with no sample's name is the total of the others, if there are any.
    found_any = {key: own for key, own in offered.items() if own} or {
        key: own for key, own in bare.items() if own
    }
    # So are the intensities of a plex, beside its reporters.
    reporters = [key for key in ("reporter", "uncorrected") if key in found_any]
    if len(reporters) > 1 and not (request.column or request.stored):
        del reporters[1]
    if not found_any:
        raise InputError("no_data", f"this {dialect.name} file has no quantities; export them too")
    return {key: found_any[key] for key in reporters or found_any}


def _channels(columns: dict[int, str]) -> dict[int, str]:
    """In a labelled experiment the samples are the channels, and the other columns their sums."""
    labels = {at: found for at, name in columns.items() if (found := _CHANNEL.fullmatch(name))}
    kinds = {found[1] for found in labels.values()}
    if len(labels) < len(columns) and not {"L", "H"} <= kinds:
        return columns
    by_plex = {at: found[0] for at, found in labels.items() if found[2]}
    totals = {found[1] for found in labels.values() if not found[2]}
    return (
        by_plex
        if by_plex and totals <= {labels[at][1] for at in by_plex}
        else {at: columns[at] for at in labels}
    )
