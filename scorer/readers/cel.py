"""Reads Affymetrix CEL files: text (version 3), binary (version 4) and Command Console."""

import io
import re

import numpy as np
from numpy.typing import NDArray

from scorer.core.errors import InputError
from scorer.core.samples import MAX_CELLS, Chip, Samples
from scorer.core.scales import LINEAR
from scorer.readers.binary import MAX_TEXT, Cursor, damaged
from scorer.readers.streams import Stream

Scan = tuple[Chip, NDArray[np.floating]]

_MAX_ENTRIES = 10_000  # parameters, columns or data sets in one list
_INTENSITY_TYPES = {(6, 4): ">f4", (3, 2): ">u2"}  # by Command Console's type and size
_BINARY_CELL = np.dtype([("mean", "<f4"), ("deviation", "<f4"), ("pixels", "<i2")])


def read_cel(stream: Stream, name: str) -> Samples:
    """One sample, with a value for every cell; x runs fastest. Masked cells count like others."""
    start = stream.peek(1)[:1]
    if start not in (b"[", b"@", b";"):
        raise _not_a_cel("a CHP file, which holds results")
    reader = {b"[": _read_text, b"@": _read_binary, b";": _read_command_console}[start]
    chip, intensities = reader(stream)
    with np.errstate(invalid="ignore"):
        return Samples([name], (), intensities.astype(np.float64)[None, :], scale=LINEAR, chip=chip)


def _not_a_cel(what: str) -> InputError:
    return InputError("not_a_cel", f"this is {what}, not a scan's intensities; give the CEL file")


def _chip(kind: str, columns: int, rows: int) -> Chip:
    if min(columns, rows) < 1 or columns * rows > MAX_CELLS:
        raise InputError(
            "absurd_size",
            f"the header claims an absurd size, {columns} x {rows} cells, where the limit is "
            f"{MAX_CELLS} in all; the file is damaged",
        )
    return Chip(kind, columns, rows)


def _chip_of_header(header: bytes) -> Chip:
    columns, rows = (
        re.search(rb"(?m)^%s=(-?\d{1,20})" % key, header) for key in (b"Cols", b"Rows")
    )
    if not columns or not rows:
        raise damaged("the header does not give the chip's size")
    kind = re.search(rb"([^\s\x14]{1,200})\.1sq", header) if b".1sq" in header else None
    return _chip(kind[1].decode("latin-1") if kind else "", int(columns[1]), int(rows[1]))


def _read_text(stream: Stream) -> Scan:
    start = stream.read(MAX_TEXT)
    heading = re.search(rb"\[INTENSITY\]\s+NumberCells=\S+\s+CellHeader=[^\n]*\n", start)
    if not heading:
        raise InputError("truncated_file", "the file is cut short in its header; copy it again")
    chip = _chip_of_header(start[: heading.start()])
    limit = MAX_TEXT + 100 * chip.cells
    text = start[heading.end() :] + stream.read(limit)
    if stream.read(1):
        raise damaged("the file goes on long after its data")
    body, *sections = text.split(b"[", 4)

    lines = body.rstrip().count(b"\n") + 1
    whole = lines >= chip.cells and len(body[-200:].rstrip().rpartition(b"\n")[2].split()) == 5
    for section in sections:
        stated = re.search(rb"NumberCells=(\d{1,10})\s+CellHeader=", section)
        whole &= (
            bool(stated) and section.rstrip().count(b"\n") >= int(stated[1] if stated else 0) + 2
        )
    if not whole:
        raise InputError(
            "truncated_file",
            f"the file is cut short: it ends after {lines} of {chip.cells} cells, or in the lists "
            "that follow them; copy it again",
        )
    try:
        x, y, mean = np.loadtxt(
            io.BytesIO(body), "i4,i4,f8", comments=None, usecols=(0, 1, 2), unpack=True, ndmin=1
        )
    except ValueError as error:
        raise damaged(
            f"the intensities hold no numbers where they should ({error!s:.60})"
        ) from None
    intensities = np.full(chip.cells, np.nan)
    inside = (x >= 0) & (x < chip.columns) & (y >= 0) & (y < chip.rows)
    intensities[(x + chip.columns * y)[inside]] = mean[inside]
    if len(mean) != chip.cells or np.isnan(intensities).any():
        raise damaged(f"the cells do not fill a chip of {chip.columns} x {chip.rows}")
    return chip, intensities


