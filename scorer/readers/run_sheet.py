"""Reads a lab's sheet: each file's, column's or well's sample ID, run, role and covariates."""

import logging
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from scorer.core.controls import BLANK, POSITIVE, STANDARD, Control
from scorer.core.covariates import Covariate
from scorer.core.errors import InputError, some
from scorer.core.identifiers import label_key, loose
from scorer.readers.names import sample_name
from scorer.readers.request import PlateLayout, well_key
from scorer.readers.roles import role_named
from scorer.readers.sample_sheet import without_unit
from scorer.readers.sheet_sources import as_rows
from scorer.readers.tables.headings import heading
from scorer.readers.tables.numbers import to_number
from scorer.readers.usage import blame

log = logging.getLogger(__name__)

# The first of these headings that is there counts.
HEADINGS = {
    "sample": "sample sampleid samplename patient patientid id index",
    "file": "file filename path filepath",
    "column": "column index",
    "well": "well wellposition pos position",
    "target": "target targetname targetid gene assay",
    "dye": "dye fluor reporter",
    "run": "run runid plate cartridge",
    "role": "role task content control sampletype type preptype",
    "expected": "expected expectedcall expectedrange expectedscore",
    "low": "low min expectedlow expectedmin lowest",
    "high": "high max expectedhigh expectedmax highest",
}
_PATIENT = re.compile(r"(patient|sample|unkn(own)?|test|specimen)?\d*")
_SHORT = {"negative": BLANK, "neg": BLANK, "positive": POSITIVE, "pos": POSITIVE, "pc": POSITIVE}
_RANGE = re.compile(r"(.*?\d)\s*(?:to|\.\.|-|:|\N{EN DASH})\s*([-+]?[\d.,]+)")


class Row(NamedTuple):
    file: str  # as it is written there, or "" for any
    key: str  # the data's name for the sample, or "" for a file's only one
    sample: str
    run: str | None
    control: Control | None
    is_patient: bool  # whether the sheet says so
    covariates: dict[str, str]


