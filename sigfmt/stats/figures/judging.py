"""Labelled samples with their results, and all the figures that follow from those."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scorer.parts import Decision, Floats, Indices, Json, Message, Uncertainty, UsageError
from sigfmt.stats.figures import classes, survival
from sigfmt.stats.figures.estimates import Figure, Figures, mean, share
from sigfmt.stats.figures.numbers import of_numbers
from sigfmt.stats.metrics import class_of_zone, zones_of
from sigfmt.stats.target import MIN_GROUP_SIZE, Target

MAX_GROUPS = 100
MAX_STORED = 3000  # figures, which then fill under half of a manifest


@dataclass(frozen=True)
class Performance:
    """The `figures` of so many `patients`, by name, and their `calls` by label."""

    patients: int
    figures: dict[str, Figure]
    calls: dict[str, dict[str, int]]


@dataclass(frozen=True)
class Judged:
    target: Target
    scores: Floats  # samples x those that the decision looks at; NaN where there is no call
    decision: Decision
    zones: Indices  # the position of each sample's call
    probabilities: Floats  # samples x classes, or x `times`; there may be none
    withheld: Floats  # 1 for a sample with no call, and NaN if that is not known
    times: tuple[float, ...] = ()
    by: str | None = None
    groups: Sequence[str] = ()  # each sample's value of that
    prevalence: float | None = None
    studies: Indices | None = None  # if they are pooled, and so may flatter a ranking

    def subset(self, rows: Indices) -> "Judged":
        parts = {name: getattr(self, name)[rows] for name in ("scores", "zones", "withheld")}
        groups = [self.groups[at] for at in rows] if self.groups else ()
        target, probabilities = self.target.subset(rows), self.probabilities[rows]
        parts["studies"] = None if self.studies is None else self.studies[rows]
        return replace(self, **parts, target=target, probabilities=probabilities, groups=groups)

    @property
    def called(self) -> "Judged":
        return self.subset(np.flatnonzero(np.isfinite(self.scores).all(axis=1)))

    @property
    def one_a_patient(self) -> "Judged":
        if (patients := self.target.patients) is None:
            return self
        return self.subset(np.sort(np.unique(patients, return_index=True)[1]))

    def performance(self) -> Performance:
        own, weights, known = self.called, self.target.portions, np.isfinite(self.withheld)
        figures: Figures = {}
        if len(own.scores):
            kind = _of_survival if own.target.family == "cox" else _of_numbers
            with np.errstate(all="ignore"):
                figures = (_of_classes if own.target.classes else kind)(own)
                if own.target.family == "cox" and own.studies is not None and np.ptp(own.studies):
                    within = replace(own, target=replace(own.target, studies=own.studies), times=())
                    figures |= _named(_of_survival(within), " within studies")
        figures["no_call_rate"] = share(self.withheld[known] > 0, weights[known])
        shown = {name: one for name, one in figures.items() if one}
        return Performance(round(weights.sum()), shown, own.confusion())

    def by_group(self) -> dict[str, Performance]:
        groups = np.array(self.groups)
        if len(names := np.unique(groups).tolist()) > MAX_GROUPS:
            detail = "{name} has {count} values, and {by} takes a column with at most {most}"
            raise UsageError(
                "too_many_groups", Message(detail, name=self.by, count=len(names), most=MAX_GROUPS)
            )
        return {name: self.subset(np.flatnonzero(groups == name)).performance() for name in names}

    def confusion(self) -> dict[str, dict[str, int]]:
        calls, found = self.decision.calls or ("none",), {}
        for name, members in zip(self.target.classes, self.target.indicators, strict=True):
            counts = Counter(calls[at] for at in self.zones[members])
            found[name] = {call: counts[call] for call in calls if counts[call]}
        return found

    def stored(self) -> Json:
        """For a file: rounded, and with no figure from so few patients that it would show them."""
        groups = {
            name: own for name, own in self.by_group().items() if own.patients >= MIN_GROUP_SIZE
        }
        # The whole less the others would show a few patients who are left over.
        whole = self.performance()
        if (
            groups
            and 0 < whole.patients - sum(own.patients for own in groups.values()) < MIN_GROUP_SIZE
        ):
            del groups[min(groups, key=lambda name: groups[name].patients)]
        if any(sum(calls.values()) < MIN_GROUP_SIZE for calls in whole.calls.values()):
            whole = replace(whole, calls={})
        room = MAX_STORED // (len(groups) + 1)
        records = {name: _record(replace(own, calls={}), room) for name, own in groups.items()}
        return _record(whole, MAX_STORED) | {"by": self.by, "groups": records}

    def with_borderline(self, uncertainty: Uncertainty | None) -> "Judged":
        """Those that the known error would withhold count as withheld too."""
        if (
            not (uncertainty and self.decision.calls)
            or len(uncertainty.errors) != self.scores.shape[1]
        ):
            return self
        unsure = [not uncertainty.is_sure(self.decision, np.nan_to_num(one)) for one in self.scores]
        return replace(self, withheld=np.maximum(self.withheld, unsure))


def judged(target: Target, scores: Floats, decision: Decision, probabilities: Floats) -> Judged:
    """Of samples that all have their scores, and that no check has seen."""
    zones, unknown = zones_of(scores, decision), np.full(len(scores), np.nan)
    return Judged(target, scores, decision, zones, probabilities, unknown)


def require_prevalence(prevalence: float | None, target: Target) -> None:
    if prevalence is not None and not (0 < prevalence < 1 and len(target.classes) == 2):
        detail = Message("{prevalence} is for two classes, and lies between 0 and 1, as in 0.1")
        raise UsageError("bad_prevalence", detail)


def _record(own: Performance, room: int) -> Json:
    def rounded(one: Figure) -> Json:
        ends = {"value": one.value, "low": one.low, "high": one.high}
        return {key: x and float(f"{x:.4g}") for key, x in ends.items()} | {
            "patients": one.patients
        }

    names = [name for name, one in own.figures.items() if one.patients >= MIN_GROUP_SIZE][:room]
    figures = {
        name: rounded(own.figures[name]) for name in (*names, "no_call_rate") if name in own.figures
    }
    return {"patients": own.patients, "figures": figures, "calls": own.calls}


def _named(figures: Figures, ending: str) -> Figures:
    return {name + ending: one for name, one in figures.items()}


def _of_classes(own: Judged) -> Figures:
    target, decision, weights = own.target, own.decision, own.target.portions
    called = class_of_zone(target.classes, decision)[own.zones]
    right = called == target.values
    figures: Figures = {"accuracy": share(right, weights)} if decision.calls else {}
    if len(decision.calls) > len(target.classes):
        figures["unclassified"] = share(called < 0, weights)
    if len(target.classes) == 2 and own.scores.shape[1] == 1:
        positive = target.values == 1
        figures = classes.of_scores(own.scores[:, 0], positive, weights) | figures
        for at, cutoff in enumerate(decision.cutoffs):
            at_cutoff = classes.of_calls(own.zones > at, positive, weights, own.prevalence)
            figures |= _named(at_cutoff, f" at {cutoff:g}" * (len(decision.cutoffs) > 1))
        if own.probabilities.size:
            figures |= classes.of_probabilities(own.probabilities[:, 1], positive, weights)
        return figures
    shares = [share(right[members], weights[members]) for members in target.indicators]
    figures["balanced_accuracy"] = classes.balanced(list(filter(None, shares)))
    ranked = own.probabilities if own.probabilities.size else own.scores
    ranked = -ranked if decision.rule == "smallest" else ranked
    for at, (name, members) in enumerate(zip(target.classes, target.indicators, strict=True)):
        found = classes.of_calls(called == at, members, weights, None)
        if ranked.shape[1] == len(target.classes):
            found |= classes.of_scores(ranked[:, at], members, weights)
        if own.probabilities.size:
            found |= classes.of_probabilities(own.probabilities[:, at], members, weights)
        figures |= _named(found, f" of {name}")
    return figures


def _of_numbers(own: Judged) -> Figures:
    return of_numbers(own.scores[:, 0], own.target.values, own.target.portions)


def _of_survival(own: Judged) -> Figures:
    """Only patients of one study are compared. But for the concordance, each has one sample."""

    def strata(target: Target) -> Indices:
        return np.zeros(len(target.values), np.intp) if target.studies is None else target.studies

    target = own.target
    figures = survival.of_ranking(own.scores[:, 0], target.values, target.portions, strata(target))
    own = own.one_a_patient
    outcomes, within, calls = own.target.values, strata(own.target), own.decision.calls
    if len(outcomes) > 2 and (deviation := own.scores.std(ddof=1)):
        (figures["hazard_ratio_per_sd"],) = survival.hazard_ratios(
            own.scores / deviation, outcomes, within
        )
    members = own.zones[:, None] == (present := np.unique(own.zones))
    groups = {"": np.ones(len(outcomes), bool)}
    if len(present) > 1:
        ratios = survival.hazard_ratios(1.0 * members[:, 1:], outcomes, within)
        names = [f"hazard_ratio of {calls[at]} to {calls[present[0]]}" for at in present[1:]]
        figures |= dict(zip(names, ratios, strict=True)) | survival.log_rank(
            members, outcomes, within
        )
        groups |= {f" if {calls[at]}": own.zones == at for at in present}
    for ending, rows in groups.items() if own.times else ():
        seen = survival.observed(outcomes[rows], own.times)
        for at, time in enumerate(own.times):
            expected = mean(own.probabilities[rows, at], np.ones(rows.sum()))
            pair = {"observed_survival": seen[at], "predicted_survival": expected}
            figures |= _named(pair, f" to {time:g}{ending}")
    return figures
