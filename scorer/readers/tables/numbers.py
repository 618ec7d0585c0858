"""Turns cells into numbers, with either decimal mark, and refuses to guess between the two."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from operator import itemgetter

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.errors import InputError, Message, UsageError
from scorer.core.identifiers import as_number

# "None" is absent on purpose: it is a real class label.
MISSING = frozenset({"", "na", "n/a", "nan", "null", "#n/a", "<na>", "."})

EVIDENCE_ROWS = 1000

_LAST_DIGITS = np.array([0x0F0F0F0F0F0F0F0F >> 8 * (8 - n) << 8 * (8 - n) for n in range(9)], "u8")
_GAP = re.compile(r"(?<![^\t])(?:NA)?(?![^\t])")
_HUNDREDS = re.compile(r"(?<![^\t]) *[-+]?[1-9]\d\d? *(?![^\t])")
_THOUSANDS = re.compile(r"(?<![^\t]) *[-+]?[1-9]\d{4,} *(?![^\t])")
# A mark that cannot be grouping thousands: not before three digits, or after a 0 or four digits.
_DECIMAL = {
    mark: re.compile(rf"\{mark}(?:(?!\d{{3}}(?![\deE]))|(?<=(?<!\d)0.)|(?<=\d{{4}}.))\d")
    for mark in ".,"
}
_BY_OPTION = Message("say whether its decimal mark is a point or a comma with {decimal}")


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def with_point(text: str) -> str:
    """The one place where a decimal comma becomes a point. `NumberReader` judges if it is one."""
    return text.replace(",", ".")


def is_number(cell: str) -> bool:
    return as_number(with_point(cell)) is not None


def to_number(cell: str) -> float:
    """NaN if it is none."""
    number = as_number(with_point(cell))
    return np.nan if number is None else number


def is_value(cell: str) -> bool:
    return is_number(cell) or is_missing(cell)


def picked(cells: list[str], columns: list[int]) -> str:
    """Those cells, separated by tabs."""
    chosen = itemgetter(0, *columns)(cells)[1:]
    text = "\t".join(chosen)
    if text.count("\t") < len(columns):
        return text
    return "\t".join(cell.replace("\t", " ") for cell in chosen)


class NumberReader:
    """Reads the numbers of one file, in any number of blocks. `finish` has the last word."""

    def __init__(self, separator: str, *, may_group: bool = False, ungrouped: bool = False) -> None:
        """Logarithms are `ungrouped`, since they have no thousands, and so are a workbook's."""
        self.separator, self.ungrouped = separator, ungrouped
        self.examples: dict[str, str] = {}  # by mark, where it was first seen
        self.decimal: set[str] = set()  # the marks that were shown to be decimal
        self.hundreds = may_group  # as where whole numbers below a thousand occur
        self.observed = 0

    def observe(self, number: int, row: str) -> None:
        """Take note of the marks in a row of tab-separated cells."""
        for mark in ".,":
            if mark in self.decimal or mark not in row:
                continue
            if mark not in self.examples or _DECIMAL[mark].search(row):
                cells = [cell for cell in row.split("\t") if mark in cell and is_number(cell)]
                if cells:
                    self.examples.setdefault(mark, f"{cells[0]!r:.30} on line {number}")
                    if any(map(_DECIMAL[mark].search, cells)):
                        self.decimal.add(mark)
        if not self.hundreds and not self.decimal and self.observed < EVIDENCE_ROWS:
            self.hundreds = _HUNDREDS.search(row) is not None
        # Had the file grouped its thousands, it would have grouped those of this number.
        if not self.decimal and self.observed < EVIDENCE_ROWS:
            self.ungrouped |= _THOUSANDS.search(row) is not None
        self.observed += 1

    def read(
        self, rows: Sequence[tuple[int, str]], columns: list[int] | None = None
    ) -> tuple[Floats, list[tuple[int, int, str]]]:
        """Rows x cells, and the row, column and text of each cell that is no number.

        Given `columns`, only those cells count.
        """
        if columns is not None:
            # Unless a mark has yet to be judged, NumPy can pick the cells, and far faster.
            marks, seen = "," if "." in self.decimal else ".,", self.observed > EVIDENCE_ROWS
            if (seen or self.decimal) and not any(mark in row for mark in marks for _, row in rows):
                with suppress(ValueError):
                    return _parse([row or "nan" for _, row in rows], columns), []
            rows = [(number, picked(row.split("\t"), columns)) for number, row in rows]
        for number, row in rows:
            self.observe(number, row)
        texts = [with_point(row) or "nan" for _, row in rows]
        if (counts := _whole_numbers(texts)) is not None:
            return counts, []
        try:
            return _parse(texts), []
        except ValueError:
            pass
        strays = []
        parsed = []
        for at, text in enumerate(texts):
            try:
                parsed.append(_parse([_GAP.sub("nan", text)]))
            except ValueError:
                cells = rows[at][1].split("\t")
                strays += [(at, to, cell) for to, cell in enumerate(cells) if not is_value(cell)]
                parsed.append(np.array([list(map(to_number, cells))]))
        return np.vstack(parsed), strays

    def finish(self, remedy: str | Message = _BY_OPTION) -> None:
        """Refuse a file in which 1,234 or 1.234 could be about one or about a thousand."""
        # Semicolons are chosen where the comma is the decimal mark.
        doubtful = {",": self.separator != ";", ".": self.hundreds}
        unproven = [mark for mark in self.examples.keys() - self.decimal if doubtful[mark]]
        if len(self.examples) == 2:
            cause = f"both {self.examples['.']} and {self.examples[',']} occur"
        elif unproven and not self.ungrouped:
            cause = f"{self.examples[unproven[0]]} could have decimals or thousands"
        else:
            return
        raise InputError(
            "ambiguous_number", Message("{cause}; {remedy}", cause=cause, remedy=remedy)
        )


