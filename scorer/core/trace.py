"""What a block of samples became on its way to calls. Checks and reports read nothing else."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from scorer.core.arrays import Floats, Indices
from scorer.core.covariates import CovariateValues
from scorer.core.errors import Message, Reason
from scorer.core.fingerprint import ProfileFigures
from scorer.core.inputs import Input
from scorer.core.limits import Figure, InputLimits
from scorer.core.models import ScoredSample
from scorer.core.samples import Samples
from scorer.core.wells import Wells

if TYPE_CHECKING:
    from scorer.core.pipeline import Pipeline

# What a check gives: the samples that fail it, by position, each with the reason.
Failures = Iterable[tuple[int, Reason]]


@dataclass(slots=True)
class InputTrace:
    """As far as the checks on raw values look. Training has this much before it has a model."""

    input: Input
    limits: InputLimits
    required: Indices
    samples: Samples
    inputs: Floats  # samples x inputs, with any gaps imputed
    reasons: dict[int, Reason] = field(default_factory=dict, kw_only=True)
    wells: Wells | None = field(default=None, kw_only=True)  # if the data is Ct
    figures: dict[int, list[Figure]] = field(default_factory=dict, kw_only=True)

    def hold(self, code: str, row: int, figure: Figure, remedy: str | Message) -> Failures:
        """Record a sample's QC figure, and fail the sample if that is out of range."""
        self.figures.setdefault(row, []).append(figure)
        if figure.passed:
            return ()
        return [(row, Reason(code, Message("{figure}; {remedy}", figure=figure, remedy=remedy)))]

    def check(self, checks: Iterable[Callable[[Self], Failures]]) -> dict[int, Reason]:
        """The first check that a sample fails gives its reason."""
        for check in checks:
            for row, reason in check(self):
                self.reasons.setdefault(row, reason)
        return self.reasons


@dataclass(slots=True)
class Trace(InputTrace):
    pipeline: "Pipeline"
    imputed: Mapping[int, Indices]  # by sample, the inputs that were
    outputs: Floats  # samples x the outputs of the steps
    covariates: Sequence[CovariateValues]  # none, or one a sample
    scores: Floats  # samples x scores
    probabilities: Floats  # NaN for a sample that failed a check, whose call is None
    profile: ProfileFigures | None  # against the fingerprint, if there is one
    platform_asserted: bool
    calls: list[str | None]

    def scored(self, row: int) -> ScoredSample:
        model, decision = self.pipeline.model, self.pipeline.decision
        return ScoredSample(model, decision, self.outputs[row], self.scores[row])
