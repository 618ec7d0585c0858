"""Reads a layout from a table of probe set, x and y."""

import re

import numpy as np

from scorer.parts import InputError, some
from scorer.readers import Stream, open_table
from sigfmt.data.layouts.layout import Layout

_PROBE_SET = re.compile(r"(probe.?set|transcript.?cluster).?(id|name)?")


def read_layout_table(stream: Stream) -> Layout:
    table = open_table(stream, "x")
    header = [name.strip().casefold() for name in table.header]
    named = [at for at, name in enumerate(header) if _PROBE_SET.fullmatch(name)]
    others = named or [at for at, name in enumerate(header) if name not in ("", "x", "y")]
    if not {"x", "y"} <= set(header) or len(others) != 1:
        raise InputError(
            "wrong_layout",
            f"give a CDF, a PGF, or a table with the columns probeset, x and y, not {some(header)}",
        )
    name_at, x_at, y_at = others[0], header.index("x"), header.index("y")
    names: dict[str, int] = {}
    probes: list[int] = []
    for number, line in table.rows:
        cells = table.cells(number, line)
        try:
            probes += (
                names.setdefault(cells[name_at].strip(), len(names)),
                int(cells[x_at]),
                int(cells[y_at]),
            )
        except ValueError:
            raise InputError(
                "not_a_number", f"line {number}: x and y must be whole numbers, counted from 0"
            ) from None
    if not probes:
        raise InputError("no_data", "there is a header but no probe; check the export")
    entries = np.clip(np.array(probes, float), -1, 2**31).astype(np.intp).reshape(-1, 3).T
    return Layout(list(names), entries[0], entries[1:])
