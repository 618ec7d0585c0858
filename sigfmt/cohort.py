"""Gathers the training data: the labelled samples and their features, both in order of ID.

The fixed order makes the signature independent of how the files were arranged.
"""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scorer import identifiers
from scorer.arrays import Floats
from scorer.errors import InputError, blame, some
from scorer.inputs import TableInput
from scorer.readers import read_samples
from scorer.samples import Samples

log = logging.getLogger(__name__)

MIN_SAMPLES = 10


@dataclass(frozen=True)
class Cohort:
    names: list[str]
    labels: list[str]
    input: TableInput
    values: Floats  # samples x the input's features


def gather(
    data: Samples | Sequence[Path], labels: Mapping[str, str], scale: str, duplicates: str | None
) -> Cohort:
    if isinstance(data, Samples):
        parts = {"the data": data}
    else:
        parts = {str(path): read_samples(path, samples=labels) for path in data}
    names = [name for part in parts.values() for name in part.names]
    label_of = _match_samples(names, labels)
    order = sorted(label_of, key=names.__getitem__)
    row_of = {position: row for row, position in enumerate(order)}

    source = _table_input(list(parts.values()), scale, duplicates)
    values = np.empty((len(order), len(source)))
    start = 0
    for file, part in parts.items():
        used = [at for at in range(len(part.names)) if start + at in row_of]
        with blame(file):
            for at in sorted(part.faults.keys() & used):
                raise InputError(*part.faults[at])
            lined_up = source.select(part, np.arange(len(source)))
        values[[row_of[start + at] for at in used]] = lined_up[used]
        start += len(part.names)
    cohort = Cohort([names[at] for at in order], [label_of[at] for at in order], source, values)
    return _without_gaps(cohort)


def _sample_key(name: str) -> str:
    # A spreadsheet drops leading zeros.
    name = identifiers.loose(name)
    return name.lstrip("0") if name.isdigit() else name


def _match_samples(names: list[str], labels: Mapping[str, str]) -> dict[int, str]:
    """The label of each labelled sample, by its position."""
    ids = list(labels)
    found = identifiers.match(ids, names, _sample_key)
    if twins := [name for name, places in zip(ids, found, strict=True) if len(places) > 1]:
        raise InputError(
            "duplicate_sample", f"several samples have the ID {some(twins)}; keep one of each"
        )
    label_of = {places[0]: labels[name] for name, places in zip(ids, found, strict=True) if places}
    if len(label_of) < MIN_SAMPLES:
        raise InputError(
            "too_few_samples",
            f"{len(label_of)} samples have a label, and training needs {MIN_SAMPLES}. The labels "
            f"name {some(ids, 3)}; the data names {some(names, 3)}. Check the IDs and --id-column",
        )
    if left_out := [name for at, name in enumerate(names) if at not in label_of]:
        log.info(
            "Left out %d of %d samples, which have no label: %s.",
            len(left_out),
            len(names),
            some(left_out),
        )
    if len(label_of) < len(ids):
        log.info("%d labelled samples are not in the data.", len(ids) - len(label_of))
    return label_of


def _table_input(parts: list[Samples], scale: str, duplicates: str | None) -> TableInput:
    counts = [Counter(part.features) for part in parts]
    features = sorted({name for count in counts for name in count if name and "\n" not in name})
    repeated = sorted({name for count in counts for name, times in count.items() if times > 1})
    if duplicates is None and repeated:
        # Reads of one gene add up; probes of one gene each measure all of it.
        duplicates = "sum" if scale == "counts" else "mean"
        log.info("Taking the %s of repeated features: %s.", duplicates, some(repeated))
    return TableInput(scale, tuple(features), duplicates or "refuse")


def _without_gaps(cohort: Cohort) -> Cohort:
    gaps = np.isnan(cohort.values)
    complete = ~np.any(gaps, axis=0)
    if complete.sum() < 2:
        worst = int(gaps.sum(axis=1).argmax())
        raise InputError(
            "too_few_features",
            f"{complete.sum()} features have a value in every sample, and training needs 2; "
            f"{cohort.names[worst]} lacks the most ({gaps[worst].sum()}), so try without it",
        )
    if complete.all():
        return cohort
    log.info("Left out %d of %d features, which have gaps.", (~complete).sum(), len(complete))
    kept = tuple(name for name, whole in zip(cohort.input.features, complete, strict=True) if whole)
    source = replace(cohort.input, features=kept)
    return replace(cohort, input=source, values=cohort.values.compress(complete, axis=1))
