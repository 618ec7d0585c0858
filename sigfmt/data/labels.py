"""What a sheet says of each sample: its outcome, its covariates, and how it counts in a fit."""

import logging
import re
from collections.abc import Collection, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict

import numpy as np

from scorer.parts import InputError, Message, Samples, SigError, UsageError, loose
from scorer.readers import (
    Data,
    SampleSheet,
    as_sheet,
    blame,
    is_table,
    read_samples,
    to_number,
    without_unit,
)
from sigfmt.data.covariates import CovariateDesign, encode
from sigfmt.data.joining import Wanted
from sigfmt.data.options import DataOptions, listed, request_of, stacked
from sigfmt.data.studies import MAX_STUDIES, STUDY_HEADING, are_studies, with_studies
from sigfmt.data.targets import interpret, is_finite_number, survival
from sigfmt.stats.target import MIN_GROUP_SIZE, Target, weighted

log = logging.getLogger(__name__)

MIN_SAMPLES = 2 * MIN_GROUP_SIZE
MANY_VALUES = 10  # more distinct numbers than this are measurements, and no classes
_ERROR_CELL = re.compile(r"#[A-Z/0]+[!?]|Err:\d+")
_PATIENT = re.compile(r"\s*(patient|subject|donor|individual|participant)[ _.-]?(id|no)?\s*", re.I)
_YES_OR_NO = {"yes", "no", "y", "n", "true", "false", "1", "0"}  # such a column names no patient


class LabelOptions(TypedDict, total=False):
    """
    target : str
        The column of the labels that is to be predicted.
    id_column : str
        The column of their sample IDs. By default the index, or the first column.
    event : column, or values in any form that labels take
        For survival: 1 where the time ends in an event, and else 0.
    family : "gaussian", "binomial", "multinomial" or "cox"
        By default it follows from the target.
    positive : str
        The class that a high score means. By default the last.
    covariates : columns
        Clinical facts that enter outside both penalty and constraint.
    weights : column, or values
        How much each sample counts.
    balance : bool, default False
        Gives every class the same total weight.
    folds : int, column, or values, default 10
        The number of folds, or each sample's own.
    groups : column, or values
        Samples that must share a fold, as one patient's always do.
    study : column, or values
        Each sample's study or batch, to learn within. By default a column headed study, cohort,
        centre or site, or else the DataFrames of a list, if they are large.
        "none" turns that off.
    """

    target: str | None
    id_column: str | None
    event: Any
    family: str | None
    positive: object
    covariates: Sequence[str] | None
    weights: Any
    balance: bool
    folds: Any
    groups: Any
    study: Any


class FigureOptions(TypedDict, total=False):
    """
    by : column
        Also give the figures for each of its values. By default for each study.
    prevalence : float
        Also give the predictive values where this share of the patients is positive.
    """

    by: str | None
    prevalence: float | None


@dataclass(frozen=True)
class Outcomes:
    """What a learner needs of the labels, with an entry a sample."""

    source: str
    target: Target
    covariates: CovariateDesign
    folds: int | Sequence[str] | None  # their number, or each sample's own
    groups: Sequence[str] | None
    patients: Sequence[str] | None  # as far as the labels name them


@dataclass(frozen=True)
class Labels:
    sheet: SampleSheet
    facts: dict[str, dict[str, str]]  # by the option that names it, then by ID
    covariates: dict[str, dict[str, str]]  # by name, then by ID

    @property
    def wanted(self) -> Wanted:
        """The samples that have every fact and covariate."""
        first, *others = [*self.facts.values(), *self.covariates.values()]
        return Wanted(self.sheet, set(first).intersection(*others))

    def of(self, ids: Sequence[str], fact: str) -> list[str] | None:
        return [self.facts[fact][name] for name in ids] if fact in self.facts else None

    def targets(self, ids: Sequence[str]) -> list[str]:
        return [self.facts["target"][name] for name in ids]

    def grouping(self, ids: Sequence[str], by: str | None) -> tuple[str | None, list[str]]:
        """The column to give figures by, and each sample's value in it."""
        for heading in [by] if by else filter(STUDY_HEADING.fullmatch, self.sheet.headings):
            with nullcontext() if by else suppress(SigError):  # it may be the ID column
                known = self.sheet.column(heading)
                spellings = {loose(name): name for name in sorted(known.values(), reverse=True)}
                groups = [spellings.get(loose(known.get(one, "")), "unknown") for one in ids]
                if by or 1 < len(set(groups)) <= MAX_STUDIES:
                    return heading.strip(), groups
        return None, []

    def outcomes(
        self, ids: Sequence[str], options: LabelOptions, tables: Sequence[str] = ()
    ) -> Outcomes:
        """`tables` says which each sample came in, if the data was a list of them."""
        with blame(self.sheet.source):
            if len(ids) < MIN_SAMPLES:
                raise InputError(
                    "too_few_samples",
                    f"{len(ids)} samples have a label, and training needs {MIN_SAMPLES}",
                )
            target = self._target(ids, options)
            studies, patients = self.of(ids, "study"), self.patients(ids, options.get("target"))
            if options.get("study") is None and "folds" not in self.facts:
                studies = self._studies(ids, options, patients)
                if studies is None and tables and are_studies(tables, patients):
                    log.info("Learning within the tables, as if each were a study.")
                    studies = list(tables)
            if studies:
                target = with_studies(target, studies)
            columns = {name: [own[one] for one in ids] for name, own in self.covariates.items()}
            folds, groups = self.of(ids, "folds") or options.get("folds"), self.of(ids, "groups")
            design = encode(columns, len(ids))
        return Outcomes(
            self.sheet.source,
            target,
            design,
            folds,
            groups,
            patients,
        )

    def _target(self, ids: Sequence[str], options: LabelOptions) -> Target:
        family, positive = options.get("family"), options.get("positive")
        if (events := self.of(ids, "event")) is None:
            target = interpret(
                self.targets(ids), family, None if positive is None else str(positive)
            )
        elif family in (None, "cox") and positive is None:
            target = survival(self.targets(ids), events)
        else:
            detail = Message("{event} means the Cox family; omit {family} and {positive}")
            raise UsageError("unknown_family", detail)
        texts = self.of(ids, "weights")
        weights = None if texts is None else list(map(to_number, texts))
        return weighted(target, weights, balance=options.get("balance", False))

    def _studies(
        self, ids: Sequence[str], options: LabelOptions, patients: Sequence[str] | None
    ) -> list[str] | None:
        """Pooled, studies would be learnt in place of the disease, and flatter the figures."""
        used = [options.get("target"), options.get("groups"), *self.covariates]
        taken = {loose(name) for name in used if isinstance(name, str)}
        for heading in filter(STUDY_HEADING.fullmatch, self.sheet.headings):
            with suppress(SigError):  # it may be the ID column
                known = self.sheet.column(heading)
                names = [known.get(one, "") for one in ids]
                if loose(heading) not in taken and are_studies(names, patients):
                    log.info("Learning within the studies of the column %r.", heading)
                    return names
        return None

    def patients(self, ids: Sequence[str], target: object) -> list[str] | None:
        """Each sample's patient, if the labels say so and some patient has several.

        One patient on both sides of a fold would flatter the performance that the file claims.
        """
        for heading in filter(_PATIENT.fullmatch, self.sheet.headings):
            if target is not None and loose(heading) == loose(str(target)):
                continue
            try:
                known = self.sheet.column(heading)
            except SigError:  # it is the ID column itself
                continue
            patients = [loose(known.get(name, f"\n{at} alone")) for at, name in enumerate(ids)]
            if len(set(patients)) < len(patients) and not _YES_OR_NO.issuperset(patients):
                log.info("Samples that share a value of %r count as one patient's.", heading)
                return patients
        return None


