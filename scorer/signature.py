"""A loaded signature, and the calls that apply it."""

import copy
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorer.container import hdf5, manifest
from scorer.container.findings import Findings
from scorer.container.manifest import Json
from scorer.container.selftest import SelfTest
from scorer.container.store import ArrayStore
from scorer.core.arrays import Floats
from scorer.core.errors import SignatureError, blame
from scorer.core.identifiers import loose
from scorer.core.inputs import TableInput
from scorer.core.pipeline import Pipeline
from scorer.core.samples import Samples
from scorer.readers import FilePath, as_paths, read_blocks
from scorer.readers.memory import as_samples
from scorer.results import Results
from scorer.runtime.parallel import in_parallel
from scorer.session import Batch, Scoring, request_for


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
    """A signature that keeps every structural rule of the format.

    It never changes, so threads may share it. It can be pickled, and is checked again on arrival.
    """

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

    def __reduce__(self) -> tuple[object, ...]:
        return Signature, (self.manifest_bytes, self.arrays)

    @property
    def manifest(self) -> Json:
        """A copy of all that the file says of itself."""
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
        """With several classes, one each."""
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
        """Score a samples x features matrix with its IDs, or a DataFrame alone.

        `scale` is the data's, if it is not the signature's. `platform` asserts where the data is
        from. `covariates` is a file, a DataFrame, or a mapping of each to its values by sample.
        """
        scoring = self._scoring(scale, platform, None, covariates)
        blocks = self._blocks(values, features, samples)
        return scoring.results([row for block in blocks for row in scoring.block(block)[0]])

    def stream(
        self,
        values: Any,
        *,
        features: Iterable[object] | None = None,
        samples: Iterable[object] | None = None,
        scale: str | None = None,
        platform: str | None = None,
        covariates: Any = None,
    ) -> Iterator[Batch]:
        """As `score`, a batch at a time, so that the results need not fit in memory."""
        scoring = self._scoring(scale, platform, None, covariates)
        return map(scoring.batch, self._blocks(values, features, samples))

    def score_files(
        self,
        paths: FilePath | Iterable[FilePath],
        *,
        scale: str | None = None,
        platform: str | None = None,
        covariates: Any = None,
        column: str | None = None,
    ) -> Results:
        """Score raw files or folders. A file that cannot be used gets one `error` row.

        `column` chooses among a file's kinds of value, if the signature does not.
        """
        scoring = self._scoring(scale, platform, column, covariates)
        batches = scoring.files(as_paths(paths), digests=True)
        return scoring.results(row for batch in batches for row in batch.results.rows)

    def stream_files(
        self,
        paths: FilePath | Iterable[FilePath],
        *,
        scale: str | None = None,
        platform: str | None = None,
        covariates: Any = None,
        column: str | None = None,
        digests: bool = True,
    ) -> Iterator[Batch]:
        """As `score_files`, a batch at a time. Without `digests`, the files are not hashed."""
        scoring = self._scoring(scale, platform, column, covariates)
        return scoring.files(as_paths(paths), digests=digests)

    def normalize(
        self,
        values: Any,
        *,
        features: Iterable[object] | None = None,
        samples: Iterable[object] | None = None,
        scale: str | None = None,
    ) -> Samples:
        """The model's features after the steps, with NaN where there is no value."""
        blocks = self._blocks(values, features, samples)
        return self._stacked([self.pipeline.normalize(block, scale) for block in blocks])

    def normalize_files(
        self, paths: FilePath | Iterable[FilePath], *, scale: str | None = None
    ) -> Samples:
        """As `normalize`, from raw files or folders."""

        def normalize_file(path: Path) -> Samples:
            with blame(path):
                blocks = read_blocks(path, request_for(self.pipeline, scale))
                return self._stacked([self.pipeline.normalize(block, scale) for block in blocks])

        return self._stacked(list(in_parallel(normalize_file, as_paths(paths), "Normalising")))

    def match_log(self, found: Sequence[str]) -> list[tuple[str, str, str, bool]]:
        """For each feature of a table input: its ID, what it matched, how, and if it is needed."""
        source, required = self.pipeline.input, set(self.pipeline.required.tolist())
        matches = source.matches(found) if isinstance(source, TableInput) else []
        return [
            (source.features[at], " | ".join(found[place] for place in places), how, at in required)
            for at, (how, places) in enumerate(matches)
        ]

    def _scoring(
        self, scale: str | None, platform: str | None, column: str | None, covariates: Any
    ) -> Scoring:
        own = self._manifest["platform"]["name"]
        return Scoring(self.pipeline, self.digest, own, scale, platform, column, covariates)

    def _blocks(
        self, values: Any, features: Iterable[object] | None, samples: Iterable[object] | None
    ) -> Iterator[Samples]:
        return as_samples(values, features, samples).blocks(len(self.pipeline.input))

    def _stacked(self, parts: list[Samples]) -> Samples:
        names = [name for part in parts for name in part.names]
        return Samples(names, self.features, np.vstack([part.values for part in parts]))
