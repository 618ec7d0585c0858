"""Reads a table with a row a well, as instruments export it and as people keep it."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, compress, product, takewhile
from operator import itemgetter
from typing import Any

import numpy as np

from scorer.core.controls import BLANK, POSITIVE
from scorer.core.errors import InputError, Message
from scorer.core.samples import Samples
from scorer.core.wells import LATEST_CT
from scorer.readers.foreign import not_expression
from scorer.readers.qpcr.wells import INTERNAL, Wells, cycle_of, gathered
from scorer.readers.request import PlateLayout, Request, well_key
from scorer.readers.roles import role_named
from scorer.readers.tables.delimited import Line, split
from scorer.readers.tables.headings import heading
from scorer.readers.tables.numbers import is_missing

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
    "number": "",  # the well's, beside its position
    "set": "biologicalsetname",
}
_GENOTYPING = {"snpassayname", "allele1name", "allele1ct", "allele1deltarn", "rfu1"}
_REPLICATE = re.compile(r"c[tqp](rep|replicate)?\d*")
_SECTION = re.compile(r'"?\[(Sample Setup|Raw Data|\w+ Data|Results|Melt Curve[\w ]*)\]', re.I)
# A spreadsheet saves these in its own language.
_YES = {"true", "yes", "y", "x", "1", "wahr", "vrai", "verdadero", "vero", "waar"}
_NO = {"false", "no", "n", "0", "falsch", "faux", "falso", "onwaar"}
_TASKS = {"ipc": INTERNAL, "blockedipc": INTERNAL, "nt": BLANK, "positivecontrol": POSITIVE}


def read_export(start: list[Line], rest: Iterator[Line], request: Request) -> Samples | None:
    """None if the `start` of the file shows no table of wells. Then the `rest` is untouched."""
    sectioned = any(_SECTION.match(text) for _, text in start)
    lines = chain(start, rest if sectioned else ())
    for _, text in lines:
        for separator in "\t;," if re.search("[a-zA-Z]", text) else "":
            header = split(text, separator)
            if columns := _columns(list(map(heading, header)), request):
                cells = _cells(chain(lines, rest), separator, columns, len(header))
                chosen = request.column if request.asks_for(header[columns["ct"]]) else None
                return replace(gathered(_wells(cells, request.layout)), column=chosen)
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
    stated = {"target": request.feature_column, "sample": request.sample_column}
    if request.scale and request.scale.cycles:
        stated["ct"] = request.column or ("value" if "ct" not in columns else None)
    for what, title in stated.items():
        if title and heading(title) in headings:
            columns[what] = headings.index(heading(title))
    replicates = [at for at, name in enumerate(headings) if _REPLICATE.fullmatch(name)]
    if len(replicates) > 1 and not request.column:
        columns |= {"ct": replicates[0]} | {f"ct{at}": at for at in replicates[1:]}
    if "well" in headings:
        columns["number"] = headings.index("well")
    if "ct" in columns and headings[columns["ct"]] == "cp" and "include" not in columns:
        # It is also the gene of ceruloplasmin, in a table with a sample in each row.
        genes = set(map(heading, request.features)).intersection(headings)
        if len(genes) > 1 or (request.scale and not request.scale.cycles and "dye" not in columns):
            return None
    placed = "well" in columns and (
        len(headings) < 4 or columns.keys() & {"dye", "include", "task"}
    )
    named = "target" in columns and columns.keys() & {"sample", "well"}
    return columns if "ct" in columns and (placed or named) else None


def _cells(
    lines: Iterator[Line], separator: str, columns: dict[str, int], width: int
) -> dict[str, list[str]]:
    """Of each column. One that the file lacks is empty."""
    # Empty cells at the end may be left out. A row that ends in its Ct may be cut within it.
    least = min(max(max(columns.values()) + 1, columns["ct"] + 2), width)
    pick, rows = itemgetter(*columns.values()), []
    for number, text in takewhile(
        lambda line: "]" not in line[1] or not _SECTION.match(line[1]), lines
    ):
        cells = split(text, separator)
        # Settings follow the wells, each with a name and a value.
        if width > 6 and not any(cells[2:]):
            continue
        if len(cells) != width and (len(cells) < least or any(cells[width:])):
            raise InputError(
                "ragged_row",
                f"line {number} has {len(cells)} cells, but the header has {width}; check whether "
                "the file was cut short or edited there",
            )
        rows.append(pick(cells))
    found = {what: [row[at].strip() for row in rows] for at, what in enumerate(columns)}
    return _a_row_a_well(dict.fromkeys(HEADINGS, [""] * len(rows)) | found)


def _a_row_a_well(cells: dict[str, list[str]]) -> dict[str, list[str]]:
    """Where replicates stand side by side. There, an empty cell is a well that was not run."""
    replicates = [cells.pop(what) for what in list(cells) if what.startswith("ct")]
    if len(replicates) == 1:
        return cells | {"ct": replicates[0]}
    wells = [
        (at, text)
        for at, own in enumerate(zip(*replicates, strict=True))
        for text in [text for text in own if not is_missing(text)] or own[:1]
    ]
    repeated = {what: [own[at] for at, _ in wells] for what, own in cells.items()}
    return repeated | {"ct": [text for _, text in wells]}


def _is_true(text: str, *, empty: bool) -> bool:
    if text and text.casefold() not in _YES | _NO:
        cause = f"{text!r:.30} does not say whether a well is omitted; write TRUE or FALSE"
        raise InputError("not_a_number", cause)
    return text.casefold() in _YES if text else empty


def _wells(cells: dict[str, list[str]], layout: PlateLayout | None) -> Wells:
    if not any(cells["ct"]):
        raise InputError("no_data", "no well has a Ct; analyse the run, and export it again")

    def each(what: str, meaning: Callable[[str], Any]) -> list[Any]:
        meanings = {text: meaning(text) for text in set(cells[what])}
        return list(map(meanings.__getitem__, cells[what]))

    samples, texts = cells["sample"], cells["ct"]
    if any(cells["set"]):  # CFX may number the samples within each set
        sets = Counter(name for name, _ in set(zip(samples, cells["set"], strict=True)))
        pairs = zip(samples, cells["set"], strict=True)
        samples = [f"{name} {own}" if name and sets[name] > 1 else name for name, own in pairs]
    targets = [target or dye for target, dye in zip(cells["target"], cells["dye"], strict=True)]
    if layout and any(cells["well"]):
        samples, targets = _laid_out(layout, cells, list(samples), targets)
    for at in compress(range(len(texts)), each("status", lambda text: heading(text) == "noamp")):
        if cycle_of(texts[at]) < LATEST_CT:  # noise crossed the threshold
            texts[at] = "inf"
    roles = each("task", lambda task: _TASKS.get(heading(task)) or role_named(task))
    omitted = np.logical_or(
        each("omit", lambda text: _is_true(text, empty=False)),
        each("include", lambda text: not _is_true(text, empty=True)),
    )
    if omitted.any():
        log.info("Passed over %d omitted wells.", omitted.sum())
    used = (~omitted & list(map(bool, targets))).tolist()
    return Wells(*(list(compress(own, used)) for own in (samples, targets, roles, texts)))


def _laid_out(
    layout: PlateLayout, cells: dict[str, list[str]], samples: list[str], targets: list[str]
) -> tuple[list[str], list[str]]:
    dyes: dict[tuple[str, str], str] = {}
    for at, dye in enumerate(cells["dye"]):
        well, number = (well_key(cells[what][at]) for what in ("well", "number"))
        places = product((well, number), (dye.casefold(), ""))
        if listed := next(filter(None, map(layout.get, places)), None):
            samples[at], targets[at] = listed[0], listed[1] or targets[at]
            if dyes.setdefault((well, targets[at]), dye) != dye:
                detail = "well {well} has several dyes; give {samples} a column dye"
                raise InputError("no_layout", Message(detail, well=well))
    if layout and not dyes:
        detail = "no well of {samples} is in this file, which has wells like {well}; check them"
        raise InputError("no_layout", Message(detail, well=cells["well"][0]))
    return samples, targets
