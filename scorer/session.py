"""One run of scoring: what the user asserted, and the way from samples or files to results."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from scorer.analysis.invariance import is_shift_invariant
from scorer.core.arrays import Floats
from scorer.core.controls import BLANK
from scorer.core.covariates import Covariate
from scorer.core.decision import Uncertainty
from scorer.core.errors import CONTROL, ERROR, OK, InputError, Message, Reason, UsageError, some
from scorer.core.identifiers import loose
from scorer.core.input_checks import ERROR_CHECKS
from scorer.core.inputs import FeatureMatch
from scorer.core.limits import Figure
from scorer.core.pipeline import Pipeline
from scorer.core.samples import Samples
from scorer.core.scales import Scale
from scorer.core.steps.base import apply_steps
from scorer.core.trace import InputTrace, Trace
from scorer.core.wells import Wells
from scorer.readers.blocks import blocks_of, part_of
from scorer.readers.files import is_pipe, read_samples
from scorer.readers.lookup import matched
from scorer.readers.memory import Data
from scorer.readers.request import Request
from scorer.readers.roster import Entry, Names, entries_of, with_covariates
from scorer.readers.usage import blame, refuse_unused, require_no_error, scale_named
from scorer.results import Result, Results
from scorer.runs import Place, placed
from scorer.runtime.parallel import in_parallel

if TYPE_CHECKING:
    from scorer.readers.maps import FeatureMap

_NO_FACTS = Reason("missing_covariate", Message("it has no covariates; list it in {samples}"))


class Batch(NamedTuple):
    """Samples that went through together, with their `results`.

    They are all from one `file`, in which the feature IDs `found` were read. `trace` has every
    figure on the way to their calls. If the file could not be used, `error` says why instead.
    """

    results: Results
    file: str | None
    found: Sequence[str]
    trace: Trace | None
    error: InputError | None = None


class Matcher:
    """Lines samples up with a pipeline. Most come with the same features as the ones before."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.last: FeatureMatch | None = None

    def line_up(self, samples: Samples, scale: Scale | None) -> tuple[Floats, Wells | None]:
        self.pipeline.require_scale(samples, scale)
        match = self.last  # read once, since another thread may replace it
        if match is None or not match.serves(samples, scale):
            self.last = match = matched(self.pipeline.input, samples, self.pipeline.required, scale)
        return self.pipeline.line_up(samples, match)


class Stated(NamedTuple):
    """What the user says of the data."""

    scale: str | None = None
    column: str | None = None
    gene_map: Any = None
    sheet: Any = None
    platform: str | None = None
    covariates: Any = None
    table: Mapping[str, Any] = {}


def require_platform(asserted: str | None, own: str | None) -> None:
    if asserted is not None and own is not None and loose(asserted) != loose(own):
        raise UsageError(
            "platform_mismatch",
            f"the signature is for the platform {own!r}, not {asserted!r}; "
            "carry it there with `sigfmt calibrate`",
        )


def require_covariates(stated: Stated, needed: Sequence[Covariate]) -> None:
    if needed and stated.covariates is None and stated.sheet is None:
        names = some([covariate.name for covariate in needed])
        detail = Message("the signature needs {names}; give them with {covariates}", names=names)
        raise UsageError("wrong_covariates", detail)
    if stated.covariates is not None and not needed:
        detail = Message("the signature takes no covariates; omit {covariates}")
        raise UsageError("wrong_covariates", detail)


def _is_sound(reason: Reason | None) -> bool:
    return reason is None or not reason.withholds or reason.code == "borderline"


