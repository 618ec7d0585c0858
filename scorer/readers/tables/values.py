"""Reads a table of values, with features in rows or in columns."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from scorer.core.errors import ERROR, InputError, Message, Reason, some
from scorer.core.identifiers import SPREADSHEET_DATE, loose
from scorer.core.samples import Samples
from scorer.core.scales import COUNTS, CT
from scorer.readers.lookup import KnownIds, explain_mismatch
from scorer.readers.request import Request
from scorer.readers.sample_sheet import without_unit
from scorer.readers.spool import Spool
from scorer.readers.streams import Stream
from scorer.readers.tables.columns import ALL, PLAIN, sample_columns, without_annotations
from scorer.readers.tables.delimited import (
    OPENING_ROWS,
    Delimited,
    Line,
    is_data,
    is_workbook,
    split,
    table_lines,
)
from scorer.readers.tables.headings import CLINICAL, FEATURE, heading, is_id_heading
from scorer.readers.tables.numbers import NumberReader, is_value, picked, to_number
from scorer.readers.tables.preambles import unwrapped
from scorer.readers.tables.reshaping import Shaped, shaped

log = logging.getLogger(__name__)

BLOCK_CHARACTERS = 2**17
MAX_ROWS = 3 * 10**6  # of features or samples; a methylation array has a million
SETTINGS_LINES, SHORT_LINE = 100, 2000
# What a table of wells has somewhere, and few other tables do.
_QPCR = re.compile(r"\b(?:c[tqp\N{CYRILLIC SMALL LETTER TE}(]|crt|mean_?c|well)", re.I)
SUMMARIES = {"total", "sum", "mean", "average", "grand total"}
_OF_SAMPLES = {"median", "sd", "stdev", "std", "variance", "cv", "min", "max"}  # MAX is a gene too
# The reads that HTSeq, STAR and taxonomic profilers could not assign.
_UNASSIGNED = re.compile(r"__[a-z_A-Z]+$|N_(unmapped|multimapping|noFeature|ambiguous)$|UNMAPPED$")
_SAMPLES = re.compile("sample|patient", re.I)


def read_table(stream: Stream, name: str, request: Request) -> Samples:
    """A lone sample that has no name gets `name`."""
    known = KnownIds(request.features or request.samples, of_samples=not request.features)
    # Logarithms have no thousands, and a workbook's numbers are no text.
    ungrouped = is_workbook(stream) or bool(
        request.decimal or (request.scale and request.scale.additive and not request.scale.absolute)
    )
    lines, cycles = table_lines(stream, request.sheet, known.__contains__), request.scale == CT
    start = _short_lines(lines)
    if cycles or _QPCR.search("\n".join(text[:SHORT_LINE] for _, text in start)):
        from scorer.readers.qpcr.exports import read_export

        if wells := read_export(start, lines, request):
            return wells
    lines, collected = unwrapped(chain(start, lines))
    shape = shaped(lines, name, request, known)
    numbers = NumberReader(shape.table.saved_with, ungrouped=ungrouped)
    if cycles and not shape.scale:
        from scorer.readers.qpcr.wide import namesakes_as_replicates, with_infinities

        shape = replace(shape, table=with_infinities(shape.table))
        return namesakes_as_replicates(_read_values(shape, name, request, known, numbers))
    samples = _read_values(shape, name, request, known, numbers)
    if not collected:
        return samples
    from scorer.readers.rcc import collected_lanes

    return replace(samples, scale=COUNTS, lanes=collected_lanes(collected, len(samples.names)))


def _short_lines(lines: Iterator[Line]) -> list[Line]:
    """As many as an instrument may write above its wells. A long one ends them."""
    start = []
    for line in islice(lines, SETTINGS_LINES):
        start.append(line)
        if len(line[1]) > SHORT_LINE:
            break
    return start


def _read_values(
    shape: Shaped, lone: str, request: Request, known: KnownIds, numbers: NumberReader
) -> Samples:
    table, features = shape.table, () if request.whole else request.features
    features_in_rows, chosen, scale = True, shape.column, shape.scale
    if not shape.settled:
        table, features_in_rows = _oriented(table, request, known)
    named = [at for at, name in enumerate(table.header) if at and name.strip()]
    columns = [at for at in named if not _is_summary(table.header[at], features_in_rows)]
    titles = dict(enumerate(table.header))
    if features_in_rows and not shape.measured:
        columns = named if request.asks_for(ALL) else columns
        titles, chosen, implied = sample_columns(table, columns, lone, request, known)
        columns, scale = list(titles), implied or (scale if chosen in (None, PLAIN, ALL) else None)
    elif features and not features_in_rows:
        columns = [at for at in columns if _is_wanted(table.header[at], known)] or columns[:20]
    elif not shape.measured:
        columns = _without_clinical(
            table, without_annotations(table, columns, samples=False), request
        )
    if not columns:
        raise InputError("no_data", "there is no named column beside the IDs; check the export")
    if not (shape.settled or request.feature_column or request.sample_column):
        _check_header(table, columns, known)
    wanted_rows = known if features and features_in_rows else None

    opening_ids = _opened(table, columns, wanted_rows, numbers)
    ids: list[str] = []
    spool = Spool(features_in_rows=features_in_rows)
    faults: dict[int, Reason] = {}
    # A sample's row stays whole, and its wanted cells are picked as they are parsed.
    late = (
        None if features_in_rows or named == columns else np.searchsorted(named, columns).tolist()
    )
    rows = _rows(table, named if late else columns, wanted_rows, samples=not features_in_rows)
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
        if shape.zero_is_missing:
            values[values == 0] = np.nan
        spool.add(values)
    numbers.finish()

    if not ids:
        found = [*opening_ids[:2], *table.header[1:2], *opening_ids[2:], *table.header[2:20]]
        mismatch = explain_mismatch(list(features), found)
        raise InputError("no_matching_features", f"no feature ID matches: {mismatch}")
    headings, ids = [titles[at].strip() for at in columns], [name.strip() for name in ids]
    if features_in_rows:
        samples = Samples(headings, ids, spool, faults=faults)
        return replace(samples, scale=scale, column=chosen, housekeeping=shape.housekeeping)
    if not all(ids):
        raise InputError("no_sample_id", "a row has values but no sample ID; name the sample")
    return Samples(ids, headings, spool, faults=faults)


def _is_wanted(name: str, known: KnownIds) -> bool:
    """A date is read too, so that its damage can be named."""
    return name in known or (
        not name.isidentifier() and SPREADSHEET_DATE.fullmatch(name) is not None
    )


def _without_clinical(table: Delimited, columns: list[int], request: Request) -> list[int]:
    """One table may hold patients' facts beside their features. Only on `value` are those alike."""
    facts = [at for at in columns if CLINICAL.fullmatch(heading(without_unit(table.header[at])))]
    if not facts or (request.scale and request.scale.absolute):
        return columns
    log.info("Passed over the clinical columns %s.", some([table.header[at] for at in facts]))
    return sorted(set(columns).difference(facts))


