"""The steps between raw values and the model. A new kind is listed here and in the schema."""

from scorer.core.steps.aggregate import Aggregate
from scorer.core.steps.base import Step
from scorer.core.steps.combine import Combine
from scorer.core.steps.housekeeping import Housekeeping
from scorer.core.steps.log import Log
from scorer.core.steps.mas5 import Mas5
from scorer.core.steps.median_ratio import MedianRatio
from scorer.core.steps.probe_summary import ProbeSummary
from scorer.core.steps.quantile import Quantile
from scorer.core.steps.rebase import Rebase
from scorer.core.steps.total import Total
from scorer.core.steps.vsn import Vsn

_KINDS: tuple[type[Step], ...] = (
    Aggregate, Combine, Housekeeping, Log, Mas5, MedianRatio, ProbeSummary, Quantile, Rebase, Total,
    Vsn,
)  # fmt: skip
STEPS = {(step.kind, step.version): step for step in _KINDS}
