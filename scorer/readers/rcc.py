"""Reads NanoString nCounter RCC files: one lane each, which holds eight samples in a PlexSet."""

import csv
import re
from itertools import islice

import numpy as np

from scorer.core.errors import InputError
from scorer.core.samples import Lane, Samples
from scorer.core.scales import COUNTS
from scorer.readers.binary import damaged
from scorer.readers.streams import Stream, numbered_lines
from scorer.readers.tables.numbers import to_number

MAX_LINES = 100_000

# Controls, and protein or DNA probes that share the lane, are no part of the RNA profile.
_RNA_CLASS = re.compile(r"(endogenous|housekeeping)(?:(\d)s|\d?)", re.I)
_COPY_NUMBER_CLASSES = {"invariant", "restrictionsite"}
# In fM. POS_F is below the limit of detection, and is left out of the linearity.
_TITRATION = {"POS_A": 128, "POS_B": 32, "POS_C": 8, "POS_D": 2, "POS_E": 0.5}


def read_rcc(stream: Stream, name: str) -> Samples:
    sections = _sections(stream)
    counts: dict[str, list[tuple[str, float]]] = {}  # by PlexSet well, or under ""
    housekeeping, positives, negatives = set(), {}, []
    for kind, probe, count in _probes(sections["code_summary"]):
        if kind.lower() in _COPY_NUMBER_CLASSES:
            raise InputError(
                "not_expression", "this is a copy number assay; give an expression panel's files"
            )
        if rna := _RNA_CLASS.fullmatch(kind):
            counts.setdefault(rna[2] or "", []).append((probe, count))
            if rna[1].lower() == "housekeeping":
                housekeeping.add(probe)
        elif kind.lower() == "positive":
            positives[probe.partition("(")[0].upper()] = count
        elif kind.lower() == "negative":
            negatives.append(count)

    wells = {well: sorted(probes) for well, probes in sorted(counts.items())}
    panels = {tuple(probe for probe, _ in probes) for probes in wells.values()}
    if len(panels) != 1:
        raise damaged("there are no RNA probes, or the lane's samples differ in them")
    lane = _lane(
        {row[0].lower(): row[1] for row in sections.get("lane_attributes", []) if row[1:]},
        positives,
    )
    values = np.array([[count for _, count in own] for own in wells.values()])
    lanes = [lane] * len(wells)
    if negatives:
        # By the root mean square, a few high probes among hundreds of idle ones are no blank.
        levels = np.sqrt(np.square(values).mean(axis=1)) / max(np.mean(negatives), 1)
        lanes = [lane._replace(over_background=level) for level in levels.tolist()]
    return Samples(
        [f"{name}_{well}" if well else name for well in wells],
        panels.pop(),
        values,
        scale=COUNTS,
        lanes=lanes,
        housekeeping=sorted(housekeeping),
    )


def _sections(stream: Stream) -> dict[str, list[list[str]]]:
    lines = [line for _, line in islice(numbered_lines(stream), MAX_LINES)]
    if len(lines) == MAX_LINES:
        raise InputError("too_large", f"there are over {MAX_LINES} lines; give one lane a file")
    # A spreadsheet may have saved the file with its own separator.
    heading = re.search(r'(?i)codeclass"?([,;\t])', "\n".join(lines))
    sections: dict[str, list[list[str]]] = {}
    rows: list[list[str]] = []
    try:
        for cells in csv.reader(lines, delimiter=heading[1] if heading else ","):
            cells = [cell.strip() for cell in cells]
            if tag := re.fullmatch(r"<(/?)(\w+)>", "".join(cells)):
                if tag[1] and sections.setdefault(tag[2].lower(), rows) is not rows:
                    raise damaged(f"there is more than one {tag[2]} section")
                rows = []
            elif any(cells):
                rows.append(cells)
    except csv.Error as error:
        raise damaged(str(error)) from None
    if not sections.get("code_summary"):
        raise InputError(
            "truncated_file",
            f"the file is cut short: it ends on line {len(lines)}, before </Code_Summary>; "
            "copy it again",
        )
    return sections


def _probes(rows: list[list[str]]) -> list[tuple[str, str, float]]:
    header = [cell.lower() for cell in rows[0]]
    probes = []
    for row in rows[1:]:
        cells = dict(zip(header, row, strict=False))
        try:
            probes.append((cells["codeclass"], cells["name"], float(cells["count"])))
        except (KeyError, ValueError):
            raise damaged(f"the row {','.join(row)!r:.80} has no class, name and count") from None
    return probes


def collected_lanes(attributes: list[list[str]], count: int) -> list[Lane]:
    """From the rows above an RCC collector's counts: a title, two empty cells, then the lanes."""
    rows = {re.sub(r"\W", "", row[0]).lower(): row[3:] for row in attributes}
    columns = (
        {name: cells[at] for name, cells in rows.items() if cells[at:]} for at in range(count)
    )
    return [_lane(column, {}) for column in columns]


def _lane(attributes: dict[str, str], positives: dict[str, float]) -> Lane:
    """A figure that the file should have, but lacks, is NaN and so fails its check."""

    def figure(name: str) -> float:
        return to_number(attributes.get(name, ""))

    linearity = None
    with np.errstate(all="ignore"):
        if positives.keys() & _TITRATION.keys():  # a PlexSet has no titration
            counts = np.array([positives.get(name, np.nan) for name in _TITRATION])
            r = np.corrcoef(np.log2(list(_TITRATION.values())), np.log2(counts + 1))[0, 1]
            linearity = float(r * abs(r))
        imaging = float(np.divide(figure("fovcounted"), figure("fovcount")))
    return Lane(imaging, figure("bindingdensity"), linearity)
