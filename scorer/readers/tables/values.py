"""Reads a table of values, with features in rows or in columns."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from scorer.core.errors import ERROR, InputError, Reason
from scorer.core.identifiers import SPREADSHEET_DATE, explain_mismatch, loose, stems
from scorer.core.samples import Samples
from scorer.core.scales import COUNTS
from scorer.readers.request import Request
from scorer.readers.spool import Spool
from scorer.readers.streams import Stream
from scorer.readers.tables.delimited import (
    Delimited,
    Line,
    is_data,
    is_id_heading,
    split,
    table_lines,
)
from scorer.readers.tables.dialects import Dialect
from scorer.readers.tables.numbers import NumberReader, is_value, picked
from scorer.readers.tables.preambles import unwrapped
from scorer.readers.tables.reshaping import shaped, without_annotations

log = logging.getLogger(__name__)

BLOCK_CHARACTERS = 2**17
LOOK_AHEAD_CHARACTERS = 2**25
# Rows that are looked at even if unwanted, for the header's sake and the decimal mark's.
OPENING_ROWS = 20
SETTINGS_LINES, SHORT_LINE = 100, 2000
# What a table of wells has somewhere, and few other tables do.
_QPCR = re.compile(r"\b(?:c[tqp\N{CYRILLIC SMALL LETTER TE}(]|crt|mean_?c|well|value)", re.I)
SUMMARIES = {"total", "sum", "mean", "average"}
# The reads that HTSeq, STAR and taxonomic profilers could not assign.
_UNASSIGNED = re.compile(r"__[a-z_A-Z]+$|N_(unmapped|multimapping|noFeature|ambiguous)$|UNMAPPED$")
_is_plain = re.compile(r"\w+", re.A).fullmatch
_SAMPLES = re.compile("sample|patient", re.I)


def read_table(stream: Stream, name: str, request: Request) -> Samples:
    """A lone sample that has no name gets `name`."""
    lines = table_lines(stream)
    start = _short_lines(lines)
    if _QPCR.search("\n".join(text[:SHORT_LINE] for _, text in start)):
        from scorer.readers.qpcr.exports import read_export

        if wells := read_export(start, lines, request):
            return wells
    lines, collected = unwrapped(chain(start, lines))
    shape = shaped(lines, name, request)
    if request.scale and request.scale.cycles and not shape.scale:
        from scorer.readers.qpcr.wide import namesakes_as_replicates, with_infinities

        table = with_infinities(shape.table)
        return namesakes_as_replicates(_read_values(table, request, shape.dialect))
    samples = _read_values(shape.table, request, shape.dialect)
    lanes = []
    if collected:
        from scorer.readers.rcc import collected_lanes

        lanes = collected_lanes(collected, len(samples.names))
    scale = shape.scale or (COUNTS if lanes else None)
    return replace(samples, scale=scale, column=shape.column, lanes=lanes)


def _short_lines(lines: Iterator[Line]) -> list[Line]:
    """As many as an instrument may write above its wells. A long one ends them."""
    start = []
    for line in islice(lines, SETTINGS_LINES):
        start.append(line)
        if len(line[1]) > SHORT_LINE:
            break
    return start


def _read_values(table: Delimited, request: Request, dialect: Dialect | None) -> Samples:
    features = () if request.whole else request.features
    known = {stem for name in request.features or request.samples for stem in stems(name)}
    features_in_rows = True
    if dialect is None:
        table, features_in_rows = _oriented(table, known, of_features=bool(request.features))
        _check_header(table.header, known)
        table, numbered = _with_ids(table, known)
        features_in_rows &= not numbered
    named = [at for at, name in enumerate(table.header) if at and name.strip()]
    columns = [at for at in named if not _is_summary(table.header[at])]
    if features and not features_in_rows:
        columns = [at for at in columns if _is_wanted(table.header[at], known)] or columns[:20]
    else:
        table, columns = without_annotations(table, columns, samples=features_in_rows)
    if not columns:
        raise InputError("no_data", "there is no named column beside the IDs; check the export")
    wanted_rows = known if features and features_in_rows else None

    numbers = NumberReader(table.saved_with, small=bool(request.scale and request.scale.cycles))
    table, opening_ids = _opened(table, columns, wanted_rows, numbers)
    ids: list[str] = []
    spool = Spool(features_in_rows=features_in_rows, in_memory=request.whole)
    faults: dict[int, Reason] = {}
    # A sample's row stays whole, and its wanted cells are picked as they are parsed.
    late = (
        None if features_in_rows or named == columns else np.searchsorted(named, columns).tolist()
    )
    rows = _rows(table, named if late else columns, wanted_rows)
    for block in _blocks(row for row in rows if row[1].strip() or not features_in_rows):
        first = len(ids)
        ids += [name for _, name, _ in block]
        values, strays = numbers.read([(number, text) for number, _, text in block], late)
        for row, column, cell in strays:
            number, name, _ = block[row]
            sample = column if features_in_rows else first + row
            where = f"line {number} ({name:.40}), column {table.header[columns[column]]:.40}"
            detail = f"{where}: {cell!r:.40} is not a number; correct it, or write NA if missing"
            faults.setdefault(sample, Reason("not_a_number", detail, ERROR))
        if dialect and dialect.zero_is_missing:
            values[values == 0] = np.nan
        spool.add(values)
    numbers.finish()

    if not ids:
        found = [*opening_ids[:2], *table.header[1:2], *opening_ids[2:], *table.header[2:20]]
        mismatch = explain_mismatch(list(features), found)
        raise InputError("no_matching_features", f"no feature ID matches: {mismatch}")
    headings = [table.header[at] for at in columns]
    if features_in_rows:
        return Samples(headings, [name.strip() for name in ids], spool, faults=faults)
    if not all(map(str.strip, ids)):
        raise InputError("no_sample_id", "a row has values but no sample ID; name the sample")
    return Samples(ids, [name.strip() for name in headings], spool, faults=faults)


def _is_wanted(name: str, known: set[str]) -> bool:
    """A date is read too, so that its damage can be named."""
    if _is_plain(name):  # as most are: its own stem, and no date
        return name.lower() in known
    return (
        name in known
        or not known.isdisjoint(stems(name))
        or SPREADSHEET_DATE.fullmatch(name) is not None
    )


def _with_ids(table: Delimited, known: set[str]) -> tuple[Delimited, bool]:
    """Number the rows if the first column holds measurements. They can then only be samples."""
    opening = list(islice(table.rows, OPENING_ROWS))
    rows, ids = chain(opening, table.rows), [_cut(text, table.separator)[0] for _, text in opening]
    # An ID such as 24.1 has few decimals, and no feature's name above it.
    precise = any(re.search(r"[.,]\d{3,}[1-9]", name) for name in ids)
    measured = all(map(is_value, ids)) and (precise or _hits(table.header[:1], known) > 0)
    if not measured or is_id_heading(table.header[0]) or not table.header[0] or known & set(ids):
        return replace(table, rows=rows), False
    log.info("The first column holds measurements, so the samples are numbered.")
    numbered = ((line, f"{at}{table.separator}{text}") for at, (line, text) in enumerate(rows, 1))
    return replace(table, header=["sample", *table.header], rows=numbered), True


def _is_summary(name: str) -> bool:
    if _UNASSIGNED.match(name):
        return True
    if summary := loose(name) in SUMMARIES:
        log.info("Passed over %r, which names a summary.", name)
    return summary


def _oriented(table: Delimited, known: set[str], *, of_features: bool) -> tuple[Delimited, bool]:
    """Whether the features are in rows: by where the known IDs stand, or else by the corner."""
    in_header, by_corner = _hits(table.header[1:], known), not _SAMPLES.match(table.header[0])
    if not known or not (in_header or (of_features and not by_corner)):
        return table, of_features if known else by_corner
    # Numbered samples can look like Entrez IDs, so the first column gets its say.
    ahead, size = [], 0
    for line in table.rows:
        ahead.append(line)
        if (size := size + len(line[1])) > LOOK_AHEAD_CHARACTERS:
            break
    in_column = _hits((_cut(text, table.separator)[0] for _, text in ahead), known)
    if in_header and max(in_header, in_column) <= 2 * min(in_header, in_column):
        raise InputError(
            "ambiguous_orientation",
            f"{in_header} known IDs are in the header and {in_column} in the first column, so "
            "samples cannot be told from features; give the samples IDs of their own",
        )
    table = replace(table, rows=chain(ahead, table.rows))
    return table, (in_column > in_header) == of_features


def _hits(names: Iterable[str], known: set[str]) -> int:
    return sum(not known.isdisjoint(stems(name)) for name in set(names))


def _check_header(header: list[str], known: set[str]) -> None:
    # Whole numbers are common as IDs, so they pass for a header unless a known ID leads them.
    names = "".join(header[1:])
    measured = _hits(header[:1], known) or "." in names or "," in names
    if measured and is_data(header) and all(map(is_value, header[1:])):
        raise InputError(
            "no_header", "the first row holds values; add a header that names each column"
        )


def _cut(line: str, separator: str) -> tuple[str, str]:
    """A row's ID, and the rest of its line."""
    name, _, rest = line.partition(separator)
    if '"' not in name:
        return name, rest
    if name.count('"') == 2 and name[0] == name[-1] == '"':
        return name[1:-1], rest
    return split(line, separator)[0], line