def _is_summary(name: str, of_samples: bool) -> bool:
    if _UNASSIGNED.match(name):
        return True
    if summary := (key := loose(name)) in SUMMARIES or (of_samples and key in _OF_SAMPLES):
        log.info("Passed over %r, which names a summary.", name)
    return summary


def _oriented(table: Delimited, request: Request, known: KnownIds) -> tuple[Delimited, bool]:
    """The table with a column of IDs, and whether those are the features'."""
    if request.feature_column or request.sample_column:
        return table, request.feature_column is not None
    ids = [_cut(text, table.separator)[0] for _, text in table.ahead(OPENING_ROWS)]
    # An ID such as 24.1 has few decimals, and no feature's name above it.
    corner, precise = table.header[0], any(re.search(r"[.,]\d{3,}[1-9]", name) for name in ids)
    measured = (
        all(map(is_value, ids)) and (precise or corner in known) and not is_data(table.header)
    )
    if measured and corner and not is_id_heading(corner) and not known.count(ids):
        log.info("The first column holds measurements, so the samples are numbered.")
        rows = (
            (line, f"{at}{table.separator}{text}") for at, (line, text) in enumerate(table.rows, 1)
        )
        return replace(table, header=["sample", *table.header], rows=rows), False
    in_header, of_features = known.count(table.header[1:]), bool(request.features)
    if not known:
        return table, bool(FEATURE.fullmatch(heading(corner))) or _rows_differ_in_level(table)
    if not (in_header or (of_features and _SAMPLES.match(corner))):
        return table, of_features
    # Numbered samples can look like Entrez IDs, so the first column gets its say.
    in_column = known.count(_cut(text, table.separator)[0] for _, text in table.ahead(MAX_ROWS))
    if in_header and max(in_header, in_column) <= 2 * min(in_header, in_column):
        detail = Message(
            "{across} known IDs are in the header and {down} in the first column, so samples "
            "cannot be told from features; give {feature_column} 1 or {sample_column} 1",
            across=in_header,
            down=in_column,
        )
        raise InputError("ambiguous_orientation", detail)
    return table, (in_column > in_header) == of_features