def _read_binary(stream: Stream) -> Scan:
    cursor = Cursor(stream, "<")
    _, version, *sides, cells = cursor.unpack("5i")
    if version != 4:
        raise damaged(f"binary CEL version {version} is not known")
    _chip("", *sides)
    # Programs disagree on which side comes first above, but the text names them.
    chip = _chip_of_header(cursor.sized())
    if sorted(sides) != sorted([chip.columns, chip.rows]) or cells != chip.cells:
        raise InputError(
            "absurd_size", f"the header claims {cells} cells for {chip}; the file is damaged"
        )
    cursor.sized()  # the algorithm
    cursor.sized()  # its parameters
    _, outliers, masked, _ = cursor.unpack("iIIi")
    data = cursor.take(cells * _BINARY_CELL.itemsize, "the intensities")
    cursor.take(4 * (outliers + masked), "the masked and outlier cells")
    cursor.finish()
    return chip, np.frombuffer(data, _BINARY_CELL)["mean"]


def _read_command_console(stream: Stream) -> Scan:
    cursor = Cursor(stream, ">")
    *_, first_group = cursor.unpack("BBiI")
    kind = cursor.sized().decode("latin-1").strip("\0")
    if kind != "affymetrix-calvin-intensity":
        is_result = "analysis" in kind or "quantification" in kind
        raise _not_a_cel(f"a {'CHP' if is_result else 'Command Console'} file ({kind:.60})")
    for unit in (1, 2, 2):  # the file's ID, date and locale
        cursor.sized(unit)
    header = _parameters(cursor)
    columns, rows = (
        int.from_bytes(header.get(f"affymetrix-cel-{side}", b"")[:4], signed=True)
        for side in ("cols", "rows")
    )
    chip = _chip(_wide_text(header.get("affymetrix-array-type", b"")), columns, rows)

    cursor.skip_to(first_group, "the header")
    _, following = cursor.unpack("II")
    intensities = None
    # Every data set is walked, so that a file that is cut short anywhere is noticed.
    for _ in _entries(cursor):
        cursor.skip_to(following, "the data sets")
        start, following = cursor.unpack("II")
        name = _wide_text(cursor.sized(2))
        _parameters(cursor)
        fields = [(cursor.sized(2), cursor.unpack("bi"))[1] for _ in _entries(cursor)]
        count = cursor.count()
        cursor.skip_to(start, "the data sets")
        data = cursor.take(count * sum(size for _, size in fields), f"the data set {name:.40}")
        if (
            name == "Intensity"
            and len(fields) == 1
            and count == chip.cells
            and fields[0] in _INTENSITY_TYPES
        ):
            intensities = np.frombuffer(data, _INTENSITY_TYPES[fields[0]])
    cursor.finish()
    if intensities is None:
        raise damaged(f"there is no list of intensities that fills {chip}")
    return chip, intensities


def _entries(cursor: Cursor) -> range:
    if not 0 <= (count := cursor.count()) <= _MAX_ENTRIES:
        raise InputError(
            "absurd_size", f"the header claims an absurd size, {count} entries; the file is damaged"
        )
    return range(count)


def _parameters(cursor: Cursor) -> dict[str, bytes]:
    triples = ((cursor.sized(2), cursor.sized(), cursor.sized(2)) for _ in _entries(cursor))
    return {_wide_text(name): value for name, value, _ in triples}


def _wide_text(raw: bytes) -> str:
    return raw.decode("utf-16-be", "replace").partition("\0")[0]
