"""One run of scoring: what the user asserted, and the way from samples or files to results."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scorer.core import scales
from scorer.core.arrays import Floats
from scorer.core.covariates import clinical_table
from scorer.core.errors import InputError, UsageError, blame
from scorer.core.identifiers import loose
from scorer.core.pipeline import Pipeline
from scorer.core.samples import Samples
from scorer.readers import read_blocks
from scorer.readers.request import Request
from scorer.results import ERROR, Result, Results
from scorer.runtime.parallel import in_parallel


class Batch(NamedTuple):
    """Samples that went through together, all from one file."""

    results: Results
    file: str | None
    found: Sequence[str]  # the feature IDs that were read
    outputs: Floats  # samples x the outputs of the steps


class Scoring:
    def __init__(
        self,
        pipeline: Pipeline,
        digest: str,
        own_platform: str | None,
        scale: str | None = None,
        platform: str | None = None,
        column: str | None = None,
        covariates: Any = None,
    ) -> None:
        self.pipeline, self.digest, self.scale, self.column = pipeline, digest, scale, column
        self.asserted: dict[str, str] = {}
        if scale is not None:
            scales.require_convertible(scale, pipeline.input.scale)
            self.asserted["scale"] = scale
        if platform is not None:
            if own_platform is not None and loose(platform) != loose(own_platform):
                raise UsageError(
                    "platform_mismatch",
                    f"the signature is for the platform {own_platform!r}, not {platform!r}; "
                    "carry it there with `sigfmt calibrate`",
                )
            self.asserted["platform"] = platform
        if column:
            if pipeline.input.column not in (None, loose(column)):
                raise UsageError(
                    "column_mismatch",
                    f"the signature reads the column {pipeline.input.column}; omit --column",
                )
            self.asserted["column"] = column
        self.clinical = clinical_table(pipeline.model.covariates, covariates)

    def results(self, rows: Iterable[Result]) -> Results:
        model = self.pipeline.model
        return Results(tuple(rows), model.score_names, dict(model.chances), self.asserted)

    def block(self, samples: Samples) -> tuple[list[Result], Floats]:
        """The results of a few samples, and the outputs of the steps."""
        values = self.pipeline.line_up(samples, self.scale)
        digests = (
            [samples.digest] * len(values)
            if samples.file
            else [hashlib.sha256(sample).hexdigest() for sample in values]
        )
        return self.pipeline.run(
            values,
            samples,
            vouched="platform" in self.asserted,
            clinical=list(map(self.clinical, samples.names)),
            digests=(self.digest, digests),
        )

    def batch(self, samples: Samples) -> Batch:
        rows, outputs = self.block(samples)
        return Batch(self.results(rows), samples.file, samples.features, outputs)

    def files(self, paths: Sequence[Path], *, digests: bool) -> Iterator[Batch]:
        request = request_for(self.pipeline, self.scale, self.column)

        def start(path: Path) -> Iterable[Batch]:
            """Whatever is wrong with a whole file shows by its first block."""
            found: Sequence[str] = ()
            try:
                with blame(path):
                    blocks = read_blocks(path, request, digest=digests)
                    found = (first := next(blocks)).features
                    return chain([self.batch(first)], map(self.batch, blocks))
            except InputError as error:
                row = Result(str(path), ERROR, self.digest, reason=f"{error.code}: {error}")
                nothing = np.full((1, len(self.pipeline.features)), np.nan)
                return [Batch(self.results([row]), str(path), found, nothing)]

        return chain.from_iterable(in_parallel(start, paths, "Scoring files"))


def request_for(pipeline: Pipeline, scale: str | None, column: str | None = None) -> Request:
    """What a signature uses of a file."""
    source = pipeline.input
    return Request(source.known_ids, (), source.column or column, scale or source.scale)
