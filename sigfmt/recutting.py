"""Gives a signature other cut-offs or limits, and keeps everything else."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from scorer import Signature
from scorer.analysis import FIGURES, stored_figures
from scorer.parts import Decision, InputError, Json, Message, Pipeline, UsageError
from scorer.readers import FilePath, TableOptions, blame, refuse_unused
from sigfmt.arguments import as_signature, takes
from sigfmt.data.cohort import Cohort, CohortOptions, single_output
from sigfmt.data.labels import FigureOptions
from sigfmt.data.limits import declared, require_known_scores, stored, value_range
from sigfmt.data.options import listed
from sigfmt.dependencies import require_packages
from sigfmt.export.manifest import Description, Performance, assemble, description_of
from sigfmt.export.selftest import renewed
from sigfmt.learning.decision import decision_for, make_decision
from sigfmt.stats.cutoffs import CHOSEN_FOR, Aims
from sigfmt.stats.figures.judging import Judged
from sigfmt.stats.metrics import auc
from sigfmt.transfer.references import MIN_AUC, Labelled

log = logging.getLogger(__name__)

FARTHEST = 10  # chosen: how many times the scores' own range a cut-off may lie outside that
# The first words of the figures that no cut-off bears on.
_OF_SCORES = {
    "auc", "brier", "calibration_slope", "calibration_intercept", "rmse", "mae", "bias",
    "r_squared", "correlation", "lower_limit_of_agreement", "upper_limit_of_agreement",
    "concordance", "hazard_ratio_per_sd",
}  # fmt: skip


@takes(CohortOptions, FigureOptions, TableOptions)
def cutoffs(
    parent: Signature | FilePath,
    data: Any = None,
    labels: Any = None,
    *,
    cutoffs: Sequence[float] | None = None,
    calls: Sequence[str] | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    limits: str | Sequence[str] | None = None,
    **options: Unpack[CohortOptions],
) -> Signature:
    """Make a child of `parent` with the same weights, and other cut-offs or limits.

    Parameters
    ----------
    parent : Signature or path
    data, labels : optional
        A cohort that the signature was not made from, as for `evaluate`. The child stores its
        figures. Without one it keeps only those of the parent's that no cut-off bears on.
    cutoffs, calls, limits : optional
        As for `train`. A limit takes the place of the parent's on the same thing.
    sensitivity, specificity : float, optional
        Choose the cut-offs on that cohort. Both together leave a grey zone between them.
    **options

    Examples
    --------
    >>> child = sigfmt.cutoffs(signature, cutoffs=[-1, 1])
    """
    require_packages()
    parent, aims = as_signature(parent), Aims(sensitivity, specificity)
    if (data is None) != (labels is None) or (aims.given and data is None):
        detail = Message(
            "a cohort is its data and {labels}; {sensitivity} and {specificity} need one"
        )
        raise UsageError("no_reference", detail)
    if data is None:
        refuse_unused("without a cohort", **options)
    pipeline, chosen = _with_limits(parent.pipeline, listed(limits)), None
    if aims.given or cutoffs is not None or calls is not None:
        if (old := single_output(pipeline, options.get("target"))) is None:
            detail = Message("no one score of this signature takes cut-offs; give only {limits}")
            raise UsageError("bad_cutoffs", detail)
        if aims.given:
            refuse_unused("where the cut-offs are chosen", cutoffs=cutoffs)
            limited = _child(parent, pipeline, description_of(parent))
            chosen, new = _chosen(Cohort(limited, data, labels, options), aims, calls)
        else:
            points = old.cutoffs if cutoffs is None else cutoffs
            new = make_decision(pipeline.model.classes, points, calls or _names(old, len(points)))
            _require_in_range(parent, old, new)
        pipeline = replace(pipeline, decision=_put_in(pipeline.decision, old, new))
    elif not listed(limits):
        detail = Message("give {cutoffs}, {calls}, {sensitivity}, {specificity} or {limits}")
        raise UsageError("bad_cutoffs", detail)
    child = _child(parent, pipeline, _inherited(parent))
    if data is None:
        return child
    judged = chosen or _unseen(Cohort(child, data, labels, options), whatever_the_call=False)
    return _child(parent, pipeline, _measured(parent, judged, aims))


def _child(parent: Signature, pipeline: Pipeline, description: Description) -> Signature:
    self_test = renewed(parent.self_test, pipeline, parent.pipeline.decision)
    return assemble(pipeline, self_test, replace(description, parent=parent.digest))


def _with_limits(pipeline: Pipeline, texts: Sequence[str]) -> Pipeline:
    if not texts:
        return pipeline
    found = declared(texts, pipeline.input, pipeline)
    limits = replace(pipeline.limits, declared=stored(found, pipeline.input.features))
    require_known_scores(limits.declared, pipeline.model)
    if ends := value_range(found):
        limits = replace(limits, lowest=ends[0], highest=ends[1])
    return replace(pipeline, limits=limits)


def _names(old: Decision, cutoffs: int) -> Sequence[str] | None:
    if len(old.calls) == cutoffs + 1:
        return old.calls
    return (
        [old.calls[0], *["unclassified"] * (cutoffs - 1), old.calls[-1]]
        if old.calls and cutoffs < 3
        else None
    )


def _require_in_range(parent: Signature, old: Decision, new: Decision) -> None:
    """A cut-off of another output or unit would give everyone one call."""
    known = [case["expected"]["scores"] for case in parent.self_test.cases]
    if fingerprint := parent.pipeline.fingerprint:
        known = [
            np.add(fingerprint.score_means, np.multiply(fingerprint.score_spreads, side))
            for side in (-1, 1)
        ]
    scores = [*old.cutoffs, *(old.own(np.array(one))[0] for one in known if len(one))]
    room = FARTHEST * (np.ptp(scores) if fingerprint else np.abs(scores).max(initial=1))
    if scores and not min(scores) - room <= new.cutoffs[0] <= new.cutoffs[-1] <= max(scores) + room:
        detail = (
            "the scores lie about {low:.3g} to {high:.3g}, and {cutoffs} far from that; correct it"
        )
        raise UsageError("bad_cutoffs", Message(detail, low=min(scores), high=max(scores)))


def _unseen(cohort: Cohort, *, whatever_the_call: bool) -> Judged:
    judged = cohort.judged(whatever_the_call=whatever_the_call)
    manifest = cohort.signature.manifest
    calibration = manifest["calibration"]
    # A reference or a bridge had no labels, so its samples flatter only if they were trained on.
    fitted = calibration["basis"] == Labelled.basis if calibration else manifest["training"]
    if cohort.is_own and not fitted:
        log.warning(
            "These are the signature's reference samples. If its weights were fitted to them "
            "too, they flatter it."
        )
    elif cohort.is_own:
        detail = Message(
            "these are largely the samples that the signature was made from, whose scores flatter "
            "it; give new ones, or train with {sensitivity}, which uses held-out scores"
        )
        raise InputError("not_held_out", detail)
    if 2 * len(judged.called.scores) < len(judged.scores):
        codes = ", ".join(f"{count} {code}" for code, count in cohort.withheld.items())
        cause = f"most of the cohort gets no call ({codes}); see why with `sigscore score`"
        raise InputError("too_few_samples", cause)
    return judged


def _chosen(cohort: Cohort, aims: Aims, calls: Sequence[str] | None) -> tuple[Judged, Decision]:
    """Each sample is then judged by cut-offs that were chosen without it."""
    judged = _unseen(cohort, whatever_the_call=True)
    called, sound = judged.called, judged.withheld == 0
    with blame(cohort.labels.sheet.source):
        aims.require_possible(called.target)
        if (ranked := auc(called.scores[:, 0], called.target.values == 1)) < MIN_AUC:
            detail = (
                "the AUC is {auc:.2f}, so no cut-off can serve; check the labels and {positive}"
            )
            raise InputError("no_signal", Message(detail, auc=ranked))
    decision, zones = (
        decision_for(aims, called.scores[:, 0], called.target, calls),
        judged.zones.copy(),
    )
    zones[sound] = aims.zones(called.scores[:, 0], called.target, len(decision.cutoffs))
    judged = replace(judged, decision=decision, zones=zones)
    return judged.with_borderline(cohort.signature.pipeline.uncertainty), decision


def _put_in(main: Decision, old: Decision, new: Decision) -> Decision:
    """A tie stays on its side, as far as the zones are still the same."""
    ties = old.ties if len(old.ties) == len(new.cutoffs) else old.ties[:1] * len(new.cutoffs)
    new = replace(new, ties=ties, scores=old.scores)
    if old is main or not main.calls:
        return replace(new, further=main.further)
    new = replace(new, ties=ties or ("below",) * len(new.cutoffs))
    return replace(main, further=(*(one for one in main.further if one is not old), new))


def _inherited(parent: Signature) -> Description:
    def kept(figures: Json) -> Json:
        return {name: one for name, one in figures.items() if name.split()[0] in _OF_SCORES}

    def cut(record: Json) -> Json:
        return record | {"figures": kept(record["figures"]), "calls": {}}

    description, record = description_of(parent), stored_figures(parent.manifest)
    metadata = {key: one for key, one in description.metadata.items() if key != FIGURES}
    performance = description.performance
    if performance and (left := kept(performance.metrics)):
        if record:
            groups = {name: cut(own) for name, own in record["groups"].items()}
            metadata[FIGURES] = cut(record) | {"groups": groups}
        return replace(
            description,
            performance=Performance(performance.method.partition(CHOSEN_FOR)[0], left),
            metadata=metadata,
        )
    return replace(description, performance=None, metadata=metadata)


def _measured(parent: Signature, judged: Judged, aims: Aims) -> Description:
    description, record = description_of(parent), judged.stored()
    method = f"a cohort of {record['patients']} that the author gave as new"
    if aims.given:
        method += f"{CHOSEN_FOR}{aims} chosen without each patient"
    bare = {name: one["value"] for name, one in record["figures"].items() if " " not in name}
    metadata = description.metadata | {FIGURES: record}
    return replace(description, performance=Performance(method, bare), metadata=metadata)
