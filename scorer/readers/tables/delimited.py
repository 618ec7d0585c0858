"""Finds the separator and the header of a text table, as people and programs save one."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from scorer.core.errors import InputError, some
from scorer.readers.foreign import require_native
from scorer.readers.streams import Stream, numbered_lines, sheet_of
from scorer.readers.tables.headings import heading, is_id_heading
from scorer.readers.tables.numbers import is_number, is_value, picked

# In order of trust: a comma may be a decimal mark, and any of the later ones part of an ID.
SEPARATORS = "\t;,| "
PREVIEW_LINES = 40
MAX_PREAMBLE = 1000
LONG_LINE = 2**18
LOOK_AHEAD = 2**25  # characters
OPENING_ROWS = 20  # by which a column is judged

_CONTENT = re.compile(r'[^\s,;|"]')

Line = tuple[int, str]


@dataclass
class Delimited:
    separator: str
    header: list[str]  # as wide as the rows
    rows: Iterator[Line]
    saved_with: str  # the separator in the file, which says something of its decimal mark

    def ahead(self, count: int, characters: int = LOOK_AHEAD) -> list[Line]:
        """The next rows, which are not used up by that."""
        lines = []
        for line in islice(self.rows, count):
            lines.append(line)
            if (characters := characters - len(line[1])) < 0:
                break
        self.rows = chain(lines, self.rows)
        return lines

    def columns_ahead(self, count: int, characters: int = LOOK_AHEAD) -> list[tuple[str, ...]]:
        """The cells of those rows, by column. A row of the wrong width is found later."""
        padding, width = [""] * len(self.header), len(self.header)
        rows = (split(text, self.separator) for _, text in self.ahead(count, characters))
        return (
            list(zip(*((cells + padding)[:width] for cells in rows), strict=True)) or [()] * width
        )

    def place(self, title: str) -> int:
        """Of the column with that heading, or else that number."""
        found = [at for at, own in enumerate(self.header) if own.strip() == title.strip()] or [
            at for at, own in enumerate(self.header) if heading(own) == heading(title) != ""
        ]
        if not found and title.isdecimal() and 0 < int(title) <= len(self.header):
            return int(title) - 1
        if len(found) != 1:
            cause = f"there is {'more than one' if found else 'no'} column {title!r}"
            raise InputError("unknown_column", f"{cause}; choose from {some(self.header, 12)}")
        return found[0]

    def cells(self, number: int, line: str) -> list[str]:
        cells = split(line, self.separator)
        if len(cells) != len(self.header):
            if len(cells) < len(self.header) or any(cells[len(self.header) :]):
                raise InputError(
                    "ragged_row",
                    f"line {number} has {len(cells)} cells, but the header has "
                    f"{len(self.header)}; check whether the file was cut short or edited there",
                )
            del cells[len(self.header) :]
        return cells

    def named_cells(self, number: int, line: str) -> list[str]:
        """The cells of a row in which every value must stand under a name."""
        cells = self.cells(number, line)
        if any(is_number(cells[at]) for at in self._unnamed):
            raise InputError(
                "no_header", f"line {number} has a value in a column with no name; name it"
            )
        return cells

    @cached_property
    def _unnamed(self) -> list[int]:
        return [at for at, name in enumerate(self.header) if at and not name.strip()]

    def led_by(self, first: int) -> "Delimited":
        """With that column in front, and without the one that was there if that has no name."""
        if first == 0:
            return self
        others = range(0 if self.header[0].strip() else 1, len(self.header))
        order = [first, *(at for at in others if at != first)]
        rows = ((number, picked(self.cells(number, text), order)) for number, text in self.rows)
        return Delimited("\t", [self.header[at] for at in order], rows, self.saved_with)


def split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError("damaged_file", f"{error}; check the file's quotes") from None


def is_workbook(stream: Stream) -> bool:
    return stream.peek(4).startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))


def table_lines(
    stream: Stream, sheet: str | None = None, is_known: Callable[[str], bool] = lambda _: False
) -> Iterator[Line]:
    """The lines that hold anything, of a text file or of a workbook's sheet with known cells."""
    if is_workbook(stream):
        from scorer.readers.excel import workbook_lines

        lines = iter(workbook_lines(stream, sheet_of(stream) or sheet, is_known))
    else:
        require_native(stream.peek(1024)[:1024])
        lines = _whole_records(numbered_lines(stream))
    return (line for line in lines if _CONTENT.search(line[1]))


def open_table(stream: Stream, title: str = "") -> Delimited:
    return open_lines(table_lines(stream), title)


