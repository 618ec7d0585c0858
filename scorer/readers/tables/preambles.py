"""Takes off what some formats wrap round a table, and gives headerless ones a header."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from scorer.core.errors import InputError
from scorer.readers.binary import damaged
from scorer.readers.names import sample_name
from scorer.readers.tables.delimited import Line, split
from scorer.readers.tables.headings import heading

MAX_HTSEQ_ROWS = 10**6
_OLINK_FOOTER = re.compile(
    r"(max|plate|lowest)?lod|[ul]loq|missingdatafreq|normalization|assaywarning"
)


def unwrapped(lines: Iterator[Line]) -> tuple[Iterator[Line], list[list[str]]]:
    """The lines of the table itself, and all the rows of an RCC collector."""
    start = list(islice(lines, 7))
    lines, first = chain(start, lines), start[0][1].lstrip('"') if start else ""
    separator = (
        next((mark for mark in "\t;," if mark in first or mark in start[:3][-1][1]), "\t")
        if start
        else ""
    )
    opening = [heading(split(text, separator)[0]) for _, text in start]
    if re.match(r"#1\.[23]\b", first):
        return _gct(lines, separator), []
    if first.startswith("!"):
        return _series_matrix(lines), []
    if {"assay", "olinkid"} <= set(opening):
        return _olink(lines, separator), []
    if opening[:1] == ["nunmapped"]:
        return chain(
            [(0, separator.join(["starid", "unstranded", "forward", "reverse"]))], lines
        ), []
    if "filename" in opening[:2] and split(start[opening.index("filename")][1], separator)[1:3] == [
        "",
        "",
    ]:
        return _collector(lines, separator)
    if start and all(text.count(separator) == 1 for _, text in start[:3]):
        return chain(_perhaps_htseq(list(islice(lines, MAX_HTSEQ_ROWS)), separator), lines), []
    return lines, []


def _gct(lines: Iterator[Line], separator: str) -> Iterator[Line]:
    try:
        _, (_, sizes), header = islice(lines, 3)
        rows, columns, *notes = (int(cell) for cell in split(sizes, separator) if cell.strip())
        left, above = notes or (1, 0)
    except ValueError:
        raise damaged("the GCT file's second line does not give its size") from None
    count = -1
    for count, (number, text) in enumerate(chain([header], islice(lines, max(above, 0), None))):
        cells = split(text, separator)
        if len(cells) < 1 + left + columns or any(cells[1 + left + columns :]):
            raise damaged(
                f"line {number} does not have the {columns} samples that the file declares"
            )
        yield (
            number,
            "\t".join([cells[0] if count else "id", *cells[1 + left : 1 + left + columns]]),
        )
    if count != rows:
        raise damaged(f"there are {count} rows, but the file declares {rows}")


def _series_matrix(lines: Iterator[Line]) -> Iterator[Line]:
    count = 0
    for line in lines:
        mark = line[1].lstrip('"')
        if mark.startswith("!series_matrix_table_end"):
            if count > 1:
                return
            raise InputError(
                "no_data",
                "this series matrix has no data rows, as is usual for sequencing; give the "
                "series' supplementary files",
            )
        if not mark.startswith("!"):
            count += 1
            yield line
    raise InputError("truncated_file", "the series matrix is cut short; copy it again")


def _olink(lines: Iterator[Line], separator: str) -> Iterator[Line]:
    """Its wide layout: a row for each kind of ID, the samples, and the limits of detection."""
    rows = ((number, split(text, separator)) for number, text in lines)
    assays = next(row for row in rows if heading(row[1][0]) == "assay")
    ids = next((cells for _, cells in rows if heading(cells[0]) == "olinkid"), [])
    measured = [at for at, name in enumerate(ids) if at == 0 or name.startswith("OID")]
    assays[1][0] = "sample"
    for number, cells in chain([assays], rows):
        if not _OLINK_FOOTER.fullmatch(heading(cells[0])):
            yield number, "\t".join(cells[at] for at in measured if at < len(cells))


def _collector(lines: Iterator[Line], separator: str) -> tuple[Iterator[Line], list[list[str]]]:
    """nSolver's RCC collector: rows of lane attributes, then class, name, accession and counts."""
    rows = [(number, split(text, separator)) for number, text in islice(lines, 10**5)]
    attributes = [cells for _, cells in rows if cells[1:3] == ["", ""]]
    files = next(cells[3:] for cells in attributes if heading(cells[0]) == "filename")
    header = ["codeclass", "name", "accession", *map(sample_name, files)]
    table = [(0, header), *(row for row in rows if any(row[1][1:3]))]
    return ((number, "\t".join(cells)) for number, cells in table), [cells for _, cells in rows]


def _perhaps_htseq(lines: list[Line], separator: str) -> Iterator[Line]:
    """HTSeq shows itself only by the summary rows at its end, and may or may not have a header."""
    if not lines[-1][1].lstrip('"').startswith("__"):
        return iter(lines)
    title = split(lines[0][1], separator)[1]
    if not title.isdigit() and heading(title) not in ("count", "counts"):
        return iter(lines)
    return chain([(0, f"htseqid{separator}htseqcount")], lines[not title.isdigit() :])
