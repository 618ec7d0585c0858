"""Gives a signature other cut-offs or limits, and keeps everything else."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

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
from sigfmt.stats.cutoffs import Aims
from sigfmt.stats.figures.judging import Judged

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
            named = old.calls if calls is None and len(old.calls) == len(points) + 1 else calls
            new = make_decision(pipeline.model.classes, points, named)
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


def _unseen(cohort: Cohort, *, whatever_the_call: bool) -> Judged:
    judged = cohort.judged(whatever_the_call=whatever_the_call)
    if cohort.is_own:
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
            description, performance=replace(performance, metrics=left), metadata=metadata
        )
    return replace(description, performance=None, metadata=metadata)


def _measured(parent: Signature, judged: Judged, aims: Aims) -> Description:
    description, record = description_of(parent), judged.stored()
    method = f"a cohort of {record['patients']} that the weights were not fitted to"
    if aims.given:
        method += f", with the cut-offs for {aims} chosen without each patient"
    bare = {name: one["value"] for name, one in record["figures"].items() if " " not in name}
    metadata = description.metadata | {FIGURES: record}
    return replace(description, performance=Performance(method, bare), metadata=metadata)
