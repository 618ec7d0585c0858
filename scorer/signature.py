"""A loaded signature, and the calls that apply it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from scorer.analysis.summary import facts
from scorer.analysis.weights import as_linear
from scorer.container import manifest
from scorer.container.decoding import decode
from scorer.core.arrays import Floats
from scorer.core.errors import Message, UsageError
from scorer.core.inputs import TableInput
from scorer.core.samples import Samples
from scorer.core.store import Json
from scorer.readers.files import FilePath, as_paths, read_samples
from scorer.readers.memory import Ids, as_data, as_samples, ids_or_sheet
from scorer.readers.request import TableOptions
from scorer.readers.roster import Names
from scorer.readers.usage import blame
from scorer.results import Results
from scorer.runtime.parallel import in_parallel
from scorer.session import Batch, Matcher, Session, Stated, require_covariates, require_platform
from scorer.verification.sites import Survey, Verification

if TYPE_CHECKING:
    from scorer.verification.agreement import Agreement


class Signature:
    """A signature that keeps every structural rule of the format. `load` opens one.

    It never changes, so threads may share it. It can be pickled, and is checked again on arrival.
    """

    def __init__(self, manifest_bytes: bytes, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.manifest_bytes = manifest_bytes
        self.arrays = dict(arrays)
        self.digest = hashlib.sha256(manifest_bytes).hexdigest()
        self._manifest = manifest.parse(manifest_bytes)
        self.pipeline, self.self_test = decode(self._manifest, self.arrays)
        self._matcher = Matcher(self.pipeline)

    def __repr__(self) -> str:
        return f"<Signature {self._manifest['about']['name']!r} {self.digest[:12]}>"

    def __reduce__(self) -> tuple[object, ...]:
        return Signature, (self.manifest_bytes, self.arrays)

    @property
    def manifest(self) -> Json:
        """A copy of all that the file says of itself."""
        stored: Json = json.loads(self.manifest_bytes)
        return stored

    @property
    def features(self) -> tuple[str, ...]:
        """The IDs of the features that carry weight."""
        return tuple(self.pipeline.features[at] for at in self.pipeline.model.positions.tolist())

    @property
    def weights(self) -> Floats:
        """What one log2 unit of each feature adds to the score, the `slope` included.

        The shape is (features,), or with several classes (classes, features).
        """
        effects = as_linear(self.pipeline.model).effects
        return effects[0] if len(effects) == 1 else effects

    @property
    def slope(self) -> float:
        """What calibration stretched the weights by. It is 1 unless scores were compressed."""
        return as_linear(self.pipeline.model).slope

    @property
    def offset(self) -> float | tuple[float, ...]:
        """What is added to the weighted sum. With several classes, one each."""
        offsets = as_linear(self.pipeline.model).offsets
        return offsets[0] if len(offsets) == 1 else offsets

    def summary(self) -> dict[str, str]:
        """What `sigscore inspect` says of the signature, by title.

        >>> signature.summary()["Calls"]
        'negative <= 0 < positive'
        """
        stated = facts(self._manifest, self.pipeline, self.digest)
        return {title: text for title, text in stated.items() if text}

    def score(
        self,
        values: Any,
        *,
        features: Ids = None,
        samples: Any = None,
        scale: str | None = None,
        platform: str | None = None,
        covariates: Any = None,
        column: str | None = None,
        gene_map: Any = None,
    ) -> Results:
        """Give each sample in memory a call, or the reason why there is none.

        Parameters
        ----------
        values : DataFrame, AnnData, or array or sparse matrix of shape (samples, features)
            NaN is missing. One sample may be a vector or a Series.
        features : IDs of shape (features,)
            Only for values that do not name their features.
        samples : IDs of shape (samples,), or a sample sheet as a path or DataFrame, optional
            By default the index of `values`, or else 1, 2, 3 and so on.
        scale : str, optional
            The scale of the values, if it is not the signature's.
        platform : str, optional
            Asserts that the values are from this platform, where no check can show it.
        covariates : path, DataFrame, or mapping of each covariate to its values, optional
            Needed if the signature has any. Rows go by sample ID, or without IDs by position.
        column : str, optional
            Of an AnnData with several matrices: "X", "raw" or a layer.
        gene_map : path, or mapping of the data's IDs to the signature's, optional
            Amounts of one gene are summed, and logs averaged.

        Examples
        --------
        >>> results = signature.score(table.to_numpy(), features=table.columns)
        >>> results[0].status
        'ok'
        """
        ids, sheet = ids_or_sheet(samples)
        session = self._scoring(Stated(scale, column, gene_map, sheet, platform, covariates))
        return session.gather(session.score(as_samples(values, features, ids, session.request)))

    def stream(
        self,
        values: Any,
        *,
        features: Ids = None,
        samples: Any = None,
        scale: str | None = None,
        platform: str | None = None,
        covariates: Any = None,
        column: str | None = None,
        gene_map: Any = None,
    ) -> Iterator[Batch]:
        """As `score`, a batch at a time, so that the results need not fit in memory.

        Parameters
        ----------
        values, features, samples, scale, platform, covariates, column, gene_map
            As for `score`. `values`, of shape (samples, features), may be a `numpy.memmap`.

        Examples
        --------
        >>> sum(len(batch.results) for batch in signature.stream(table))
        32
        """
        ids, sheet = ids_or_sheet(samples)
        session = self._scoring(Stated(scale, column, gene_map, sheet, platform, covariates))
        return session.score(as_samples(values, features, ids, session.request))

    def score_files(
        self,
        paths: FilePath | Iterable[FilePath],
        *,
        samples: Any = None,
        scale: str | None = None,
        platform: str | None = None,
        covariates: Any = None,
        column: str | None = None,
        gene_map: Any = None,
        **table: Unpack[TableOptions],
    ) -> Results:
        """Score raw files. A file that cannot be used gets one `error` row.

        Parameters
        ----------
        paths : path, or several
            Files or folders.
        samples : path or DataFrame, optional
            A sheet of each file's, column's or well's sample ID, run, role and covariates.
        scale, platform, covariates, gene_map
            As for `score`. Covariates go by sample ID.
        column : str, optional
            Which of a file's kinds of value to read, if not the signature's.
        feature_column, sample_column : str, optional
            The heading, or number, of the column with those IDs. Both give a long table.
        sheet : str, optional
            The sheet of a workbook.
        decimal : "point" or "comma", optional
            The decimal mark, where the numbers do not show it.

        Examples
        --------
        >>> signature.score_files("examples/leukaemia/outside.tsv")
        <Results: 32 of 32 ok>
        """
        session = self._scoring(
            Stated(scale, column, gene_map, samples, platform, covariates, table=table)
        )
        return session.gather(session.score_files(as_paths(paths), digests=True))

    def stream_files(
        self,
        paths: FilePath | Iterable[FilePath],
        *,
        samples: Any = None,
        scale: str | None = None,
        platform: str | None = None,
        covariates: Any = None,
        column: str | None = None,
        digests: bool = True,
        gene_map: Any = None,
        **table: Unpack[TableOptions],
    ) -> Iterator[Batch]:
        """As `score_files`, a batch at a time.

        Parameters
        ----------
        paths, samples, scale, platform, covariates, column, gene_map
            As for `score_files`.
        digests : bool, default True
            Whether to hash each file, for the results' `input_digest`.
        feature_column, sample_column, sheet, decimal
            As for `score_files`.

        Examples
        --------
        >>> batch = next(signature.stream_files("examples/leukaemia/outside.tsv"))
        """
        session = self._scoring(
            Stated(scale, column, gene_map, samples, platform, covariates, table=table)
        )
        return session.score_files(as_paths(paths), digests=digests)

    def normalize(
        self,
        values: Any,
        *,
        features: Ids = None,
        samples: Any = None,
        scale: str | None = None,
        column: str | None = None,
        gene_map: Any = None,
    ) -> Samples:
        """The model's features after the steps, with NaN where there is no value. No check runs.

        Parameters
        ----------
        values, features, samples, scale, column, gene_map
            As for `score`: `values` has the shape (samples, features).

        Examples
        --------
        >>> signature.normalize(table).values.shape == (32, len(signature.features))
        True
        """
        ids, sheet = ids_or_sheet(samples)
        session = self._session(Stated(scale, column, gene_map, sheet), calls=False)
        given = as_samples(values, features, ids, session.request)
        names = session.names([Names.of(given, session.request.scale)])
        return Samples(names, self.features, session.normalize(given))

    def normalize_files(
        self,
        paths: FilePath | Iterable[FilePath],
        *,
        samples: Any = None,
        scale: str | None = None,
        column: str | None = None,
        gene_map: Any = None,
        **table: Unpack[TableOptions],
    ) -> Samples:
        """As `normalize`, from raw files. A file that cannot be used raises `InputError`.

        Parameters
        ----------
        paths, samples, scale, column, gene_map
            As for `score_files`.
        feature_column, sample_column, sheet, decimal
            As for `score_files`.

        Examples
        --------
        >>> normalised = signature.normalize_files("examples/leukaemia/outside.tsv")
        """
        session = self._session(Stated(scale, column, gene_map, samples, table=table), calls=False)

        def normalize_file(path: Path) -> tuple[Names, Floats]:
            with blame(path):
                given = read_samples(path, session.request)
                return Names.of(given, session.request.scale), session.normalize(given)

        parts = list(in_parallel(normalize_file, as_paths(paths), "Normalising"))
        names = session.names([own for own, _ in parts])
        return Samples(names, self.features, np.vstack([values for _, values in parts]))

    def verify(
        self,
        data: Any,
        *,
        features: Ids = None,
        samples: Any = None,
        scale: str | None = None,
        column: str | None = None,
        gene_map: Any = None,
        **table: Unpack[TableOptions],
    ) -> Verification:
        """Whether ten or more samples look like the signature's own site, lot and scale.

        Parameters
        ----------
        data : paths, DataFrame, AnnData, or matrix of shape (samples, features)
            They need no labels, and may have any case mix.
        features, samples, scale, column, gene_map
            As for `score`.
        feature_column, sample_column, sheet, decimal
            As for `score_files`.

        Examples
        --------
        >>> signature.verify(table).passed
        True
        """
        from scorer.verification.agreement import precision, readings

        ids, sheet = ids_or_sheet(samples)
        session = self._session(Stated(scale, column, gene_map, sheet, table=table), calls=False)
        survey = self.survey()
        batches = map(survey.note, session.score_any(as_data(data, features, ids, session.request)))
        found = readings(batches)
        return replace(survey.required(), precision=precision(found) if sheet is not None else None)

    def verify_against(
        self,
        data: Any,
        against: Any,
        *,
        features: Ids = None,
        samples: Any = None,
        scale: str | None = None,
        column: str | None = None,
        gene_map: Any = None,
        **table: Unpack[TableOptions],
    ) -> "Agreement":
        """Whether a new lot, instrument or site gives five or more samples their former results.

        Parameters
        ----------
        data, against : paths, DataFrame, AnnData, or matrix of shape (samples, features)
            The new measurements and the former ones. They are paired by sample ID.
        features, samples, scale, column, gene_map
            As for `score`, and for both. A sheet gives replicates one ID, and any covariates.
        feature_column, sample_column, sheet, decimal
            As for `score_files`.

        Examples
        --------
        >>> signature.verify_against(table + 1, table).passed
        True
        """
        from scorer.verification.agreement import agreement, readings

        ids, sheet = ids_or_sheet(samples)
        # Whether the platform is the same is the question, so no call waits for that answer.
        own = self._manifest["platform"]["name"] or ""
        if self.pipeline.model.covariates and sheet is None:
            raise UsageError("wrong_covariates", Message("give the covariates in {samples}"))
        session = self._scoring(Stated(scale, column, gene_map, sheet, own, table=table))
        session.needs_listed_controls = False
        sides = (as_data(side, features, ids, session.request) for side in (data, against))
        new, old = (readings(session.score_any(side)) for side in sides)
        return agreement(new, old, self.pipeline)

    def survey(self) -> Survey:
        """Gives `verify`'s verdict on batches that are being scored anyway.

        >>> survey = signature.survey()
        >>> results = [survey.note(batch).results for batch in signature.stream(table)]
        >>> survey.verdict().passed
        True
        """
        made_from = self._manifest["calibration"] or self._manifest["training"] or {}
        return Survey(self.pipeline, made_from.get("samples"))

    def match_log(self, found: Sequence[str]) -> list[tuple[str, str, str, bool]]:
        """For each feature of a table input: its ID, what it matched, how, and if it is needed.

        Parameters
        ----------
        found : IDs
            The features of some data, such as a batch's `found`.

        Examples
        --------
        >>> feature, matched, how, needed = signature.match_log(list(table.columns))[0]
        """
        input_, required = self.pipeline.input, set(self.pipeline.required.tolist())
        matches = input_.find(found) if isinstance(input_, TableInput) else []
        return [
            (input_.features[at], " | ".join(found[place] for place in places), how, at in required)
            for at, (how, places) in enumerate(matches)
        ]

    def _scoring(self, stated: Stated) -> Session:
        require_platform(stated.platform, self._manifest["platform"]["name"])
        require_covariates(stated, self.pipeline.model.covariates)
        return self._session(stated, calls=True)

    def _session(self, stated: Stated, *, calls: bool) -> Session:
        name = self._manifest["about"]["name"]
        return Session(self._matcher, self.digest, name, stated, calls=calls)
