"""Says who each sample of a run is: by the sample sheet, by its file, and by the covariates."""

import logging
from collections import ChainMap, Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from scorer.core.controls import BLANK, Control
from scorer.core.covariates import Covariate, CovariateValues
from scorer.core.errors import Message, Reason, some
from scorer.core.samples import Samples
from scorer.core.scales import Scale
from scorer.readers.roles import roles_of

if TYPE_CHECKING:
    from scorer.readers.run_sheet import Row, RunSheet

log = logging.getLogger(__name__)

_UNLISTED = Reason("unlisted_sample", Message("it has no row of its own in {samples}; give it one"))


class Names(NamedTuple):
    """All that the join needs of one file, whose values need not be held."""

    file: str | None
    names: Sequence[str]
    roles: Sequence[str]
    is_plate: bool  # whether an instrument marked those roles

    @classmethod
    def of(cls, samples: Samples, scale: Scale | None) -> "Names":
        return cls(samples.file, samples.names, roles_of(samples, scale), bool(samples.roles))


class Entry(NamedTuple):
    sample: str
    run: str | None = None
    control: Control | None = None
    covariates: CovariateValues | None = None
    fault: Reason | None = None
    listed: bool = False


def entries_of(
    parts: Sequence[Names], sheet: "RunSheet | None"
) -> tuple[list[list[Entry]], list["Row"]]:
    """For each file, those of its samples; and the rows of the sheet that no sample has."""
    rows, absent = _joined(parts, sheet) if sheet else ([], [])
    entries: list[list[Entry]] = []
    for at, part in enumerate(parts):
        plate = part.file if part.is_plate else None
        entries.append([])
        for place, name in enumerate(part.names):
            marked = Control(part.roles[place]) if part.roles and part.roles[place] else None
            if (row := rows[at].get(place) if sheet else None) is None:
                fault = _UNLISTED if sheet and not marked else None
                entries[-1].append(Entry(name, plate, marked, fault=fault))
                continue
            # A sheet cannot unmake what the instrument ran as a control, only what a name suggests.
            control = None if row.is_patient and not part.is_plate else row.control or marked
            if (
                part.is_plate
                and marked == Control(BLANK)
                and not (row.control and row.control.call)
            ):
                control = marked
            entry = Entry(
                row.sample or name, row.run or plate, control, row.covariates, listed=True
            )
            entries[-1].append(entry)
    return entries, absent


def _joined(
    parts: Sequence[Names], sheet: "RunSheet"
) -> tuple[list[dict[int, "Row"]], list["Row"]]:
    from scorer.readers.run_sheet import file_key, file_keys
    from scorer.readers.sample_sheet import SampleSheet

    by_file: dict[tuple[str, ...], list[Row]] = {}
    for row in sheet.rows:
        by_file.setdefault(file_key(row.file), []).append(row)

    def by_name(rows: list["Row"], names: Iterable[str]) -> dict[str, list["Row"]]:
        keyed: dict[str, list[Row]] = {}
        distinct = list(dict.fromkeys(names))
        for row in rows:
            keyed.setdefault(row.key, []).append(row)
        found = SampleSheet.of(sheet.source, keyed).join(distinct, distinct).ids
        return {name: keyed[key] for name, key in zip(distinct, found, strict=True) if key}

    anywhere = by_name(by_file.get((), []), (name for part in parts for name in part.names))
    joined: list[dict[int, Row]] = []
    for part in parts:
        keys = file_keys(Path(part.file)) if part.file else []
        own = next((by_file[key] for key in keys if key in by_file), [])
        # A file's only sample has whatever name its program gave it.
        lone = (
            len(own) == len(part.names) == 1 and own[0].key == own[0].sample and not part.is_plate
        )
        rows = ChainMap({part.names[0]: own} if lone else by_name(own, part.names), anywhere)
        listed = {at: rows[name] for at, name in enumerate(part.names) if name in rows}
        # Of the rows for a control's name, that of the run which is in this file.
        runs = {one[0].run for one in listed.values() if not one[0].control}
        joined.append({at: max(one, key=lambda row: row.run in runs) for at, one in listed.items()})
    # One row may stand for the blank of every plate, but not for two patients.
    uses = Counter(id(row) for own in joined for row in own.values())
    joined = [
        {at: row for at, row in own.items() if row.control or uses[id(row)] == 1} for own in joined
    ]
    absent = [row for row in sheet.rows if id(row) not in uses]
    if absent:
        log.info(
            "%d rows of the sample sheet are not in the data: %s.",
            len(absent),
            some([row.sample or row.file for row in absent]),
        )
    return joined, absent


def with_covariates(
    entries: list[list[Entry]],
    files: Sequence[str | None],
    given: Any,
    wanted: Sequence[Covariate],
    samples: Samples | None,
) -> list[list[Entry]]:
    """From a table of their own, joined to all the patients at once."""
    from scorer.readers.sheet_sources import as_sheet

    names = [covariate.name for covariate in wanted]
    if hasattr(given, "to_frame") and isinstance(given.name, str) and names[0] not in given:
        given = given.to_frame()  # a Series says by its name what it holds
    sheet = as_sheet(given, "the covariates", names, samples=samples)
    columns = {one.name: sheet.column(one.name, numeric=not one.levels) for one in wanted}
    pairs = [
        (one.sample, file or one.sample)
        for own, file in zip(entries, files, strict=True)
        for one in own
    ]
    joined = sheet.join([name for name, _ in pairs], [file for _, file in pairs])
    found: list[CovariateValues] = [
        {heading: cells.get(name or "", "") for heading, cells in columns.items()}
        for name in joined.ids
    ]
    for at, name in joined.contested.items():
        found[at] = Reason(
            "missing_covariate",
            f"the row {name} of the covariates and this sample do not match one to one; "
            "give each sample an ID of its own, spelt as in its row",
        )
    values = iter(found)
    return [[one._replace(covariates=next(values)) for one in own] for own in entries]
