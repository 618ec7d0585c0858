"""A page for each patient, on which nothing comes from any other."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import Any, Unpack

from scorer import Batch, Result, Signature
from scorer.parts import CONTROL, ERROR, OK, Figure, Trace
from scorer.readers import FilePath, TableOptions
from sigfmt.arguments import as_signature, takes
from sigfmt.dependencies import require_packages
from sigfmt.reports.page import render
from sigfmt.reports.rounding import beside, outputs_of, percentages_of, scores_of
from sigfmt.reports.samples import ScoringOptions, batches_of, require_room, score_axis, zones

MAX_TARGETS = 60  # more would not fit the page
MAX_FILE_NAME = 60  # characters, each of up to four bytes
# Windows gives these names to devices.
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I)


@takes(ScoringOptions, TableOptions)
def patient_reports(
    signature: Signature | FilePath, data: Any, **options: Unpack[ScoringOptions]
) -> dict[str, str]:
    """The HTML of a printable page for each patient, by a file name that is made of its ID.

    Parameters
    ----------
    signature : Signature or path
    data : paths, DataFrame, AnnData, or matrix of shape (samples, features)
    **options

    Examples
    --------
    >>> len(sigfmt.patient_reports(signature, table))
    32
    """

    def readable(batch: Batch) -> Batch:
        if batch.error:
            raise batch.error
        return batch

    signature = as_signature(signature)
    return patient_pages(signature, map(readable, batches_of(signature, data, options)))


def patient_pages(signature: Signature, batches: Iterable[Batch]) -> dict[str, str]:
    require_packages()
    pipeline, facts = signature.pipeline, defaultdict(str, signature.summary())
    pages, taken = dict[str, str](), set[str]()
    for batch in batches:
        require_room(len(pages), batch)
        for at, row in enumerate(batch.results):
            if batch.trace is None or row.status == CONTROL or row.role != "patient":
                continue
            axis = score_axis(pipeline, [row], *row.intervals)
            pages[_file_name(row.sample, taken)] = render(
                "patient",
                row=row,
                # A file's name may hold those of other patients.
                detail=(row.detail or "").removeprefix(f"{batch.file}: "),
                model=pipeline.model,
                facts=facts,
                scores=scores_of(row, pipeline),
                intervals=[_interval(ends, pipeline.decision.cutoffs) for ends in row.intervals],
                outputs=outputs_of(row, pipeline),
                percentages=percentages_of(row, pipeline),
                axis=axis,
                zones=zones(pipeline, axis),
                figures=[
                    _figure(one)
                    for one in row.qc
                    if _is_shown(one, row, pipeline.model.score_names)
                ],
                run=row.run if row.run != batch.file else None,
                targets=list(_targets(batch.trace, at)),
                controls=list(_controls(row)),
                asserted=batch.results.asserted,
                date=date.today().isoformat(),
            )
    return pages


def _file_name(sample: str, taken: set[str]) -> str:
    """Safe in any folder, and distinct where letter case does not count."""
    stem = re.sub(r"[^\w.+-]+", "_", sample).strip(".-")[:MAX_FILE_NAME] or "sample"
    name = stem = "_" * bool(_RESERVED.fullmatch(stem)) + stem
    count = 1
    while name.casefold() in taken:
        name = f"{stem}~{(count := count + 1)}"
    taken.add(name.casefold())
    return f"{name}.html"


def _interval(ends: tuple[float, float], cutoffs: tuple[float, ...]) -> str:
    return " to ".join(beside(end, cutoffs) for end in ends)


def _is_shown(figure: Figure, row: Result, scores: Sequence[str]) -> bool:
    return row.status == OK or (row.status != ERROR and figure.name not in scores)


def _figure(figure: Figure) -> tuple[str, str, str, bool]:
    name, value, *ends = figure
    # The limits are shown in full, so that the value can be seen to lie on its side of them.
    low, high = (f"{end:.6g}" if math.isfinite(end) else "" for end in ends)
    limits = (
        f"{low} to {high}"
        if low and high
        else f"at least {low}"
        if low
        else high and f"at most {high}"
    )
    digits = 0 if isinstance(value, int) or abs(value) >= 1000 else 2
    shown = "none" if math.isnan(value) else beside(value, ends, digits)
    return name[0].upper() + name[1:], shown, limits, figure.passed


def _targets(trace: Trace, row: int) -> Iterator[tuple[str, str]]:
    wells = trace.wells
    if wells is None or len(trace.required) > MAX_TARGETS:
        return
    for at in trace.required.tolist():
        cycle, slack = wells.cycles[row, at], wells.slack[row, at]
        text = "wells disagree" if wells.discordant[row, at] else "missing"
        if slack >= 0:
            text = f"{cycle - slack:.4g} or later"
        elif cycle == cycle:
            text = f"{cycle:.2f}" + f" ({wells.outliers[row, at]} left out)" * bool(
                wells.outliers[row, at]
            )
        yield trace.input.features[at], text


def _controls(row: Result) -> Iterator[tuple[str, Result]]:
    """By role and number, since a control may be named after a patient."""
    counts = Counter[str]()
    for control in row.controls:
        if control.code != "control_unjudged":
            counts[control.role] += 1
            yield f"{control.role.capitalize()} control {counts[control.role]}", control
