"""Reads NanoString nCounter RCC files: one lane each, which holds eight samples in a PlexSet."""

import csv
import re
from collections.abc import Collection
from itertools import islice
from operator import itemgetter

import numpy as np

from scorer.core.errors import InputError
from scorer.core.samples import Lane, Samples
from scorer.core.scales import COUNTS
from scorer.readers.binary import damaged
from scorer.readers.request import Request
from scorer.readers.streams import Stream, numbered_lines
from scorer.readers.tables.numbers import to_number

MAX_LINES = 100_000

# Controls, and protein or DNA probes that share the lane, are no part of the RNA profile.
_RNA_CLASS = re.compile(r"(endogenous|housekeeping)(?:(\d)s|\d?)", re.I)
_PLEXSET = re.compile(r"\ds$")
_FACTOR = re.compile(r"(.+)\|(0(?:\.\d+)?)")
_COPY_NUMBER_CLASSES = {"invariant", "restrictionsite"}
# In fM. POS_F is below the limit of detection, and is left out of the linearity.
_TITRATION = {"POS_A": 128, "POS_B": 32, "POS_C": 8, "POS_D": 2, "POS_E": 0.5}


Probe = tuple[str, str, float]  # its class in lower case, its name and its count


def read_rcc(stream: Stream, name: str, request: Request) -> Samples:
    sections = _sections(stream)
    probes = _probes(sections["code_summary"])
    if any(kind in _COPY_NUMBER_CLASSES for kind, _, _ in probes):
        raise InputError(
            "not_expression", "this is a copy number assay; give an expression panel's files"
        )
    by_well: dict[str, list[Probe]] = {}  # of a PlexSet, or under ""
    for probe in _corrected(probes, request.features):
        if rna := _RNA_CLASS.fullmatch(probe[0]):
            by_well.setdefault(rna[2] or "", []).append(probe)
    if not by_well and any("protein" in kind for kind, _, _ in probes):
        raise InputError("not_expression", "the lane has only protein probes; give an RNA panel's")
    wells = {well: sorted(own, key=itemgetter(1, 2)) for well, own in sorted(by_well.items())}
    panels = {tuple(probe for _, probe, _ in own) for own in wells.values()}
    if len(panels) != 1:
        raise damaged("there are no RNA probes, or the lane's samples differ in them")
    rows = [*sections.get("sample_attributes", []), *sections.get("lane_attributes", [])]
    attributes = {row[0].lower(): row[1] for row in rows if row[1:]}
    controls = [probe for probe in probes if not _RNA_CLASS.fullmatch(probe[0])]
    return Samples(
        [f"{name}_{well}" if well else name for well in wells],
        panels.pop(),
        np.array([[count for _, _, count in own] for own in wells.values()]),
        scale=COUNTS,
        lanes=[_lane(attributes, [*controls, *own]) for own in wells.values()],
        housekeeping=sorted(
            {one for own in wells.values() for kind, one, _ in own if "housekeeping" in kind}
        ),
    )


def without_factor(name: str) -> str:
    """hsa-miR-21, of the probe hsa-miR-21|0.016."""
    found = _FACTOR.fullmatch(name)
    return found[1] if found else name


def _corrected(probes: list[Probe], wanted: Collection[str]) -> list[Probe]:
    """A miRNA probe's name ends in the fraction of POS_A that it counts as background."""
    if not any("|" in name for _, name, _ in probes):
        return probes
    # A signature that has the whole names was made on the counts as they are.
    if not {name for _, name, _ in probes if "|" in name}.isdisjoint(wanted):
        return probes
    highest, corrected = _positives(probes).get("POS_A", 0), []
    for kind, name, count in probes:
        factor = float(found[2]) if (found := _FACTOR.fullmatch(name)) else 0
        corrected.append((kind, without_factor(name), max(count - factor * highest, min(count, 0))))
    return corrected


def _positives(probes: list[Probe]) -> dict[str, float]:
    return {
        re.split(r"[(|]", name)[0].upper(): count
        for kind, name, count in probes
        if kind == "positive"
    }


