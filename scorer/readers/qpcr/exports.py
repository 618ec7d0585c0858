"""Reads a table with a row a well, as instruments export it and as people keep it."""

import logging
import math
import re
from collections.abc import Iterator
from itertools import chain

from scorer.core.controls import BLANK, POSITIVE
from scorer.core.errors import InputError, Message
from scorer.core.samples import Samples
from scorer.core.wells import LATEST_CT
from scorer.readers.qpcr.wells import INTERNAL, Well, cycle_of, gathered
from scorer.readers.request import PlateLayout, Request, well_key
from scorer.readers.roles import role_named
from scorer.readers.tables.delimited import Line, split
from scorer.readers.tables.preambles import heading

log = logging.getLogger(__name__)

# What each program calls a column. The first of these that is there counts.
HEADINGS = {
    "ct": "ct c\N{CYRILLIC SMALL LETTER TE} cq cp crt ctvalue cqvalue ctmean cqmean meanct meancq",
    "sample": "samplename sample sampleid patient patientid name",
    "target": "targetname target targetid detectorname detector genename gene assayname assay "
    "feature protein",
    "dye": "reporter fluor dye",
    "well": "wellposition pos position well",
    "task": "task content sampletype role type preptype",
    "omit": "omit omitted excluded exclude",
    "include": "include",
    "status": "ampstatus",
    "set": "biologicalsetname",
}
_GENOTYPING = {"snpassayname", "allele1name", "allele1ct", "allele1deltarn", "rfu1"}
_SECTION = re.compile(r'"?\[(Sample Setup|Raw Data|\w+ Data|Results|Melt Curve[\w ]*)\]', re.I)
_YES, _NO = {"true", "yes", "y", "1", "wahr"}, {"false", "no", "n", "0", "falsch"}
_TASKS = {"ipc": INTERNAL, "blockedipc": INTERNAL, "nt": BLANK, "positivecontrol": POSITIVE}


def not_expression() -> InputError:
    return InputError(
        "not_expression", "this is a genotyping run; give the results of a gene expression run"
    )


def read_export(start: list[Line], rest: Iterator[Line], request: Request) -> Samples | None:
    """None if the `start` of the file shows no table of wells. Then the `rest` is untouched."""
    sectioned = any(_SECTION.match(text) for _, text in start)
    lines = chain(start, rest if sectioned else ())
    for _, text in lines:
        for separator in "\t;," if re.search("[a-zA-Z]", text) else "":
            header = split(text, separator)
            if columns := _columns(list(map(heading, header)), request):
                rows = _rows(chain(lines, rest), separator, columns, len(header))
                return gathered(_wells(list(rows), request.layout))
    if sectioned:
        raise InputError("no_data", "this qPCR export has no Ct values; export its results too")
    return None


def _columns(headings: list[str], request: Request) -> dict[str, int] | None:
    if "well" in headings and _GENOTYPING.intersection(headings):
        raise not_expression()
    columns = {
        what: headings.index(name)
        for what, names in HEADINGS.items()
        for name in reversed(names.split())
        if name in headings
    }
    if request.scale and request.scale.cycles and "value" in headings:
        columns.setdefault("ct", headings.index("value"))
    # CP and CT may also be a gene or a sample, in a table that has no such columns.
    placed = "well" in columns and (
        len(headings) < 4 or columns.keys() & {"dye", "include", "task"}
    )
    named = "target" in columns and columns.keys() & {"sample", "well"}
    return columns if "ct" in columns and (placed or named) else None


def _rows(
    lines: Iterator[Line], separator: str, columns: dict[str, int], width: int
) -> Iterator[tuple[int, dict[str, str]]]:
    for number, text in lines:
        if _SECTION.match(text):
            return
        cells = split(text, separator)
        # Settings follow the wells, each with a name and a value.
        if width > 6 and not any(cells[2:]):
            continue
        # Empty cells at the end may be left out. A row that ends in its Ct may be cut within it.
        if len(cells) < min(max(columns.values()) + 1, columns["ct"] + 2, width) or any(
            cells[width:]
        ):
            raise InputError(
                "ragged_row",
                f"line {number} has {len(cells)} cells, but the header has {width}; check whether "
                "the file was cut short or edited there",
            )
        yield number, {what: cells[at].strip() for what, at in columns.items() if at < len(cells)}


def _wells(rows: list[tuple[int, dict[str, str]]], layout: PlateLayout | None) -> Iterator[Well]:
    if not any(row["ct"] for _, row in rows):
        raise InputError("no_data", "no well has a Ct; analyse the run, and export it again")
    sets: dict[str, set[str]] = {}
    for _, row in rows:
        sets.setdefault(row.get("sample", ""), set()).add(row.get("set", ""))
    roles = {
        task: _TASKS.get(heading(task)) or role_named(task)
        for task in {row.get("task", "") for _, row in rows}
    }
    omitted, dyes = 0, dict[tuple[str, str], str]()
    for number, row in rows:
        if row.get("omit", "").lower() in _YES or row.get("include", "").lower() in _NO:
            omitted += 1
            continue
        sample, dye, role = row.get("sample", ""), row.get("dye", ""), roles[row.get("task", "")]
        if sample and len(sets[sample]) > 1:  # CFX numbers the samples within each set
            sample = f"{sample} {row['set']}"
        target = row.get("target") or dye
        if layout is not None and (well := well_key(row.get("well", ""))):
            listed = layout.get((well, dye.casefold())) or layout.get((well, ""))
            sample, target = (listed[0], listed[1] or target) if listed else (sample, target)
            if dyes.setdefault((well, target), dye) != dye:
                detail = "well {well} has several dyes; give {samples} a column dye"
                raise InputError("no_layout", Message(detail, well=well))
        if not target:
            continue
        cycle, fault = cycle_of(row["ct"]), None
        if math.isnan(cycle):
            fault = f"line {number}: {row['ct']!r:.40} is no Ct; correct it, or omit the well"
        elif cycle < LATEST_CT and heading(row.get("status", "")) == "noamp":
            cycle = math.inf  # noise crossed the threshold
        yield Well(sample, target, cycle, role, fault)
    if omitted:
        log.info("Passed over %d omitted wells.", omitted)
