"""Works out which samples are one patient's, since figures and privacy count patients."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scorer.parts import Floats, Indices, InputError, some
from sigfmt.data.labels import MIN_SAMPLES, Outcomes
from sigfmt.stats.replicates import merged, replicate_sets
from sigfmt.stats.target import MIN_GROUP_SIZE, Target

log = logging.getLogger(__name__)


def by_patient(outcomes: Outcomes, values: Floats, names: Sequence[str]) -> Outcomes:
    """Replicates, and samples that the labels give to one patient, share a fold and count once."""
    replicates = replicate_sets(values)
    if again := [f"{names[at]} ~ {names[to]}" for at, to in enumerate(replicates) if at != to]:
        log.warning(
            "The data holds %d %s, each so like another sample that the two count as one "
            "patient and share a fold: %s.",
            len(again),
            "replicates" if again[1:] else "replicate",
            some(again),
        )
    patients = merged(replicates, outcomes.patients)
    if (patients == np.arange(len(patients))).all():
        return outcomes
    target = replace(outcomes.target, patients=patients)
    _require_patients(target, patients, outcomes.source)
    if isinstance(folds := outcomes.folds, Sequence):
        # Only what the author could not see overrules the author's folds.
        return replace(outcomes, target=target, folds=[folds[first] for first in replicates])
    groups = list(map(str, merged(patients, outcomes.groups)))
    return replace(outcomes, target=target, groups=groups)


def _require_patients(target: Target, patients: Indices, source: str) -> None:
    needs = [("training", np.ones(len(patients), bool), MIN_SAMPLES)]
    for name, members in zip(target.classes, target.indicators, strict=True):
        needs.append((f"the class {name!r}", members, MIN_GROUP_SIZE))
    if target.family == "cox":
        needs.append(("a count of events", target.values[:, 1] > 0, MIN_GROUP_SIZE))
    for what, members, needed in needs:
        if (count := len(set(patients[members].tolist()))) < needed:
            raise InputError(
                "too_few_samples" if needed == MIN_SAMPLES else "small_class",
                f"{what} needs {needed} patients, and its {members.sum()} samples are from "
                f"{count}; add other patients",
                source,
            )
