"""A loaded signature, and the calls that apply it."""

import copy
import hashlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorer import scales
from scorer.arrays import Floats
from scorer.checks import negative_counts
from scorer.container import hdf5, manifest
from scorer.container.findings import Findings
from scorer.container.manifest import Json
from scorer.container.store import ArrayStore
from scorer.covariates import Clinical, clinical_table
from scorer.errors import InputError, SignatureError, UsageError, blame
from scorer.identifiers import loose
from scorer.inputs import TableInput
from scorer.parallel import in_parallel
from scorer.pipeline import Pipeline
from scorer.readers import FilePath, as_paths, read_samples
from scorer.results import Result, Results
from scorer.samples import Reason, Samples, as_samples
from scorer.selftest import SelfTest
from scorer.steps import apply_steps


def load(path: FilePath, *, expect_digest: str | None = None) -> "Signature":
    """Open a signature file, or raise `SignatureError`. `validate` a stranger's file first."""
    with blame(os.fspath(path)):
        signature = Signature(*hdf5.read(Path(path)))
        if expect_digest is not None and loose(expect_digest) != signature.digest:
            raise SignatureError(
                "unexpected_digest",
                f"its digest is {signature.digest}, not the expected {expect_digest}; "
                "check that this is the right file",
            )
    return signature


