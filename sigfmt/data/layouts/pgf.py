"""Reads a PGF, which lists each probe set's probes, with the CLF that places them on the chip."""

import re

import numpy as np

from scorer.parts import Indices, InputError
from scorer.readers import damaged
from sigfmt.data.layouts.layout import Layout


def read_pgf(pgf: bytes, clf: bytes) -> Layout:
    (groups, rows), (chip, places) = _parts(pgf), _parts(clf)
    if not set(groups.get("chip_type", ())) & set(chip.get("chip_type", ())):
        raise InputError("wrong_layout", "the PGF and the CLF are for different chips; give a pair")
    try:
        names, sets, matches, mismatches = _probes(groups, rows)
        titles = groups["header0"][0].split("\t")
        at = titles.index("probeset_name") if "probeset_name" in titles else 0
        others = [[*row.split("\t"), *[""] * at][at] for row in rows if row[0] != "\t"]
        size = int(chip["cols"][0]), int(chip["rows"][0])
        placed = _place(
            np.array([matches, mismatches] if mismatches else [matches]), chip, size, places
        )
    except (KeyError, IndexError, ValueError, OverflowError) as error:
        raise damaged(f"the PGF or the CLF lacks a part ({error!s:.60})") from None
    types = [one for one in groups["chip_type"] if one in chip["chip_type"]]
    partners = placed[:, 1] if mismatches else None
    return Layout(
        names,
        np.array(sets),
        placed[:, 0],
        partners,
        size,
        types,
        [one or name for one, name in zip(others, names, strict=True)],
    )


def _parts(content: bytes) -> tuple[dict[str, list[str]], list[str]]:
    text = content.decode("latin-1")
    header: dict[str, list[str]] = {}
    for key, value in re.findall(r"(?m)^#%(\w+)=([^\r\n]*)", text):
        header.setdefault(key, []).append(value)
    return header, [line for line in text.splitlines() if line.strip() and line[0] != "#"]


def _probes(
    header: dict[str, list[str]], rows: list[str]
) -> tuple[list[str], list[int], list[int], list[int]]:
    """Set names; each perfect match's set and probe ID; and its mismatch's ID, if all have one."""
    name_at = header["header0"][0].split("\t").index("probeset_id")
    id_at, type_at = map(header["header2"][0].split("\t").index, ("probe_id", "type"))
    names: list[str] = []
    sets, atom = [], 0
    probes: dict[str, list[tuple[int, int]]] = {"pm": [], "mm": []}
    for row in rows:
        cells = row.split("\t")
        if cells[0]:
            names.append(cells[name_at])
        elif cells[1]:
            atom += 1
        elif (kind := cells[type_at][:2]) in probes and names:
            probes[kind].append((atom, int(cells[id_at])))
            if kind == "pm":
                sets.append(len(names) - 1)
    if not sets or not rows[-1].startswith("\t\t"):
        raise InputError("truncated_file", "the PGF is cut short; copy it again")
    (atoms, matches), (partners, mismatches) = (
        ([atom for atom, _ in found], [probe for _, probe in found]) for found in probes.values()
    )
    return names, sets, matches, mismatches if atoms == partners else []


def _place(
    probes: Indices, header: dict[str, list[str]], size: tuple[int, int], rows: list[str]
) -> Indices:
    """The x and y of probe IDs, stacked on a new first axis."""
    if "sequential" in header and "order" in header:
        index = probes - int(header["sequential"][0])
        # Under both of the vendor's words, x runs fastest.
        if header["order"][0] == "col_major" or (header["order"][0] == "row_major" and not rows):
            return np.array([index % size[0], index // size[0]])
    if not rows:
        raise ValueError("no probe is placed")
    columns = [header["header0"][0].split("\t").index(name) for name in ("probe_id", "x", "y")]
    listed = np.loadtxt(rows, np.intp, delimiter="\t", usecols=columns, ndmin=2)
    listed = listed[listed[:, 0].argsort()]
    found = listed[listed[:, 0].searchsorted(probes)]
    if (found[..., 0] != probes).any():
        raise ValueError("a probe is not placed")
    return np.moveaxis(found[..., 1:], -1, 0)
