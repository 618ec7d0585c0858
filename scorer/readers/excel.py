"""Reads a workbook's one sheet of data as the lines of a table."""

import io
import logging
import zipfile
from collections.abc import Callable
from typing import Any

from scorer.core.errors import InputError, Message, some
from scorer.readers.foreign import not_expression
from scorer.readers.libraries import through_library
from scorer.readers.lookup import match
from scorer.readers.streams import Stream
from scorer.readers.tables.numbers import is_number

log = logging.getLogger(__name__)

MAX_WORKBOOK, MAX_INFLATED = 2**28, 2**31
SOME_IDS = 3  # a sheet with as many known IDs may hold samples, however many notes it has
_TEMPLATE = "Reporter Order"  # which nSolver's collector keeps beside its counts
_QPCR_SHEETS = {"Sample Setup", "Amplification Data", "Raw Data", "Genotyping Result"}

Rows = list[list[Any]]


def workbook_lines(
    stream: Stream, asked: str | None, is_known: Callable[[str], bool]
) -> list[tuple[int, str]]:
    """As tab-separated lines. `is_known` tells a cell that the right sheet should have."""
    with through_library("Excel"):
        from python_calamine import CalamineWorkbook, SheetVisibleEnum

        book = CalamineWorkbook.from_filelike(_with_errors_as_text(stream.read(MAX_WORKBOOK)))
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


def _with_errors_as_text(content: bytes) -> io.BytesIO:
    """calamine gives a cell such as #DIV/0! as empty, which would pass for a missing value."""
    if not content.startswith(b"PK"):
        return io.BytesIO(content)
    with zipfile.ZipFile(io.BytesIO(content)) as given:
        if sum(one.file_size for one in given.infolist()) > MAX_INFLATED:
            raise InputError(
                "too_large", f"it unpacks to over {MAX_INFLATED} bytes; save it as text"
            )
        with zipfile.ZipFile(mended := io.BytesIO(), "w") as copy:
            for name in set(given.namelist()):
                part, is_sheet = given.read(name), name.startswith("xl/worksheets/")
                copy.writestr(name, part.replace(b' t="e"', b' t="str"') if is_sheet else part)
    mended.seek(0)
    return mended


def _with_data(sheets: dict[str, Rows], is_known: Callable[[str], bool]) -> Rows:
    if len(sheets) < 2:
        return next(iter(sheets.values()), [])
    # A sheet of notes has words in most of its rows, and may name a feature too.
    tables = [name for name, rows in sheets.items() if len(rows) > 1 and len(rows[0]) > 1]
    known = {
        name: sum(is_known(_text(cell)) for row in sheets[name] for cell in row) for name in tables
    }
    most = max(known.values(), default=0)
    names = [name for name in tables if known[name] >= min(most, SOME_IDS)] or list(sheets)
    least = 0 if most >= SOME_IDS else 0.49
    names = [name for name in names if _numeric_share(sheets[name]) > least] or names
    if len(names) > 1:
        detail = (
            "the sheets {names} all hold data; add one to the path, as in FILE.xlsx/{first}, or "
            "for the main data give {sheet}"
        )
        raise InputError("ambiguous_sheet", Message(detail, names=some(names, 12), first=names[0]))
    log.info(
        "Reading the sheet %r, and not %s.",
        names[0],
        some([one for one in sheets if one != names[0]]),
    )
    return sheets[names[0]]


def _numeric_share(rows: Rows) -> float:
    filled = [row for row in rows if any(cell != "" for cell in row)]
    return sum(any(is_number(_text(cell)) for cell in row[1:]) for row in filled) / (
        len(filled) or 1
    )


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else repr(cell)
    text = " ".join(str(cell).splitlines()).replace("\t", " ")
    return '"{}"'.format(text.replace('"', '""')) if '"' in text else text