def open_lines(lines: Iterator[Line], title: str = "") -> Delimited:
    """Skip titles and comments. A known `title`, in lower case, marks the header's line."""
    preview: list[Line] = []
    uncommented = long = 0
    for line in islice(lines, MAX_PREAMBLE):
        preview.append(line)
        uncommented += not line[1].startswith("#")
        long += len(line[1]) > LONG_LINE and not line[1].startswith("#")
        # The later half must be rows. A few will do if each has very many cells.
        if uncommented == PREVIEW_LINES or 2 * long > len(preview) + 4:
            break
    if len(preview) < 2:
        raise InputError("no_data", "there is no data; a table needs a header and a row below it")

    separator, width = _separator([text for _, text in preview if not text.startswith("#")])
    table = [[cell.strip() for cell in split(text, separator)] for _, text in preview]
    body = [cells for cells in table[len(table) // 2 :] if len(cells) == width] or table[-1:]
    filled = [column for column, cells in enumerate(zip(*body, strict=True)) if any(cells)]
    margin = filled[0] if all(text.startswith(separator * filled[0]) for _, text in preview) else 0
    table = [cells[margin:] for cells in table]
    width -= margin

    named = [at for at, cells in enumerate(table) if title and title in map(str.casefold, cells)]
    # cBioPortal describes its columns in comments, with the same words.
    commented = [at for at, cells in enumerate(table) if cells[0].startswith("#")]
    top = min(named, key=lambda at: at in commented and at + 1 in commented, default=None)
    if top is None:
        top = _header_row(table, width, filled[-1] - margin)
    header = split(preview[top][1], separator)[margin:]
    if len(header) == width - 1 and any(cells[-1] for cells in body):
        header.insert(0, "")  # R leaves out the cell above the row names
    elif len(header) == width - 1 and header[0].strip() and not is_id_heading(header[0]):
        raise InputError(
            "ambiguous_header",
            "the header is one cell short and the last column is empty, so it is not clear which "
            "name goes with which column; put a heading above every column, the IDs too",
        )
    header += [""] * (width - len(header))
    rows: Iterator[Line] = chain(preview[top + 1 :], lines)
    if margin:
        rows = ((number, text.removeprefix(separator * margin)) for number, text in rows)
    rows = (
        row for row in rows if not (row[1].startswith("#") and _comment(row[1], separator, width))
    )
    return Delimited(separator, header, rows, separator)


def _comment(text: str, separator: str, width: int) -> bool:
    # A row whose ID starts with a hash, such as "#12", is as wide as the others.
    cells = split(text, separator)
    return len(cells) != width or not any(map(is_number, cells[1:]))


def _whole_records(lines: Iterator[Line]) -> Iterator[Line]:
    """Join the lines of a quoted cell that holds line breaks."""
    unclosed = re.compile(r'(^|[\t;,])"(?:[^"]|"")*+$')
    for number, text in lines:
        joined = 0
        while '"' in text and text.count('"') % 2 and unclosed.search(text):
            following = next(lines, None)
            joined += 1
            if following is None or joined > PREVIEW_LINES:
                raise InputError(
                    "damaged_file", f"a quote on line {number} is never closed; mend the file"
                )
            text += " " + following[1]
        yield number, text


def _separator(lines: list[str]) -> tuple[str, int]:
    """The first separator that cuts nearly all later lines alike, and the width that it gives."""
    later = lines[len(lines) // 2 :]
    widths = {mark: Counter(len(split(line, mark)) for line in later) for mark in SEPARATORS}
    headed = sorted(widths, key=lambda mark: _is_inside_cells(mark, lines))
    for share in (0.9, 0.0):
        for separator in headed:
            counts = widths[separator]
            if 2 * counts[1] < len(later):
                width = max(counts.keys() - {1}, key=lambda width: (counts[width], width))
                # Tabs are seldom part of a cell, so uneven rows do not count against them.
                if counts[width] >= share * len(later) or separator == "\t":
                    return separator, width
    raise InputError(
        "no_data", "no columns were found; separate IDs and values by tabs, commas or semicolons"
    )


def _is_inside_cells(mark: str, lines: list[str]) -> bool:
    """Whether the first line lacks it, and is a header for the last by its commas."""
    commas = len(split(lines[0], ","))
    return mark == ";" and mark not in lines[0] and 2 < commas == len(split(lines[-1], ","))


def _header_row(table: list[list[str]], width: int, last: int) -> int:
    """The first row that reaches the last filled column. Titles and notes stop short of it."""
    for at, cells in enumerate(table[:-1]):
        below = table[at + 1]
        if cells[0].startswith("#") and not (len(cells) == len(below) and is_data(below)):
            continue
        if len(cells) >= width - 1 and any(cells[last:]):
            return at
        if len(cells) == width - 1 and all(cells) and len(below) == width and is_data(below):
            return at
    return 0


def is_data(cells: list[str]) -> bool:
    return bool(cells[0]) and not is_id_heading(cells[0]) and any(map(is_value, cells[1:]))
