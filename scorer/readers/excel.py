"""Reads a workbook's one sheet of data as the lines of a table."""

import io
import logging
from collections.abc import Callable
from typing import Any

from scorer.core.errors import InputError, Message, some
from scorer.readers.foreign import not_expression
from scorer.readers.libraries import through_library
from scorer.readers.lookup import match
from scorer.readers.streams import Stream
from scorer.readers.tables.numbers import is_number

log = logging.getLogger(__name__)

MAX_WORKBOOK = 2**28
_TEMPLATE = "Reporter Order"  # which nSolver's collector keeps beside its counts
_QPCR_SHEETS = {"Sample Setup", "Amplification Data", "Raw Data", "Genotyping Result"}

Rows = list[list[Any]]


def workbook_lines(
    stream: Stream, asked: str | None, is_known: Callable[[str], bool]
) -> list[tuple[int, str]]:
    """As tab-separated lines. `is_known` tells a cell that the right sheet should have."""
    with through_library("Excel"):
        from python_calamine import CalamineWorkbook, SheetVisibleEnum

        book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read(MAX_WORKBOOK)))
        names = [
            one.name
            for one in book.sheets_metadata
            if one.visible == SheetVisibleEnum.Visible and one.name != _TEMPLATE
        ]
        if asked is not None:
            (found,) = match([asked], book.sheet_names)
            if not (names := [book.sheet_names[at] for at in found]):
                cause = f"there is no sheet {asked!r}; choose from {some(book.sheet_names, 12)}"
                raise InputError("unknown_sheet", cause)
        elif "Genotyping Result" in names:
            raise not_expression()
        elif _QPCR_SHEETS.intersection(names):
            results = [name for name in names if name in ("Results", "Primary_result")]
            opening = book.get_sheet_by_name(results[0]).to_python(nrows=99) if results else []
            if any(str(cell).startswith("Well") for row in opening for cell in row):
                names = results[:1]
        sheets = {
            name: rows for name in names if (rows := book.get_sheet_by_name(name).to_python())
        }
    rows = _with_data(sheets, is_known)
    return [(number, "\t".join(map(_text, row))) for number, row in enumerate(rows, 1)]


def _with_data(sheets: dict[str, Rows], is_known: Callable[[str], bool]) -> Rows:
    if len(sheets) < 2:
        return next(iter(sheets.values()), [])
    # A sheet of notes has words in most of its rows, and may name a feature too.
    tables = [name for name, rows in sheets.items() if len(rows) > 1 and len(rows[0]) > 1]
    known = [
        name
        for name in tables
        if any(is_known(_text(cell)) for row in sheets[name] for cell in row)
    ]
    names = known or tables or list(sheets)
    names = [name for name in names if _is_numeric(sheets[name])] or names
    if len(names) > 1:
        detail = "the sheets {names} all hold data; choose one with {sheet}, or save it alone"
        raise InputError("ambiguous_sheet", Message(detail, names=some(names, 12)))
    log.info(
        "Reading the sheet %r, and not %s.",
        names[0],
        some([one for one in sheets if one != names[0]]),
    )
    return sheets[names[0]]


def _is_numeric(rows: Rows) -> bool:
    filled = [row for row in rows if any(cell != "" for cell in row)]
    return 2 * sum(any(is_number(_text(cell)) for cell in row[1:]) for row in filled) >= len(filled)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else repr(cell)
    text = " ".join(str(cell).splitlines()).replace("\t", " ")
    return '"{}"'.format(text.replace('"', '""')) if '"' in text else text
