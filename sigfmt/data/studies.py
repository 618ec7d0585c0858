"""Says which study each sample is from, and whether the labels can be told from the studies."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scorer.parts import Indices, InputError, Message, loose, some
from sigfmt.stats.target import MIN_GROUP_SIZE, Target

log = logging.getLogger(__name__)

STUDY_HEADING = re.compile(r"\s*(study|cohort|centre|center|site)[ _.-]?(id|name)?\s*", re.I)
# Chosen: fewer samples show a study's effects too roughly to take them off unasked.
LARGE_STUDY = 10
MAX_STUDIES = 40
OTHERS = "others"


def are_studies(names: Sequence[str], patients: Sequence[str] | None) -> bool:
    """Whether a column is to be used unasked: most samples are in two or more large studies."""
    # A column headed site may say where in the body. A patient is at one centre.
    if patients and len(set(zip(patients, names, strict=True))) > 1.1 * len(set(patients)):
        return False
    large = [
        size for name, size in Counter(map(loose, names)).items() if name and size >= LARGE_STUDY
    ]
    return 1 < len(large) <= MAX_STUDIES and sum(large) >= 0.8 * len(names)


def with_studies(target: Target, names: Sequence[str]) -> Target:
    """Studies that are too small to have figures of their own count as one."""
    spellings = {loose(name): name for name in sorted(names, reverse=True)}
    sizes = Counter(own := [spellings[loose(name)] for name in names])
    own = [name if name and sizes[name] >= MIN_GROUP_SIZE else OTHERS for name in own]
    if 0 < own.count(OTHERS) < MIN_GROUP_SIZE:
        own = [Counter(own).most_common(1)[0][0] if name == OTHERS else name for name in own]
    levels, studies = np.unique(own, return_inverse=True)
    if not 1 < len(levels) <= MAX_STUDIES:
        detail = "{study} needs 2 to {most} studies of {least} samples or more, and has {count}"
        message = Message(detail, most=MAX_STUDIES, least=MIN_GROUP_SIZE, count=len(levels))
        raise InputError("bad_studies", message)
    target = replace(target, studies=studies, study_names=tuple(levels.tolist()))
    _require_contrast(target, studies)
    return target


def _require_contrast(target: Target, studies: Indices) -> None:
    """Only what differs within a study can be told from the study's own effects."""
    useful = target.varies_by_study
    flat = [name for name, fine in zip(target.study_names, useful, strict=True) if not fine]
    compared = np.isin(studies, np.flatnonzero(useful))
    members = zip(target.classes, target.indicators, strict=True)
    alone = [name for name, own in members if not (own & compared).any()]
    if not compared.any() or alone:
        detail = Message(
            "the labels are confounded with study: {cause}, so a signature would learn the study. "
            "Add a study that has several, or if these are no batches give {study} as none",
            cause=f"no study has {some(alone)} beside another class"
            if alone
            else "none varies in them",
        )
        raise InputError("confounded", detail)
    if flat:
        log.warning("The labels do not vary within %s, which so teaches little.", some(flat))
