"""A cohort joined with what is known of its samples."""

import os
from dataclasses import dataclass
from typing import Any

from scorer.errors import InputError, blame
from scorer.samples import Samples
from sigfmt.cohort import Cohort, DataOptions, files_or_samples, gather
from sigfmt.labels import read_labels
from sigfmt.target import Target, interpret

MIN_SAMPLES = 10


@dataclass(frozen=True)
class LabelOptions:
    target: str | None = None
    id_column: str | None = None
    family: str | None = None
    positive: object = None


def labelled_cohort(
    data: Any, labels: Any, meaning: LabelOptions, options: DataOptions
) -> tuple[Cohort, Target]:
    given = files_or_samples(data, options)
    names = given.names if isinstance(given, Samples) else None
    if (
        isinstance(given, Samples)
        and not hasattr(data, "columns")
        and options.get("samples") is None
    ):
        # The rows of a bare matrix have no IDs, so a Series or DataFrame goes by position too.
        labels = (
            labels.set_axis(names)
            if hasattr(labels, "set_axis") and len(labels) == len(given.names)
            else labels
        )
    label_of = read_labels(labels, meaning.target, meaning.id_column, names)
    cohort = gather(given, label_of, options)
    with blame(labels if isinstance(labels, str | os.PathLike) else "the labels"):
        if len(cohort.raw) < MIN_SAMPLES:
            raise InputError(
                "too_few_samples",
                f"{len(cohort.raw)} samples have a label, and training needs {MIN_SAMPLES}",
            )
        positive = None if meaning.positive is None else str(meaning.positive)
        return cohort, interpret(
            [label_of[name] for name in cohort.matched], meaning.family, positive
        )