class Session:
    def __init__(
        self, matcher: Matcher, digest: str, name: str, stated: Stated, *, calls: bool = True
    ) -> None:
        """Without `calls`, no covariates are needed."""
        self.matcher, self.pipeline, self.digest, self.name = (
            matcher,
            matcher.pipeline,
            digest,
            name,
        )
        input_, column, model = self.pipeline.input, stated.column or None, self.pipeline.model
        self.further = {  # by column
            model.score_names[one.scores[0]].replace("score", "call", 1): one
            for one in self.pipeline.decision.further
        }
        self.scale, self.covariates = scale_named(stated.scale), stated.covariates
        if self.scale:
            self.scale.require_convertible(input_.scale)
            if self.scale.cycles != input_.scale.cycles and not is_shift_invariant(model):
                raise UsageError(
                    "scale_mismatch",
                    "Ct has no fixed level on another scale, and this model is not "
                    "shift-invariant; carry the signature there with `sigfmt calibrate`",
                )
        self.request = Request.for_input(input_, self.scale, column, **stated.table)
        self.map = None if stated.gene_map is None else self._read_map(stated.gene_map)
        self.sheet, self._has_facts = None, calls and bool(model.covariates)
        if stated.sheet is not None:
            from scorer.readers.run_sheet import RunSheet

            facts = model.covariates if self._has_facts and self.covariates is None else ()
            self.sheet = RunSheet(stated.sheet, facts, self.pipeline.decision.calls)
            self.request = replace(
                self.request, layouts=self.sheet.layout if self.sheet.wells else None
            )
        asserted = {"scale": stated.scale, "platform": stated.platform, "column": column}
        asserted |= stated.table
        self.asserted = {what: value for what, value in asserted.items() if value is not None}
        self.needs_listed_controls = True  # or else the sheet may be of more data than this

    def _read_map(self, given: Any) -> "FeatureMap":
        from scorer.readers.maps import FeatureMap

        if not self.request.features:
            refuse_unused("on arrays, which have no feature IDs", gene_map=True)
        found = FeatureMap(given, self.request.features)
        self.request = replace(self.request, features=[*self.request.features, *found.sources])
        return found

    def gather(self, batches: Iterable[Batch]) -> Results:
        first, *others = (batch.results for batch in batches)
        return self.results(chain(first.rows, *(part.rows for part in others))) if others else first

    def results(self, rows: Iterable[Result]) -> Results:
        model = self.pipeline.model
        columns = dict(model.probability_columns)
        known = self.pipeline.uncertainty is not None
        return Results(
            tuple(rows),
            model.score_names,
            columns,
            self.asserted,
            known,
            self.name,
            bool(self.sheet),
            tuple(self.further),
            {
                name: unit
                for name, unit in zip(model.score_names, model.units, strict=False)
                if unit
            },
        )

    def score(self, samples: Samples) -> Iterator[Batch]:
        """Of samples in memory."""
        if self.covariates is None and self.sheet is None:
            return self._batches(samples, self._own_places(samples))
        (places,) = self._places(
            [Names.of(samples, self.request.scale)], lambda _: samples, samples
        )
        return self._batches(samples, places)

    def score_files(self, paths: Sequence[Path], *, digests: bool) -> Iterator[Batch]:
        def read(at: int) -> Samples | InputError:
            try:
                return held.get(at) or read_samples(paths[at], self.request, digest=digests)
            except InputError as error:
                return error

        def names_in(at: int) -> Names:
            """What need not or cannot be read again is held: a lone file, and pipes."""
            samples = read(at)
            if len(paths) == 1 or is_pipe(paths[at]):
                held[at] = samples
            if isinstance(samples, InputError):
                return Names(None, (), (), False)
            return Names.of(samples, self.request.scale)

        def start(at: int) -> Iterable[Batch]:
            """Whatever is wrong with a whole file shows by its first block."""
            if isinstance(samples := read(at), InputError):
                return [self._failure(paths[at], samples, ())]
            try:
                with blame(paths[at]):
                    places = planned[at] if planned else self._own_places(samples)
                    batches = self._batches(samples, places)
                    return chain([next(batches)], batches)
            except InputError as error:
                return [self._failure(paths[at], error, samples.features)]

        held: dict[int, Samples | InputError] = {}
        planned = None
        if self.covariates is not None or self.sheet:
            # A join needs every file's names, and a run its controls, before the first is scored.
            planned = self._places(list(in_parallel(names_in, range(len(paths)), "Reading")), read)
        return chain.from_iterable(in_parallel(start, range(len(paths)), "Scoring files"))

    def score_any(self, data: Data) -> Iterator[Batch]:
        return (
            self.score(data) if isinstance(data, Samples) else self.score_files(data, digests=False)
        )

    def normalize(self, samples: Samples) -> Floats:
        """Samples x the model's features, after the steps. Only errors are checked for."""
        pipeline, parts = self.pipeline, []
        for block, inputs, _ in self._lined_up(samples):
            trace = InputTrace(pipeline.input, pipeline.limits, pipeline.required, block, inputs)
            trace.check(ERROR_CHECKS)
            require_no_error(trace)
            parts.append(apply_steps(pipeline.steps, inputs)[:, pipeline.model.positions])
        outputs = np.vstack(parts)
        return np.where(np.isinf(outputs), np.nan, outputs)

    def names(self, parts: Sequence[Names]) -> list[str]:
        """The samples' IDs, as the sheet has them."""
        return [one.sample for own in entries_of(parts, self.sheet)[0] for one in own]

    def _lined_up(self, samples: Samples) -> Iterator[tuple[Samples, Floats, Wells | None]]:
        self.request.require_chosen(samples)
        for block in blocks_of(samples, len(self.pipeline.input)):
            if self.map and not block.chip:
                block = self.map.apply(block, self.scale or self.pipeline.input.scale)
            yield block, *self.matcher.line_up(block, self.scale)

    def _own_places(self, samples: Samples) -> list[Place] | None:
        """With no sheet, a file is a run. None if it is only patients."""
        names = Names.of(samples, self.request.scale)
        return (
            self._places([names], lambda _: samples)[0]
            if names.is_plate or any(names.roles)
            else None
        )

    def _places(
        self,
        parts: Sequence[Names],
        read: Callable[[int], Samples | InputError],
        in_memory: Samples | None = None,
    ) -> list[list[Place]]:
        entries, absent = entries_of(parts, self.sheet)
        if self.covariates is not None:
            files, wanted = [part.file for part in parts], self.pipeline.model.covariates
            entries = with_covariates(entries, files, self.covariates, wanted, in_memory)
        controls: dict[tuple[int, int], Result] = {}
        for at, own in enumerate(entries):
            rows = [row for row, entry in enumerate(own) if entry.control]
            samples = read(at) if rows else None
            controls |= {(at, row): self._control(samples, row, own[row]) for row in rows}
        # Without runs in the sheet, a plate answers only to its own controls.
        plates = any(part.is_plate for part in parts)
        missing = [
            self._control(None, 0, Entry(row.sample, row.run, row.control, listed=True))
            for row in (absent if self.needs_listed_controls else ())
            if row.control and (row.run or not (row.file and plates))
        ]
        return placed(entries, controls, missing)

    def _control(self, samples: Samples | InputError | None, row: int, entry: Entry) -> Result:
        assert entry.control is not None
        result, trace = Result(entry.sample, CONTROL, self.digest), None
        if isinstance(samples, Samples):
            with suppress(InputError):  # the file gets its own row for that
                block, inputs, wells = next(self._lined_up(part_of(samples, row, row + 1)))
                trace = self.pipeline.run(block, inputs, wells, platform_asserted=True)
                (own,) = self._rows(trace, None, inputs)
                scores = () if entry.control.role == BLANK else own.scores
                result = replace(result, scores=scores, input_digest=own.input_digest, qc=own.qc)
        cause = entry.control.verdict(trace)
        return replace(result, cause=cause, run=entry.run, role=entry.control.role)

    def _batches(self, samples: Samples, places: Sequence[Place] | None) -> Iterator[Batch]:
        if places is not None:
            if len(places) != len(samples.names):
                raise InputError("damaged_file", "it changed while it was read; score it again")
            faults = {row: place.fault for row, place in enumerate(places) if place.fault}
            samples = replace(samples, faults=faults | dict(samples.faults))
        done, asserted = 0, "platform" in self.asserted
        for block, inputs, wells in self._lined_up(samples):
            own = places and places[done : (done := done + len(inputs))]
            facts = (
                [place.entry.covariates or _NO_FACTS for place in own]
                if own and self._has_facts
                else ()
            )
            trace = self.pipeline.run(
                block, inputs, wells, platform_asserted=asserted, covariates=facts
            )
            yield Batch(
                self.results(self._rows(trace, own, inputs)), block.file, block.features, trace
            )

    def _rows(
        self, trace: Trace, places: Sequence[Place] | None, inputs: Floats
    ) -> Iterator[Result]:
        samples, classes = trace.samples, self.pipeline.model.probability_columns
        figures = zip(trace.scores.tolist(), trace.probabilities.tolist(), strict=True)
        for row, (scores, probabilities) in enumerate(figures):
            reason, facts = trace.reasons.get(row), trace.covariates and trace.covariates[row]
            status, uncertainty = reason.status if reason else OK, self.pipeline.uncertainty
            if reason and status == ERROR and row in samples.faults:
                reason = reason._replace(detail=f"{samples.file}: {reason.detail}")
            shown = tuple(scores) if status != ERROR and all(map(math.isfinite, scores)) else ()
            result = Result(
                samples.names[row],
                status,
                self.digest,
                trace.calls[row],
                shown,
                dict(zip(classes, probabilities, strict=True)) if status == OK else {},
                reason,
                samples.digest if samples.file else hashlib.sha256(inputs[row]).hexdigest(),
                facts if isinstance(facts, dict) else None,
                # What was measured of the error holds only for a sample that passed the checks.
                _intervals(uncertainty, shown) if uncertainty and _is_sound(reason) else (),
                qc=(*trace.figures.get(row, ()), *_well_figures(trace, row)),
                further_calls={
                    name: one.decide(trace.scores[row, None])[0]
                    for name, one in self.further.items()
                    if status == OK
                },
            )
            yield places[row].result(result) if places else result

    def _failure(self, path: Path, error: InputError, found: Sequence[str]) -> Batch:
        detail = Message("{file}: {cause}", file=error.file, cause=error.detail)
        row = Result(str(path), ERROR, self.digest, cause=Reason(error.code, detail, ERROR))
        return Batch(self.results([row]), str(path), found, None, error)


def _intervals(known: Uncertainty, scores: Sequence[float]) -> tuple[tuple[float, float], ...]:
    reaches = (known.interval_reach * error for error in known.errors)
    return tuple((one - own, one + own) for one, own in zip(scores, reaches, strict=False))


def _well_figures(trace: Trace, row: int) -> tuple[Figure, ...]:
    """They have no limits of their own."""
    if trace.wells is None:
        return ()
    late, outliers = (
        trace.wells.slack[row, trace.required] >= 0,
        trace.wells.outliers[row, trace.required],
    )
    return (
        Figure("number of targets late or not detected", int(late.sum())),
        Figure("number of wells left out", int(outliers.sum())),
    )