def without_thousands(separator: str, decimal: str) -> Callable[[str], str]:
    """What takes the other mark out of the numbers in a row."""
    if decimal not in ("point", "comma"):
        raise UsageError("bad_decimal", Message("{decimal} is point or comma"))
    own, other = ".," if decimal == "point" else ",."
    quote, mark = '"' if separator == other else '"?', re.escape(separator)
    number = rf"[-+]?\d{{1,3}}(?:[{other}]\d{{3}})+(?:[{own}]\d+)?"
    grouped = rf"(?<={mark}) *{quote}{number}{quote} *(?={mark}|$)"
    return partial(re.compile(grouped).sub, lambda found: found[0].replace(other, ""))


def _whole_numbers(rows: list[str]) -> Floats | None:
    """Rows of equal width whose cells all have 1 to 8 digits, three times as fast as `loadtxt`."""
    if "." in rows[0]:
        return None
    text = "\t".join(["0" * 7, *rows, ""]).encode()
    letters = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(letters - np.uint8(ord("0")) > 9)
    lengths = ends[1:] - ends[:-1] - 1
    if (
        np.count_nonzero(letters == ord("\t")) < len(ends)
        or not 1 <= lengths.min() <= lengths.max() <= 8
    ):
        return None
    # Take the eight bytes that end each cell as one word, and clear those before its start.
    words = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))[ends[1:] - 8]
    words &= _LAST_DIGITS.take(lengths)
    # Neighbouring digits merge into pairs, then fours, then the eight.
    for bits, mask in ((8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF)):
        words *= np.uint64(1 + (10 ** (bits // 8) << bits))
        words >>= np.uint64(bits)
        words &= np.uint64(mask)
    return words.view("<i8").astype(np.float64).reshape(len(rows), -1)


def _parse(rows: list[str], columns: list[int] | None = None) -> Floats:
    return np.loadtxt(rows, delimiter="\t", comments=None, usecols=columns, ndmin=2)