def read_labels(
    labels: Any, data: Data, options: LabelOptions, reading: DataOptions | None = None
) -> Labels:
    """Each fact is a column of `labels`, or has values of its own in any form that those take."""
    samples, labels = data if isinstance(data, Samples) else None, stacked(labels)
    target, covariates = options.get("target"), listed(options.get("covariates"))
    if target is None and is_table(labels) and not str(labels).lower().endswith(".cls"):
        raise UsageError("no_target", Message("name the column of the labels with {target}"))
    if target in covariates:
        raise UsageError("bad_covariates", f"{target} is the target; it cannot be a covariate")
    places: dict[str, Any] = {
        fact: options.get(fact) for fact in ("event", "weights", "groups", "folds", "study")
    }
    if isinstance(places["study"], str) and loose(places["study"]) == "none":
        del places["study"]
    if isinstance(places["folds"], int | np.integer):
        del places["folds"]
    places = {"target": "label" if target is None else str(target)} | {
        fact: at for fact, at in places.items() if at is not None
    }
    headings = [*(place for place in places.values() if isinstance(place, str)), *covariates]
    order = (
        partial(_names_in, data, reading or {})
        if isinstance(data, Samples) or len(data) == 1
        else None
    )
    id_column = options.get("id_column")
    sheet = as_sheet(
        labels, "the labels", headings, id_column=id_column, samples=samples, order=order
    )
    facts = {
        fact: sheet.column(place)
        if isinstance(place, str)
        else as_sheet(place, f"the {fact}", [fact], samples=samples).column(fact)
        for fact, place in places.items()
    }
    known = Labels(sheet, facts, dict(_covariate(sheet, name) for name in covariates))
    titles = (place if isinstance(place, str) else fact for fact, place in places.items())
    with blame(sheet.source):
        for title, cells in (*zip(titles, facts.values(), strict=True), *known.covariates.items()):
            _require_usable(
                title,
                cells,
                facts["target"],
                measured=cells is facts["target"] or title in known.covariates,
            )
        if not known.wanted.ids:
            raise InputError("no_labels", "no sample has a label in every column used")
    return known


def _names_in(data: Data, options: DataOptions) -> Sequence[str]:
    if isinstance(data, Samples):
        return data.names
    return read_samples(data[0], request_of(options)).names


def _require_usable(
    title: str, cells: dict[str, str], labelled: Collection[str], *, measured: bool
) -> None:
    """Later, such a column would show only as samples without labels, or as a small class."""
    own = {name: cells[name] for name in labelled if name in cells}
    if len(own) < min(MIN_SAMPLES, len(labelled) / 2) or not own:
        count = f"for {len(labelled) - len(own)} of the {len(labelled)} labelled samples" * bool(
            own
        )
        raise InputError(
            "no_labels", f"the column {title!r} is empty {count}".strip() + "; fill it in"
        )
    words = {name: text for name, text in own.items() if not is_finite_number(text)}
    numeric = 5 * len(words) <= len(own) and len(set(own.values())) - len(words) > MANY_VALUES
    for name, text in words.items():
        if _ERROR_CELL.fullmatch(text) or (numeric and measured):
            cause = f"{title} of {name} is {text!r:.40}, which is no number"
            raise InputError("not_a_number", f"{cause}; correct it, or write NA if missing")


def _covariate(sheet: SampleSheet, name: str) -> tuple[str, dict[str, str]]:
    """Its name, with the unit if either the author or the heading gives one, and its cells."""
    fuller = [
        one.strip()
        for one in sheet.headings
        if loose(without_unit(one)) == loose(name) != loose(one)
    ]
    if len(fuller) == 1 and loose(name) not in map(loose, sheet.headings):
        name = fuller[0]
    return name, sheet.column(name)