def _rows_differ_in_level(table: Delimited) -> bool:
    """As features do far more than samples. Xena writes "sample" above its genes."""
    cells = [list(map(to_number, own)) for own in table.columns_ahead(OPENING_ROWS)[1:200]]
    ranks = np.nan_to_num(np.array(cells)).ravel().argsort().argsort().reshape(len(cells), -1)
    lead = 2 if _SAMPLES.match(table.header[0]) else 0.5  # what it takes to overrule the corner
    in_rows = bool(ranks.size and ranks.mean(axis=0).std() >= lead * ranks.mean(axis=1).std())
    log.info("Taking each %s as a sample.", "column" if in_rows else "row")
    return in_rows


def _check_header(table: Delimited, columns: list[int], known: KnownIds) -> None:
    """Whole numbers are common as IDs, so they pass for a header unless an ID leads them."""
    corner, titles = table.header[0].strip(), [table.header[at] for at in columns]
    if (
        not corner
        or is_id_heading(corner)
        or FEATURE.fullmatch(heading(corner))
        or not all(map(is_value, titles))
    ):
        return
    below = {_shape(_cut(text, table.separator)[0]) for _, text in table.ahead(OPENING_ROWS)}
    if corner in known or _shape(corner) in below or re.search("[.,]", "".join(titles)):
        detail = (
            "the first row holds values; add a header that names each column, or if it is one, "
            "name its first with {feature_column} or {sample_column}"
        )
        raise InputError("no_header", Message(detail))


def _shape(name: str) -> str:
    return re.sub(r"\d+", "9", re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", name.strip())))


def _cut(line: str, separator: str) -> tuple[str, str]:
    """A row's ID, and the rest of its line."""
    name, _, rest = line.partition(separator)
    if '"' not in name:
        return name, rest
    if name.count('"') == 2 and name[0] == name[-1] == '"':
        return name[1:-1], rest
    return split(line, separator)[0], line


def _opened(
    table: Delimited, columns: list[int], wanted: KnownIds | None, numbers: NumberReader
) -> list[str]:
    """Check the first rows, wanted or not, and give their IDs."""
    opening, ids = table.ahead(OPENING_ROWS), list[str]()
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
    return ids


def _rows(
    table: Delimited, columns: list[int], wanted: KnownIds | None, *, samples: bool
) -> Iterator[tuple[int, str, str]]:
    """The line number, ID and tab-separated cells of each wanted row. All rows must be whole."""
    separator, width = table.separator, len(table.header)
    for count, (number, line) in enumerate(table.rows):
        if count == MAX_ROWS:
            raise InputError("too_large", f"there are over {MAX_ROWS} rows; split the table")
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
        if keep and not _is_summary(name, samples):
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