def _sections(stream: Stream) -> dict[str, list[list[str]]]:
    lines = [line for _, line in islice(numbered_lines(stream), MAX_LINES)]
    if len(lines) == MAX_LINES:
        raise InputError("too_large", f"there are over {MAX_LINES} lines; give one lane a file")
    # A spreadsheet may have saved the file with its own separator.
    heading = re.search(r'(?i)codeclass"?([,;\t])', "\n".join(lines))
    sections: dict[str, list[list[str]]] = {}
    rows: list[list[str]] = []
    try:
        # A line at a time, since the instrument does not escape a quote in a comment.
        for (cells,) in (
            csv.reader([line], delimiter=heading[1] if heading else ",")
            for line in filter(None, lines)
        ):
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


def _probes(rows: list[list[str]]) -> list[Probe]:
    header = [cell.lower() for cell in rows[0]]
    probes = []
    for row in rows[1:]:
        cells = dict(zip(header, row, strict=False))
        try:
            probes.append((cells["codeclass"].lower(), cells["name"], float(cells["count"])))
        except (KeyError, ValueError):
            raise damaged(f"the row {','.join(row)!r:.80} has no class, name and count") from None
    return probes


def collected_lanes(table: list[list[str]], count: int) -> list[Lane]:
    """From an RCC collector's rows: three cells of a probe or of an attribute, then the lanes."""
    lanes = []
    for at in range(3, 3 + count):
        rows = [row for row in table if row[at:]]
        attributes = {re.sub(r"\W", "", row[0]).lower(): row[at] for row in rows if not row[1]}
        probes = [(row[0].lower(), row[1], to_number(row[at])) for row in rows if row[1]]
        lane = _lane(attributes, probes)
        # People cut the controls' rows from such a table, which says nothing against the lanes.
        whole = _positives(probes).keys() >= _TITRATION.keys()
        lanes.append(lane if whole else lane._replace(linearity=None))
    return lanes


def _lane(attributes: dict[str, str], probes: list[Probe]) -> Lane:
    """A figure that the file should have, but lacks, is NaN and so fails its check."""

    def figure(name: str) -> float:
        return to_number(attributes.get(name, ""))

    by_class: dict[str, list[float]] = {}
    for kind, _, count in probes:
        by_class.setdefault(kind, []).append(count)
    rna = [count for kind, own in by_class.items() if _RNA_CLASS.fullmatch(kind) for count in own]
    stable = [count for kind, own in by_class.items() if "housekeeping" in kind for count in own]
    positives, negatives = _positives(probes), by_class.get("negative")
    linearity = detection = over_background = housekeeping = None
    with np.errstate(all="ignore"):
        # A PlexSet has no titration. Any other lane without one fails.
        if positives.keys() & _TITRATION.keys() or not any(map(_PLEXSET.search, by_class)):
            counts = np.array([positives.get(name, np.nan) for name in _TITRATION])
            r = np.corrcoef(np.log2(list(_TITRATION.values())), np.log2(counts + 1))[0, 1]
            linearity = float(r * abs(r))
        if negatives and negatives[1:] and "POS_E" in positives:
            deviation = max(np.std(negatives, ddof=1), 1)
            detection = float((positives["POS_E"] - np.mean(negatives)) / deviation)
        if negatives and rna:
            # By the root mean square, a few high probes among hundreds of idle ones are no blank.
            over_background = float(
                np.sqrt(np.nanmean(np.square(rna))) / max(np.mean(negatives), 1)
            )
        # A miRNA assay, which ligates, has mRNA controls that serum does not hold.
        if stable and "ligation" not in by_class:
            housekeeping = round(float(np.exp(np.log(np.fmax(stable, 1)).mean())), 9)
        imaging = float(np.divide(figure("fovcounted"), figure("fovcount")))
    figures = imaging, figure("bindingdensity"), linearity, detection, over_background, housekeeping
    sprint = re.fullmatch(r"\d{4}P\d+", attributes.get("scannerid", ""), re.I) is not None
    codeset = re.sub(r"(?i)\.rlf$", "", attributes.get("generlf", ""))[:200]
    return Lane(*figures, codeset or None, sprint)
