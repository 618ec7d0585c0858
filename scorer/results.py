"""Results: one row a sample, in input order."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from scorer.core.arrays import Floats
from scorer.core.errors import UsageError
from scorer.version import __version__

if TYPE_CHECKING:
    from pandas import DataFrame

OK, NO_CALL, ERROR = "ok", "no_call", "error"


@dataclass(frozen=True, slots=True)
class Result:
    """One sample's result. Only a result with status `ok` has a call or probabilities."""

    sample: str
    status: str
    signature: str  # its digest
    call: str | None = None
    scores: tuple[float, ...] = ()
    probabilities: Mapping[str, float] = field(default_factory=dict)
    reason: str | None = None
    # What went in. Results are equal whichever file they came from.
    input_digest: str | None = field(default=None, compare=False)
    covariates: Mapping[str, str] | None = field(default=None, compare=False)

    @property
    def score(self) -> float | None:
        """The score of a model that has just one."""
        return self.scores[0] if len(self.scores) == 1 else None

    @property
    def code(self) -> str | None:
        """The stable part of the reason."""
        return self.reason and self.reason.partition(": ")[0]

    @property
    def detail(self) -> str | None:
        """The rest of the reason: what was observed, the limit, and the remedy."""
        return self.reason and self.reason.partition(": ")[2]


@dataclass(frozen=True)
class Results(Sequence[Result]):
    """A sequence of rows that also offers each column as an array."""

    rows: tuple[Result, ...]
    score_names: tuple[str, ...]
    chances: Mapping[str, str]  # the classes or times that have a probability, and their columns
    asserted: Mapping[str, str]  # what the user vouched for, and the scorer could not check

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
        """NaN where there is none. With several classes, samples x classes."""
        none = (np.nan,) * len(self.score_names)
        scores = np.array([row.scores or none for row in self.rows]).reshape(-1, len(none))
        return scores[:, 0] if len(none) == 1 else scores

    @property
    def probabilities(self) -> dict[str, Floats]:
        """By class, or for survival by time. NaN where there is none."""
        return {
            name: np.array([row.probabilities.get(name) for row in self.rows], dtype=float)
            for name in self.chances
        }

    @property
    def columns(self) -> list[str]:
        """Those of the results table."""
        figures = [*self.score_names, *self.chances.values()]
        columns = ["sample", "status", "call", *figures, "reason", "signature"]
        return [*columns, "asserted"] if self.asserted else columns

    def records(self) -> Iterator[dict[str, Any]]:
        """The rows as the results schema has them: the columns, and what was scored by what."""
        asserted = "; ".join(f"{what}={value}" for what, value in self.asserted.items())
        for row in self.rows:
            yield {
                "sample": row.sample,
                "status": row.status,
                "call": row.call,
                **dict(zip_longest(self.score_names, row.scores)),
                **{column: row.probabilities.get(name) for name, column in self.chances.items()},
                "reason": row.reason,
                "signature": row.signature,
                **({"asserted": asserted} if asserted else {}),
                **({"covariates": row.covariates} if row.covariates else {}),
                "input_digest": row.input_digest,
                "scorer_version": __version__,
            }

    def to_json(self) -> str:
        """The records, valid under `spec/results.schema.json`."""
        return json.dumps(list(self.records()), allow_nan=False)

    def to_frame(self) -> "DataFrame":
        """The results table as a pandas DataFrame."""
        try:
            from pandas import DataFrame
        except ImportError:
            raise UsageError("extra_missing", "this needs pandas; pip install pandas") from None
        figures = dict.fromkeys([*self.score_names, *self.chances.values()], float)
        return DataFrame(self.records(), columns=self.columns).astype(figures)