class RunSheet:
    def __init__(
        self, given: Any, covariates: Sequence[Covariate], calls: Sequence[str] | None
    ) -> None:
        """`calls` are the signature's. With None, what controls should give is not read."""
        sheet, self.calls = as_rows(given, "the sample sheet"), calls
        self.source = sheet.source
        with blame(self.source):
            self.titles = _titles(sheet.headings, [one.name for one in covariates])
            cells = {what: sheet.column(title) for what, title in self.titles.items()}
            facts = {one.name: sheet.column(one.name, numeric=not one.levels) for one in covariates}
            self.wells: list[dict[str, str]] = []
            rows, runs = dict[tuple[str, str, str | None], Row](), dict[str, str]()
            for line in sheet.ids:
                own = {what: cells.get(what, {}).get(line, "") for what in HEADINGS}
                own["run"] = runs.setdefault(loose(own["run"]), own["run"])
                if own["column"]:  # then a position is that of a tube in its rack
                    own["well"] = ""
                if own["well"] and role_named(own["role"]):
                    own["sample"] = own["sample"] or own["role"]
                if not own["sample"] and (own["well"] or not (own["file"] or own["column"])):
                    continue
                row = self._row(own, {name: one.get(line, "") for name, one in facts.items()}, line)
                # Each run may have a control of the same name.
                if rows.setdefault((row.file, row.key, row.control and row.run), row) != row:
                    name = row.key or row.file
                    raise _bad(f"row {line} lists {name} again, and differs; add a column file")
                if own["well"]:
                    self.wells.append(own | {"sample": row.key})
            self.rows = list(rows.values())
            self._require_sound()

    def _row(self, own: dict[str, str], covariates: dict[str, str], line: str) -> Row:
        control = self._control(own, line)
        key = own["column"] or own["sample"]
        if own["well"] and control and not role_named(key):
            key = f"{key} ({control.role})"  # a no-RT well often bears its patient's name
        if self.titles.get("run") and not own["run"]:
            raise _bad(f"row {line} has no run; give every row one")
        is_patient = bool(own["role"]) and control is None
        sample = key if own["well"] else own["sample"] or key
        return Row(own["file"], key, sample, own["run"] or None, control, is_patient, covariates)

    def _control(self, own: dict[str, str], line: str) -> Control | None:
        word, role = heading(own["role"]), role_named(own["role"])
        expects = own["expected"] or own["low"] or own["high"]
        # A column such as "type" may describe the patients, so only "role" must be understood.
        if heading(self.titles.get("role", "")) in ("role", "control") or own["expected"]:
            role = role or _SHORT.get(word) or POSITIVE * (word == "control" and bool(expects))
            if not role and not _PATIENT.fullmatch(word):
                choices = f"patient, {BLANK}, ntc, {POSITIVE} or {STANDARD}"
                raise _bad(f"row {line} has the role {own['role']!r:.40}; choose from {choices}")
        if own["expected"] and not role:
            raise _bad(f"row {line} expects a result, as only a control does; give its role")
        if not role or not expects or role == STANDARD or self.calls is None:
            return Control(role) if role else None
        calls = [call for call in self.calls if label_key(call) == label_key(own["expected"])]
        if role == BLANK and word not in _SHORT and not word.startswith("neg"):
            return Control(role)
        ends: Sequence[str] = own["low"], own["high"]
        if own["expected"] and not calls:
            ends = found.group(1, 2) if (found := _RANGE.fullmatch(own["expected"])) else ("?", "?")
        low, high = (
            to_number(text) if text else side * math.inf
            for text, side in zip(ends, (-1, 1), strict=True)
        )
        if not low <= high:
            wanted = (
                f"a range such as -1 to 2{f', or one of {some(self.calls)}' * bool(self.calls)}"
            )
            raise _bad(f"what row {line} expects cannot be read; give {wanted}")
        return Control(POSITIVE, (low, high), calls[0] if calls else None)

    def _require_sound(self) -> None:
        if not self.rows:
            raise _bad("it lists no sample; give it a row for each")
        seen: dict[tuple[str, ...], tuple[str, str]] = {}
        for own in self.wells:
            place, held = (own["file"], *_place(own)), (own["sample"], own["target"])
            if seen.setdefault(place, held) != held:
                raise _bad(f"well {own['well']} is listed twice; add a column file or dye")

    def layout(self, path: Path) -> PlateLayout:
        keys = set(file_keys(path))
        wells = (own for own in self.wells if not own["file"] or file_key(own["file"]) in keys)
        return {_place(own): (own["sample"], own["target"]) for own in wells}


def file_key(listed: str) -> tuple[str, ...]:
    parts = PurePosixPath(loose(listed).replace("\\", "/")).parts
    return tuple(part for part in parts if part != "..")


def file_keys(path: Path) -> list[tuple[str, ...]]:
    """The ways to name a file, from the closest. Its ending may go, or salmon's whole name."""
    *folder, name = file_key(os.path.abspath(path))  # noqa: PTH100, as links must not be followed
    bare = sample_name(name)
    names = dict.fromkeys([name, name.removesuffix(".gz"), bare, PurePosixPath(bare).stem])
    keys = [(*folder[at:], one) for at in range(len(folder) + 1) for one in names]
    return keys + [
        tuple(folder[at:]) for at in range(len(folder)) if bare in ("quant.sf", "abundance.tsv")
    ]


def _place(own: dict[str, str]) -> tuple[str, str]:
    return well_key(own["well"]), own["dye"].casefold()


def _titles(headings: Sequence[str], covariates: Sequence[str]) -> dict[str, str]:
    facts = {loose(without_unit(name)) for name in covariates}
    free = {heading(title): title for title in headings if loose(without_unit(title)) not in facts}
    if "" in free and free.keys().isdisjoint([*HEADINGS["sample"].split(), "column"]):
        free["sample"] = free.pop("")  # as pandas and R save their row names
    titles = {}
    for what, names in HEADINGS.items():
        if found := next((name for name in names.split() if name in free), None):
            titles[what] = free.pop(found)
    if "sample" not in titles and "column" not in titles:
        raise _bad(f"it needs a column headed sample, and has {some(headings, 12)}")
    if unused := list(filter(str.strip, free.values())):
        log.info("Passed over the sample sheet's columns %s.", some(unused))
    return titles


def _bad(cause: str) -> InputError:
    return InputError("bad_sheet", cause)
