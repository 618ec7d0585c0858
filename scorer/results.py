"""Results: one row a sample, in input order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from scorer.arrays import Floats
from scorer.samples import Reason

OK, NO_CALL, ERROR = "ok", "no_call", "error"


@dataclass(frozen=True, slots=True)
class Result:
    """One sample's result. Only a result with status `ok` has a call or probabilities."""

    sample: str
    status: str
    signature: str
    call: str | None = None
    scores: tuple[float, ...] = ()
    probabilities: Mapping[str, float] = field(default_factory=dict)
    reason: str | None = None

    @classmethod
    def failed(cls, sample: str, signature: str, reason: Reason) -> "Result":
        return cls(sample, ERROR, signature, reason=str(reason))

    @property
    def score(self) -> float | None:
        """The score of a model that has just one."""
        return self.scores[0] if len(self.scores) == 1 else None

    @property
    def code(self) -> str | None:
        """The stable part of the reason."""
        return self.reason and self.reason.partition(":")[0]


@dataclass(frozen=True)
class Results(Sequence[Result]):
    """A sequence of rows that also offers each column as an array."""

    rows: tuple[Result, ...]
    score_names: tuple[str, ...]
    chances: Mapping[str, str]  # the classes or times that have a probability, and their columns
    asserted: Mapping[str, str]  # what the user vouched for, and the scorer could not check

    def __len__(self) -> int:
        return len(self.rows)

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
        return {
            name: np.array([row.probabilities.get(name) for row in self.rows], dtype=float)
            for name in self.chances
        }

    def records(self) -> Iterator[dict[str, Any]]:
        """The rows under the column names of the results table. None is an empty cell."""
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
            }
