"""A cohort joined with what is known of its samples."""

import os
from dataclasses import dataclass
from pathlib import Path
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


def labels_for(
    data: Any,
    given: Samples | list[Path],
    labels: Any,
    target: str | None,
    id_column: str | None,
    options: DataOptions,
) -> dict[str, str]:
    """Each labelled sample's label. `given` is what `files_or_samples` made of `data`."""
    if not isinstance(given, Samples):
        return read_labels(labels, target, id_column, None)
    # The rows of a bare matrix have no IDs, so a Series or DataFrame goes by position too.
    unnamed = not hasattr(data, "columns") and given is not data and options.get("samples") is None
    if unnamed and hasattr(labels, "set_axis") and len(labels) == len(given.names):
        labels = labels.set_axis(given.names)
    return read_labels(labels, target, id_column, given.names)


def labelled_cohort(
    data: Any,
    labels: Any,
    meaning: LabelOptions,
    options: DataOptions,
    *,
    prefer_complete: bool = True,
) -> tuple[Cohort, Target]:
    given = files_or_samples(data, options)
    label_of = labels_for(data, given, labels, meaning.target, meaning.id_column, options)
    cohort = gather(given, label_of, options, prefer_complete=prefer_complete)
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