def _opened(
    table: Delimited, columns: list[int], wanted: set[str] | None, numbers: NumberReader
) -> tuple[Delimited, list[str]]:
    """Check the first rows, wanted or not, and give their IDs."""
    opening, ids = list(islice(table.rows, OPENING_ROWS)), list[str]()
    if not opening:
        raise InputError("no_data", "there is a header but no data; check the export")
    for number, line in opening:
        cells = table.named_cells(number, line)
        unwanted = wanted is not None and not _is_wanted(cells[0], wanted)
        if not ids and unwanted and not any(is_value(cells[at]) for at in columns):
            raise InputError(
                "not_a_number",
                f"line {number} holds no number; leave one header line above the values",
            )
        ids.append(cells[0])
        numbers.observe(number, picked(cells, columns))
    return replace(table, rows=chain(opening, table.rows)), ids


def _rows(
    table: Delimited, columns: list[int], wanted: set[str] | None
) -> Iterator[tuple[int, str, str]]:
    """The line number, ID and tab-separated cells of each wanted row. All rows must be whole."""
    separator, width = table.separator, len(table.header)
    for number, line in table.rows:
        name, rest = _cut(line, separator)
        keep = wanted is None or _is_wanted(name, wanted)
        # Most rows are unwanted or wanted whole, and need not be split into cells.
        plain = '"' not in rest and line.count(separator) == width - 1
        if plain and not keep:
            continue
        if plain and len(columns) == width - 1 and (separator == "\t" or "\t" not in rest):
            text = rest.replace(separator, "\t")
        else:
            text = picked(table.named_cells(number, line), columns)
        if keep and not _is_summary(name):
            yield number, name, text


def _blocks(rows: Iterable[tuple[int, str, str]]) -> Iterator[list[tuple[int, str, str]]]:
    block, size = [], 0
    for row in rows:
        block.append(row)
        if (size := size + len(row[2])) > BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block
