"""One run of scoring: what the user asserted, and the way from samples or files to results."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.covariates import Covariate, CovariateValues
from scorer.core.errors import (
    ERROR,
    OK,
    InputError,
    Message,
    Reason,
    UsageError,
    blame,
    refuse_unused,
    some,
)
from scorer.core.identifiers import loose
from scorer.core.input_checks import ERROR_CHECKS
from scorer.core.inputs import FeatureMatch
from scorer.core.pipeline import Pipeline
from scorer.core.samples import Samples
from scorer.core.scales import Scale, scale_named
from scorer.core.steps import apply_steps
from scorer.core.trace import InputTrace, Trace
from scorer.readers.blocks import blocks_of
from scorer.readers.files import read_samples
from scorer.readers.request import Request
from scorer.results import Result, Results
from scorer.runtime.parallel import in_parallel

if TYPE_CHECKING:
    from scorer.readers.covariates import CovariateSheet
    from scorer.readers.maps import FeatureMap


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

    def line_up(self, samples: Samples, scale: Scale | None) -> Floats:
        match = self.last  # read once, since another thread may replace it
        if match is None or not match.serves(samples):
            self.last = match = self.pipeline.input.match(samples, self.pipeline.required)
        return self.pipeline.line_up(samples, match, scale)


def require_platform(asserted: str | None, own: str | None) -> None:
    if asserted is not None and own is not None and loose(asserted) != loose(own):
        raise UsageError(
            "platform_mismatch",
            f"the signature is for the platform {own!r}, not {asserted!r}; "
            "carry it there with `sigfmt calibrate`",
        )


def require_covariates(given: Any, needed: Sequence[Covariate]) -> None:
    if needed and given is None:
        names = some([covariate.name for covariate in needed])
        detail = Message("the signature needs {names}; give them with {covariates}", names=names)
        raise UsageError("wrong_covariates", detail)
    if given is not None and not needed:
        detail = Message("the signature takes no covariates; omit {covariates}")
        raise UsageError("wrong_covariates", detail)


def _is_sound(reason: Reason | None) -> bool:
    return reason is None or not reason.withholds or reason.code == "borderline"


class Session:
    def __init__(
        self,
        matcher: Matcher,
        digest: str,
        scale: str | None,
        column: str | None,
        platform: str | None = None,
        covariates: Any = None,
        gene_map: Any = None,
    ) -> None:
        self.matcher, self.pipeline, self.digest = matcher, matcher.pipeline, digest
        self.scale, self.covariates, input_ = scale_named(scale), covariates, self.pipeline.input
        if self.scale:
            self.scale.require_convertible(input_.scale)
        if column and input_.column not in (None, loose(column)):
            detail = Message(
                "the signature reads the column {own}; omit {column}", own=input_.column
            )
            raise UsageError("column_mismatch", detail)
        self.request = Request.for_input(input_, self.scale, column or None)
        self.map = None if gene_map is None else self._read_map(gene_map)
        stated = {"scale": scale, "platform": platform, "column": column or None}
        self.asserted = {what: value for what, value in stated.items() if value is not None}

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
        return Results(
            tuple(rows),
            model.score_names,
            columns,
            self.asserted,
            self.pipeline.uncertainty is not None,
        )

    def score(self, samples: Samples) -> Iterator[Batch]:
        """Of samples in memory."""
        if self.covariates is None:
            return self._batches(samples, ())
        return self._batches(samples, self._sheet(samples).covariates(samples.names, samples.names))

    def score_files(self, paths: Sequence[Path], *, digests: bool) -> Iterator[Batch]:
        def read(path: Path) -> Samples | InputError:
            try:
                return read_samples(path, self.request, digest=digests)
            except InputError as error:
                return error

        held: dict[int, Samples | InputError] = {}
        covariates: dict[int, list[CovariateValues]] = {}
        if self.covariates is not None:
            held, covariates = self._sheet(None).covariates_by_file(paths, read)

        def start(at: int) -> Iterable[Batch]:
            """Whatever is wrong with a whole file shows by its first block."""
            if isinstance(samples := held.pop(at, None) or read(paths[at]), InputError):
                return [self._failure(paths[at], samples, ())]
            try:
                with blame(paths[at]):
                    batches = self._batches(samples, covariates.get(at, ()))
                    return chain([next(batches)], batches)
            except InputError as error:
                return [self._failure(paths[at], error, samples.features)]

        return chain.from_iterable(in_parallel(start, range(len(paths)), "Scoring files"))

    def normalize(self, samples: Samples) -> Floats:
        """Samples x the model's features, after the steps. Only errors are checked for."""
        pipeline, parts = self.pipeline, []
        for block, inputs in self._lined_up(samples):
            trace = InputTrace(
                pipeline.input, pipeline.limits, pipeline.required, block, inputs, {}
            )
            trace.check(ERROR_CHECKS)
            trace.require_no_error()
            parts.append(apply_steps(pipeline.steps, inputs)[:, pipeline.model.positions])
        outputs = np.vstack(parts)
        return np.where(np.isinf(outputs), np.nan, outputs)

    def _lined_up(self, samples: Samples) -> Iterator[tuple[Samples, Floats]]:
        if self.pipeline.input.column is None:
            self.request.require_chosen(samples)
        for block in blocks_of(samples, len(self.pipeline.input)):
            if self.map and not block.chip:
                block = self.map.apply(block, self.scale or self.pipeline.input.scale)
            yield block, self.matcher.line_up(block, self.scale)

    def _sheet(self, samples: Samples | None) -> "CovariateSheet":
        from scorer.readers.covariates import CovariateSheet

        return CovariateSheet(self.covariates, self.pipeline.model.covariates, samples)

    def _batches(self, samples: Samples, covariates: Sequence[CovariateValues]) -> Iterator[Batch]:
        if self.covariates is not None and len(covariates) != len(samples.names):
            raise InputError("damaged_file", "it changed while it was read; score it again")
        done = 0
        for block, inputs in self._lined_up(samples):
            own = covariates[done : (done := done + len(inputs))]
            trace = self.pipeline.run(
                block, inputs, platform_asserted="platform" in self.asserted, covariates=own
            )
            yield Batch(self.results(self._rows(trace, inputs)), block.file, block.features, trace)

    def _rows(self, trace: Trace, inputs: Floats) -> Iterator[Result]:
        samples, classes = trace.samples, self.pipeline.model.probability_columns
        figures = zip(trace.scores.tolist(), trace.probabilities.tolist(), strict=True)
        for row, (scores, probabilities) in enumerate(figures):
            reason, facts = trace.reasons.get(row), trace.covariates and trace.covariates[row]
            if reason and row in samples.faults:
                reason = reason._replace(detail=f"{samples.file}: {reason.detail}")
            status, uncertainty = reason.status if reason else OK, self.pipeline.uncertainty
            shown = tuple(scores) if status != ERROR and all(map(math.isfinite, scores)) else ()
            yield Result(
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
                uncertainty.intervals(shown) if uncertainty and _is_sound(reason) else (),
            )

    def _failure(self, path: Path, error: InputError, found: Sequence[str]) -> Batch:
        detail = Message("{file}: {cause}", file=error.file, cause=error.detail)
        row = Result(str(path), ERROR, self.digest, cause=Reason(error.code, detail, ERROR))
        return Batch(self.results([row]), str(path), found, None, error)
