"""A cohort joined with what is known of its samples."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scorer.core.arrays import Indices
from scorer.core.errors import InputError, SigError, UsageError, blame
from scorer.core.identifiers import loose
from scorer.core.samples import Samples
from scorer.readers.sample_sheet import LabelFile, headings, opened, read_labels
from sigfmt.data.covariates import ClinicalDesign, encode
from sigfmt.data.dataset import Cohort, gather
from sigfmt.data.options import DataOptions, files_or_samples
from sigfmt.data.quality import failed_assays
from sigfmt.learning.folds import FOLDS, make_folds
from sigfmt.stats.target import Target, interpret, is_finite_number, survival, weighted

log = logging.getLogger(__name__)

MIN_SAMPLES = 10
_PATIENT = re.compile(r"\s*(patient|subject|donor|individual|participant)[ _.-]?(id|no)?\s*", re.I)


@dataclass(frozen=True)
class LabelOptions:
    """Where each fact is: the name of a column of the labels, or values in a form of their own."""

    target: str | None = None
    id_column: str | None = None
    family: str | None = None
    positive: object = None
    event: Any = None
    weights: Any = None
    balance: bool = False
    covariates: Sequence[str] = ()
    folds: Any = FOLDS  # or their number
    groups: Any = None


@dataclass(frozen=True)
class Study:
    cohort: Cohort
    target: Target
    clinical: ClinicalDesign
    folds: Indices


def read_facts(
    data: Any, given: Samples | list[Path], labels: Any, meaning: LabelOptions, options: DataOptions
) -> dict[str, dict[str, str]]:
    """By sample, each fact that `meaning` names, for the samples that have them all.

    `given` is what `files_or_samples` made of `data`. Covariates are under "covariate NAME".
    """
    names, labels = given.names if isinstance(given, Samples) else None, opened(labels)
    unnamed = not hasattr(data, "columns") and given is not data and options.get("samples") is None

    def read(source: Any, column: str | None) -> dict[str, str]:
        # The rows of a bare matrix have no IDs, so a Series or DataFrame goes by position too.
        if names and unnamed and hasattr(source, "set_axis") and len(source) == len(names):
            source = source.set_axis(names)
        if (
            column != meaning.target
            and not isinstance(source, LabelFile)
            and column
            and not hasattr(source, "columns")
        ):
            raise UsageError(
                "unknown_column", f"labels with no columns have no {column!r}; give a table"
            )
        return read_labels(source, column, meaning.id_column, names)

    wanted = {name: getattr(meaning, name) for name in ("event", "weights", "groups")}
    wanted |= {f"covariate {name}": name for name in meaning.covariates}
    wanted["folds"] = None if isinstance(meaning.folds, int | np.integer) else meaning.folds
    if meaning.target is not None and meaning.target in meaning.covariates:
        raise UsageError(
            "bad_covariates", f"{meaning.target} is the target; it cannot be a covariate"
        )
    columns = {"target": read(labels, meaning.target)} | {
        fact: read(labels, where) if isinstance(where, str) else read(where, None)
        for fact, where in wanted.items()
        if where is not None
    }
    complete = [name for name in columns["target"] if all(name in one for one in columns.values())]
    if not complete:
        raise InputError(
            "no_labels", "no sample has a label in every column used", label_source(labels)
        )
    return {name: {fact: column[name] for fact, column in columns.items()} for name in complete}


def label_source(labels: Any) -> str:
    return labels.path if isinstance(labels, LabelFile) else "the labels"


def load_study(
    data: Any,
    labels: Any,
    meaning: LabelOptions,
    options: DataOptions,
    seed: int,
    *,
    prefer_complete: bool = True,
) -> Study:
    given, labels = files_or_samples(data, options), opened(labels)
    known = read_facts(data, given, labels, meaning, options)
    cohort = gather(given, known, options, prefer_complete=prefer_complete)
    cohort = cohort.without(failed_assays(cohort.raw, cohort.input))
    facts = {
        fact: [known[name][fact] for name in cohort.matched] for fact in known[cohort.matched[0]]
    }
    with blame(label_source(labels)):
        if len(cohort.raw) < MIN_SAMPLES:
            raise InputError(
                "too_few_samples",
                f"{len(cohort.raw)} samples have a label, and training needs {MIN_SAMPLES}",
            )
        target = _target(facts, meaning)
        columns = {name: facts[f"covariate {name}"] for name in meaning.covariates}
        groups = facts.get("groups")
        if groups is None and "folds" not in facts:
            groups = _patients(labels, meaning, cohort.matched)
        folds = make_folds(target, facts.get("folds", meaning.folds), seed, groups)
        return Study(cohort, target, encode(columns, len(folds)), folds)


def _patients(labels: Any, meaning: LabelOptions, samples: Sequence[str]) -> list[str] | None:
    """Each sample's patient, if the labels say so and some patient has several.

    One patient on both sides of a fold would flatter the performance that the file claims.
    """
    for column in filter(_PATIENT.fullmatch, headings(labels, meaning.target)):
        try:
            known = read_labels(labels, column, meaning.id_column, None)
        except SigError:  # it is the ID column itself, or empty
            continue
        patients = [loose(known.get(name, f"\n{at} alone")) for at, name in enumerate(samples)]
        # Two values are likelier a yes and a no, and could not fill nested folds anyway.
        if 2 < len(set(patients)) < len(patients):
            log.info("Samples that share a value of %r share a fold.", column)
            return patients
    return None


def _target(facts: dict[str, list[str]], meaning: LabelOptions) -> Target:
    if "event" not in facts:
        positive = None if meaning.positive is None else str(meaning.positive)
        target = interpret(facts["target"], meaning.family, positive)
    elif meaning.family in (None, "cox") and meaning.positive is None:
        target = survival(facts["target"], facts["event"])
    else:
        raise UsageError(
            "unknown_family", "--event means the Cox family; omit --family and --positive"
        )
    weights = None
    if "weights" in facts:
        weights = [float(text) if is_finite_number(text) else np.nan for text in facts["weights"]]
    return weighted(target, weights, balance=meaning.balance)
