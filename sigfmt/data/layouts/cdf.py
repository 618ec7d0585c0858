"""Reads CDF files, text and binary. Each block of a unit is a probe set; QC units are left out."""

import io
import re
import struct

import numpy as np

from scorer.parts import Indices, InputError
from scorer.readers import damaged
from sigfmt.data.layouts.layout import Layout

_BLOCK = re.compile(
    rb"\[Unit\d+_Block\d+\]([^\[]*?)CellHeader=([^\r\n]*)\r?\n((?:Cell\d[^\n]*\n?)*)"
)
_BINARY_CELL = np.dtype(
    [("ATOM", "<i4"), ("X", "<u2"), ("Y", "<u2"), ("", "<i4"), ("PBASE", "S1"), ("TBASE", "S1")]
)
_TEXT_CELL = {"X": "i4", "Y": "i4", "PBASE": "S1", "TBASE": "S1", "ATOM": "i4"}


def read_text_cdf(content: bytes) -> Layout:
    def field(text: bytes, name: bytes) -> bytes:
        if not (found := re.search(rb"\n%s=([^\r\n]*)" % name, text)):
            raise damaged(f"the CDF lacks a {name.decode()} line")
        return found[1].strip()

    try:
        size = int(field(content, b"Cols")), int(field(content, b"Rows"))
        blocks = _BLOCK.findall(content)
        counts = [int(field(head, b"NumCells")) for head, _, _ in blocks]
        whole = counts == [lines.rstrip().count(b"\n") + bool(lines) for _, _, lines in blocks]
        if not blocks or not whole or len(blocks) < int(field(content, b"NumberOfUnits")):
            raise InputError("truncated_file", "the CDF is cut short; copy it again")
        header = blocks[0][1].decode().split("\t")
        text = re.sub(rb"\nCell\d+=", b"\n", b"".join([b"\n", *(lines for _, _, lines in blocks)]))
        cells = np.loadtxt(
            io.BytesIO(text),
            list(_TEXT_CELL.items()),
            comments=None,
            delimiter="\t",
            usecols=[header.index(name) for name in _TEXT_CELL],
            ndmin=1,
        )
    except ValueError as error:
        raise damaged(f"the CDF cannot be read ({error!s:.80})") from None
    return _paired([field(head, b"Name") for head, _, _ in blocks], counts, cells, size)


def read_binary_cdf(content: bytes) -> Layout:
    try:
        _, version, columns, rows, units, qc_units, skip = struct.unpack_from("<iiHHIII", content)
        if version != 1:
            raise InputError(
                "wrong_layout", f"binary CDF version {version} is for genotyping; give version 1"
            )
        names, cells, end = [], [], 0
        for start in np.frombuffer(
            content, "<u4", units, 24 + skip + 64 * units + 4 * qc_units
        ).tolist():
            (blocks,) = struct.unpack_from("<7xi", content, start)
            if start < end:
                raise damaged("the CDF's units overlap")
            end = start + 20
            for _ in range(blocks):
                count, name = struct.unpack_from("<4xI10x64s", content, end)
                names.append(name.partition(b"\0")[0])
                cells.append(np.frombuffer(content, _BINARY_CELL, count, end + 82))
                end += 82 + cells[-1].nbytes
        joined = np.frombuffer(b"".join(part.tobytes() for part in cells), _BINARY_CELL)
    except (struct.error, ValueError):
        raise InputError("truncated_file", "the CDF is cut short; copy it again") from None
    return _paired(names, list(map(len, cells)), joined, (columns, rows))


def _paired(
    names: list[bytes],
    counts: list[int],
    cells: "np.ndarray[tuple[int], np.dtype[np.void]]",
    size: tuple[int, int],
) -> Layout:
    """A probe is a perfect match if its base complements the target's. An atom pairs the two."""
    sets = np.arange(len(names)).repeat(counts)
    complement = cells["TBASE"].tobytes().upper().translate(bytes.maketrans(b"ACGT", b"TGCA"))
    perfect = np.frombuffer(cells["PBASE"].tobytes().upper(), "u1") == np.frombuffer(
        complement, "u1"
    )
    if not perfect.any():
        raise damaged("the CDF has no perfect-match probe")
    atoms = sets * 2**32 + cells["ATOM"]
    order = atoms.argsort(kind="stable")
    matches, mismatches = order[perfect[order]], order[~perfect[order]]
    places: Indices = np.array([cells["X"], cells["Y"]], np.intp)
    partners = places[:, mismatches] if np.array_equal(atoms[matches], atoms[mismatches]) else None
    decoded = [name.decode("latin-1") for name in names]
    return Layout(decoded, sets[matches], places[:, matches], partners, size)
