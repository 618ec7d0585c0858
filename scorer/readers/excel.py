"""Reads a workbook as the lines of a table."""

import io

from scorer.readers.libraries import through_library
from scorer.readers.qpcr.exports import not_expression
from scorer.readers.streams import Stream

MAX_WORKBOOK = 2**28
_QPCR_SHEETS = {"Sample Setup", "Amplification Data", "Raw Data", "Genotyping Result"}


def workbook_lines(stream: Stream) -> list[tuple[int, str]]:
    """The first sheet that holds anything, or a qPCR run's results, as tab-separated lines."""
    with through_library("Excel"):
        from python_calamine import CalamineWorkbook

        book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read(MAX_WORKBOOK)))
        names = book.sheet_names
        if _QPCR_SHEETS.intersection(names):
            if "Genotyping Result" in names:
                raise not_expression()
            names = [name for name in names if name in ("Results", "Primary_result")] or names
        sheets = (book.get_sheet_by_name(name).to_python() for name in names)
        rows = next(filter(None, sheets), [])
    return [(number, "\t".join(map(_text, row))) for number, row in enumerate(rows, 1)]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        if cell.is_integer():
            return str(int(cell))
        # A further zero shows that the point is no thousands separator.
        return repr(cell) if "e" in repr(cell) else f"{cell!r}0"
    text = " ".join(str(cell).splitlines()).replace("\t", " ")
    return '"{}"'.format(text.replace('"', '""')) if '"' in text else text
