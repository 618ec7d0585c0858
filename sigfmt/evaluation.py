"""Judges a signature on labelled samples, by the calls that a lab would get."""

import logging
from dataclasses import dataclass, field
from typing import Any, Unpack

from scorer import Signature
from scorer.analysis import stored_figures
from scorer.readers import FilePath, TableOptions
from sigfmt.arguments import as_signature, takes
from sigfmt.data.cohort import Cohort, CohortOptions
from sigfmt.data.labels import FigureOptions
from sigfmt.stats.agreement import Estimate, proportion
from sigfmt.stats.cutoffs import CHOSEN_FOR
from sigfmt.stats.figures.estimates import Figure
from sigfmt.stats.figures.judging import Judged, Performance
from sigfmt.stats.metrics import metrics

log = logging.getLogger(__name__)

NOT_HELD_OUT = (
    "These figures are not held out: these are largely the samples that the signature was made "
    "from, or that its cut-offs were chosen on. Judge it on new ones."
)


@dataclass(frozen=True)
class Evaluation:
    """How a signature fared on labelled `samples`, which are from so many `patients`.

    `withheld` counts those with no call, by reason. Of the others there are the `right_calls`, the
    `calls` by label, and the `figures` by name, each with its `value`, its 95% interval from `low`
    to `high`, and its `patients`. `metrics` has the main ones as bare numbers. `groups` has the
    figures for each value of the column `by`. They are not `held_out` if the samples, as a whole,
    are those that the signature was made from.
    """

    signature: str
    samples: int
    withheld: dict[str, int]
    metrics: dict[str, float]
    right_calls: Estimate | None
    calls: dict[str, dict[str, int]]
    held_out: bool = True
    patients: int = 0
    figures: dict[str, Figure] = field(default_factory=dict)
    by: str | None = None
    groups: dict[str, Performance] = field(default_factory=dict)


@takes(CohortOptions, FigureOptions, TableOptions)
def evaluate(
    signature: Signature | FilePath, data: Any, labels: Any, **options: Unpack[CohortOptions]
) -> Evaluation:
    """Judge a signature on labelled samples that it was not trained on.

    Parameters
    ----------
    signature : Signature or path
    data : paths, DataFrame, AnnData, or array or sparse matrix of shape (samples, features)
    labels : path, DataFrame, mapping by sample, or list of shape (samples,)
    **options

    Examples
    --------
    >>> labels = "examples/leukaemia/outside_labels.tsv"
    >>> auc = sigfmt.evaluate(signature, table, labels, target="bcr_abl").figures["auc"]
    """
    cohort = Cohort(as_signature(signature), data, labels, options)
    return evaluation_of(cohort, cohort.judged())


def evaluation_of(cohort: Cohort, judged: Judged) -> Evaluation:
    whole, called = judged.performance(), judged.called
    if seen := cohort.is_own or _chose_cutoffs(cohort.signature, whole):
        log.warning(NOT_HELD_OUT)
    target, decision, count = called.target, called.decision, len(called.scores)
    accuracy = whole.figures.get("accuracy")
    named = target.classes and set(target.classes) <= set(decision.calls)
    ranked = target.classes == cohort.signature.pipeline.model.classes or target.family == "cox"
    complete = count and (not target.classes or (ranked and target.indicators.any(axis=1).all()))
    return Evaluation(
        signature=cohort.signature.digest,
        samples=len(judged.scores),
        withheld=cohort.withheld,
        metrics=metrics(called.scores, target, decision) if complete else {},
        right_calls=proportion(round(accuracy.value * accuracy.patients), accuracy.patients)
        if named and accuracy
        else None,
        calls=whole.calls if count else {},
        held_out=not seen,
        patients=whole.patients,
        figures=whole.figures,
        by=judged.by,
        groups=judged.by_group(),
    )


def _chose_cutoffs(signature: Signature, found: Performance) -> bool:
    """The file knows no patient, but another cohort would hardly have the same size and figures."""
    manifest, names = signature.manifest, {"auc", "brier"} & found.figures.keys()
    record = stored_figures(manifest)
    if not (record and names and manifest["parent"] and names <= record["figures"].keys()):
        return False
    # Another cut-off may withhold a few samples more or less, and each moves a figure a little.
    pairs = [(record["figures"][name], found.figures[name]) for name in names]
    same = record["patients"] == found.patients and all(
        2 * found.patients * abs(old["value"] - new.value) < 1 + abs(old["patients"] - new.patients)
        for old, new in pairs
    )
    return bool(same and CHOSEN_FOR in manifest["performance"]["method"])