class Signature:
    """A signature that keeps every structural rule of the format. It never changes."""

    def __init__(self, manifest_bytes: bytes, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.manifest_bytes = manifest_bytes
        self.arrays = dict(arrays)
        self.digest = hashlib.sha256(manifest_bytes).hexdigest()
        self._manifest = manifest.parse(manifest_bytes)
        findings = Findings()
        store = ArrayStore(self._manifest["arrays"], self.arrays, findings)
        self.pipeline = Pipeline.read(self._manifest, store, findings)
        with findings.at("/manifest/training"):
            if curve := (self._manifest["training"] or {}).get("curve"):
                store.floats(curve, None, 3)
        with findings.at("/manifest/self_test"):
            self.self_test = SelfTest.read(self._manifest["self_test"], store, self.pipeline)
        for name in () if findings.found else sorted(store.unused):
            findings.add("inconsistent", f"/arrays/{name}", "the manifest does not use this")
        findings.settle()

    def __repr__(self) -> str:
        return f"<Signature {self._manifest['about']['name']!r} {self.digest[:12]}>"

    @property
    def manifest(self) -> Json:
        return copy.deepcopy(self._manifest)

    @property
    def features(self) -> tuple[str, ...]:
        """The IDs of the features that carry weight."""
        return self.pipeline.model_features

    @property
    def weights(self) -> Floats:
        """A weight a feature, for log2 values. With several classes, classes x features."""
        weights = self.pipeline.model.weights
        return weights[0] if len(weights) == 1 else weights

    @property
    def offset(self) -> float | tuple[float, ...]:
        offsets = self.pipeline.model.offsets
        return offsets[0] if len(offsets) == 1 else offsets

    def score(
        self,
        values: Any,
        *,
        features: Iterable[object] | None = None,
        samples: Iterable[object] | None = None,
        scale: str | None = None,
        platform: str | None = None,
        covariates: Any = None,
    ) -> Results:
        """Score a samples x features matrix with its IDs, or a DataFrame alone."""
        asserted = self._assertions(scale, platform)
        clinical = clinical_table(self.pipeline.model.covariates, covariates)
        return self._results(
            self._score(as_samples(values, features, samples), asserted, clinical), asserted
        )

    def score_files(
        self,
        paths: FilePath | Iterable[FilePath],
        *,
        scale: str | None = None,
        platform: str | None = None,
        covariates: Any = None,
        column: str | None = None,
        on_read: Callable[[Path, Samples], object] | None = None,
    ) -> Results:
        """Score raw files. One that cannot be used gets an `error` row under its own name.

        `on_read` sees each file as it was read, perhaps on another thread.
        """
        asserted = self._assertions(scale, platform, column)
        clinical = clinical_table(self.pipeline.model.covariates, covariates)

        def score_file(path: Path) -> list[Result]:
            try:
                with blame(path):
                    samples = self.read(path, scale, column)
                    if on_read:
                        on_read(path, samples)
                    return self._score(samples, asserted, clinical, f"{path}: ")
            except InputError as error:
                return [Result.failed(str(path), self.digest, Reason(error.code, str(error)))]

        by_file = in_parallel(score_file, as_paths(paths), "Scoring files")
        return self._results(chain.from_iterable(by_file), asserted)

    def normalize(
        self,
        values: Any,
        *,
        features: Iterable[object] | None = None,
        samples: Iterable[object] | None = None,
        scale: str | None = None,
    ) -> Samples:
        """The model's features after the steps, with NaN where there is no value."""
        return self._normalize(as_samples(values, features, samples), scale)

    def normalize_files(
        self, paths: FilePath | Iterable[FilePath], *, scale: str | None = None
    ) -> Samples:
        def normalize_file(path: Path) -> Samples:
            with blame(path):
                return self._normalize(self.read(path, scale), scale)

        parts = list(in_parallel(normalize_file, as_paths(paths), "Normalising files"))
        names = [name for part in parts for name in part.names]
        return Samples(names, self.features, np.vstack([part.values for part in parts]))

    def read(self, path: Path, scale: str | None = None, column: str | None = None) -> Samples:
        """What the signature uses of a file."""
        source = self.pipeline.input
        return read_samples(
            path,
            features=source.known_ids,
            column=source.column or column,
            scale=scale or source.scale,
        )

    def match_log(self, found: Sequence[str]) -> list[tuple[str, str, str, bool]]:
        """For each feature of a table input: its ID, what it matched, how, and if it is needed."""
        source, required = self.pipeline.input, set(self.pipeline.required.tolist())
        matches = source.matches(found) if isinstance(source, TableInput) else []
        return [
            (source.features[at], " | ".join(found[place] for place in places), how, at in required)
            for at, (how, places) in enumerate(matches)
        ]

    def line_up(self, samples: Samples, scale: str | None) -> Floats:
        """Samples x the pipeline's inputs, on their scale."""
        source = self.pipeline.input
        if samples.scale and samples.scale not in (scale, source.scale) and samples.chip is None:
            raise InputError(
                "wrong_input",
                f"the file holds {samples.scale}, but the signature takes a {source}; "
                "give that, or --scale if the two convert",
            )
        if scale and samples.scale in (None, scale):
            samples = replace(samples, values=scales.convert(samples.values, scale, source.scale))
        return source.select(samples, self.pipeline.required)

    def _score(
        self,
        samples: Samples,
        asserted: Mapping[str, str],
        clinical: Callable[[str], Clinical],
        origin: str = "",
    ) -> list[Result]:
        values, vouched = self.line_up(samples, asserted.get("scale")), "platform" in asserted
        rows = self.pipeline.run(
            values,
            samples.names,
            self.digest,
            samples.lanes,
            vouched=vouched,
            clinical=list(map(clinical, samples.names)),
        )
        for at, (code, detail) in samples.faults.items():
            rows[at] = Result.failed(samples.names[at], self.digest, Reason(code, origin + detail))
        return rows

    def _normalize(self, samples: Samples, scale: str | None) -> Samples:
        values = self.line_up(samples, scale)
        for at, reason in {
            **negative_counts(values, self.pipeline.input),
            **samples.faults,
        }.items():
            raise InputError(reason.code, f"sample {samples.names[at]}: {reason.detail}")
        normalised = apply_steps(self.pipeline.steps, values)[:, self.pipeline.model.positions]
        normalised[np.isinf(normalised)] = np.nan
        return Samples(samples.names, self.features, normalised)

    def _assertions(
        self, scale: str | None, platform: str | None, column: str | None = None
    ) -> dict[str, str]:
        if scale is not None:
            scales.require_convertible(scale, self.pipeline.input.scale)
        own = self._manifest["platform"]["name"]
        if platform is not None and own is not None and loose(platform) != loose(own):
            raise UsageError(
                "platform_mismatch",
                f"the signature is for the platform {own!r}, not {platform!r}; "
                "carry it there with `sigfmt calibrate`",
            )
        if column and self.pipeline.input.column not in (None, loose(column)):
            raise UsageError(
                "column_mismatch",
                f"the signature reads the column {self.pipeline.input.column}; omit --column",
            )
        given = {"scale": scale, "platform": platform, "column": column}
        return {what: value for what, value in given.items() if value is not None}

    def _results(self, rows: Iterable[Result], asserted: Mapping[str, str]) -> Results:
        model = self.pipeline.model
        return Results(tuple(rows), model.score_names, model.chances, asserted)
