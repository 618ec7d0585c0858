"""Results: one row a sample, in input order."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from scorer.core.arrays import Floats
from scorer.core.errors import OK, Message, Reason, Spelling, UsageError
from scorer.core.limits import Figure
from scorer.version import __version__

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, slots=True)
class Result:
    """One sample's result.

    `status` is "ok", "no_call", "error" or "control". Only a result that is "ok" has a `call` and,
    by class or time, `probabilities`. Any other has a `reason`, and `scores` if there are any.
    Where the signature knows its error, each score has a 95% interval in `intervals`. `qc` has the
    figures that were held to limits, and `controls` the results of those of its `run`. Scores
    that have cut-offs of their own give the `further_calls`.
    """

    sample: str
    status: str
    signature: str  # its digest
    call: str | None = None
    scores: tuple[float, ...] = ()
    probabilities: Mapping[str, float] = field(default_factory=dict)
    cause: Reason | None = None
    # What went in. Results are equal whichever file they came from.
    input_digest: str | None = field(default=None, compare=False)
    covariates: Mapping[str, str] | None = field(default=None, compare=False)
    intervals: tuple[tuple[float, float], ...] = ()
    qc: tuple[Figure, ...] = field(default=(), compare=False)
    run: str | None = field(default=None, compare=False)
    role: str = "patient"
    controls: tuple["Result", ...] = field(default=(), compare=False, repr=False)
    further_calls: Mapping[str, str | None] = field(default_factory=dict)  # by column

    @property
    def score(self) -> float | None:
        """The score of a model that has just one."""
        return self.scores[0] if len(self.scores) == 1 else None

    @property
    def reason(self) -> str | None:
        """The `code`, a colon, and the `detail`."""
        return str(self.cause) if self.cause else None

    @property
    def code(self) -> str | None:
        """The stable part of the reason."""
        return self.cause.code if self.cause else None

    @property
    def detail(self) -> str | None:
        """The rest of the reason: what was observed, the limit, and the remedy."""
        return str(self.cause.detail) if self.cause else None


@dataclass(frozen=True)
class Results(Sequence[Result]):
    """A sequence of `Result`s that also offers each column as an array, one entry a sample.

    >>> results = signature.score(table)
    >>> calls = results.call[results.status == "ok"]
    """

    rows: tuple[Result, ...]
    score_names: tuple[str, ...]
    probability_columns: Mapping[str, str]  # by class or time
    asserted: Mapping[str, str]  # what the user said, and the scorer could not check
    with_intervals: bool = False
    name: str = ""  # the signature's
    with_runs: bool = False
    call_columns: tuple[str, ...] = ()  # of further scores that have cut-offs of their own
    units: Mapping[str, str] = field(default_factory=dict)  # by a score's column

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Results: {sum(row.status == OK for row in self.rows)} of {len(self)} ok>"

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | Sequence[Result]:
        return self.rows[index]

    @property
    def sample(self) -> NDArray[np.object_]:
        return np.array([row.sample for row in self.rows], dtype=object)

    @property
    def status(self) -> NDArray[np.object_]:
        return np.array([row.status for row in self.rows], dtype=object)

    @property
    def call(self) -> NDArray[np.object_]:
        return np.array([row.call for row in self.rows], dtype=object)

    @property
    def reason(self) -> NDArray[np.object_]:
        return np.array([row.reason for row in self.rows], dtype=object)

    @property
    def score(self) -> Floats:
        """NaN where there is none. With several, samples x `score_names`."""
        none = (np.nan,) * len(self.score_names)
        scores = np.array([row.scores or none for row in self.rows]).reshape(-1, len(none))
        return scores[:, 0] if len(none) == 1 else scores

    @property
    def probabilities(self) -> dict[str, Floats]:
        """By class, or for survival by time. NaN where there is none."""
        return {
            name: np.array([row.probabilities.get(name) for row in self.rows], dtype=float)
            for name in self.probability_columns
        }

    @property
    def columns(self) -> list[str]:
        """Those of the results table."""
        figures = [*self.score_names, *self.probability_columns.values()]
        columns = ["sample", "status", "call", *figures, "reason", "signature"]
        columns += [*["asserted"] * bool(self.asserted), *self._interval_columns]
        return [*columns, *["run", "role"] * self.with_runs, *self.call_columns]

    @property
    def _interval_columns(self) -> list[str]:
        names = self.score_names if self.with_intervals else ()
        return [f"{end}_{name}" for name in names for end in ("low", "high")]

    def spelt(self, spell: Spelling) -> Self:
        """With the options that the reasons name spelt as the user types them."""

        def spelt(row: Result) -> Result:
            if row.cause is None or not isinstance(row.cause.detail, Message):
                return row
            return replace(row, cause=row.cause._replace(detail=row.cause.detail.spelt(spell)))

        return replace(self, rows=tuple(map(spelt, self.rows)))

    def records(self) -> Iterator[dict[str, Any]]:
        """The rows as the results schema has them: the columns, and what was scored by what.

        >>> first = next(signature.score(table).records())
        """
        for row, cells in zip(self.rows, self.cells(), strict=True):
            yield cells | {
                **({"covariates": row.covariates} if row.covariates else {}),
                **({"units": self.units} if self.units else {}),
                "signature_name": self.name,
                "qc": list(map(_figure, row.qc)),
                "input_digest": row.input_digest,
                "scorer_version": __version__,
            }

    def cells(self) -> Iterator[dict[str, Any]]:
        """Each row's, by column."""
        asserted = "; ".join(f"{what}={value}" for what, value in self.asserted.items())
        ends = self._interval_columns
        for row in self.rows:
            yield {
                "sample": row.sample,
                "status": row.status,
                "call": row.call,
                **dict(zip_longest(self.score_names, row.scores)),
                **{
                    column: row.probabilities.get(name)
                    for name, column in self.probability_columns.items()
                },
                "reason": row.reason,
                "signature": row.signature,
                **({"asserted": asserted} if asserted else {}),
                **dict(zip_longest(ends, chain.from_iterable(row.intervals))),
                "run": row.run,
                "role": row.role,
                **{column: row.further_calls.get(column) for column in self.call_columns},
            }

    def to_json(self) -> str:
        """The records, valid under `spec/results.schema.json`.

        >>> text = signature.score(table).to_json()
        """
        return json.dumps(list(self.records()), allow_nan=False)

    def to_frame(self) -> "DataFrame":
        """The results table as a pandas DataFrame, with a row a sample.

        >>> frame = signature.score(table).to_frame()
        """
        try:
            from pandas import DataFrame
        except ImportError:
            raise UsageError("extra_missing", "this needs pandas; pip install pandas") from None
        figures = dict.fromkeys(
            [*self.score_names, *self.probability_columns.values(), *self._interval_columns], float
        )
        return DataFrame(self.cells(), columns=self.columns).astype(figures)


def _figure(figure: Figure) -> dict[str, Any]:
    numbers = {key: getattr(figure, key) for key in ("value", "lowest", "highest")}
    finite = {key: number if math.isfinite(number) else None for key, number in numbers.items()}
    return {"name": figure.name, **finite, "passed": bool(figure.passed)}
