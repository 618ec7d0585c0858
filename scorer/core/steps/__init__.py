"""The steps between raw values and the model. A new kind is listed here and in the schema."""

from scorer.core.steps import vsn_likelihood
from scorer.core.steps.aggregate import Aggregate
from scorer.core.steps.base import (
    ReferenceStep,
    Step,
    WholeSampleStep,
    apply_steps,
    carried,
    required_inputs,
)
from scorer.core.steps.combine import Combine
from scorer.core.steps.groups import GroupStep, places_of
from scorer.core.steps.housekeeping import Housekeeping
from scorer.core.steps.log import Log
from scorer.core.steps.mas5 import Mas5
from scorer.core.steps.median_ratio import MedianRatio
from scorer.core.steps.probe_summary import ProbeSummary
from scorer.core.steps.quantile import Quantile
from scorer.core.steps.ranks import runs, twice_ranks
from scorer.core.steps.rebase import Rebase
from scorer.core.steps.total import Total
from scorer.core.steps.vsn import Vsn

_KINDS: tuple[type[Step], ...] = (
    Aggregate, Combine, Housekeeping, Log, Mas5, MedianRatio, ProbeSummary, Quantile, Rebase, Total,
    Vsn,
)  # fmt: skip
STEPS = {(step.kind, step.version): step for step in _KINDS}

__all__ = [
    "STEPS", "Aggregate", "Combine", "GroupStep", "Housekeeping", "Log", "Mas5", "MedianRatio",
    "ProbeSummary", "Quantile", "Rebase", "ReferenceStep", "Step", "Total", "Vsn",
    "WholeSampleStep", "apply_steps", "carried", "places_of", "required_inputs", "runs",
    "twice_ranks", "vsn_likelihood",
]  # fmt: skip
