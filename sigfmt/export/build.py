"""The one way from a model and the data that it belongs to, to a signature."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np

from scorer import Signature
from scorer.parts import (
    Decision,
    Floats,
    Indices,
    InputError,
    Json,
    Mask,
    Model,
    Uncertainty,
)
from sigfmt.export.audit import require_private, tried_on_its_own
from sigfmt.export.fingerprint import Ancestor, fit_fingerprint
from sigfmt.export.manifest import About, Description, assemble
from sigfmt.export.selftest import make_self_test
from sigfmt.export.zeros import with_zeros
from sigfmt.preprocessing.freezing import freeze
from sigfmt.preprocessing.protocols import Normalised
from sigfmt.stats.replicates import replicate_sets
from sigfmt.stats.target import MIN_GROUP_SIZE


class PlatformOptions(TypedDict, total=False):
    """
    max_missing : float
        How many missing values scoring may fill: a number, or below 1 a fraction.
    id_namespace, annotation : str
        What kind of ID the features have, and from which release, such as "GENCODE 44".
    value_unit : str
        What the values are, such as "TPM".
    """

    max_missing: float | None
    id_namespace: str | None
    annotation: str | None
    value_unit: str | None


class ErrorOptions(TypedDict, total=False):
    """
    confidence : float, default 0.8
        Where the error of a score is measured, a call that is less sure is withheld.
    """

    confidence: float | None


class AuthorOptions(PlatformOptions, total=False):
    """
    cutoffs : floats
        The scores that part the zones. Two classes are cut at 0 by default.
    calls : str, one a zone
        The zones' names, from low to high.
    platform : str
        Where the data was measured.
    about : About
        The name, intended use, authors, citation, licence and origin.
    """

    cutoffs: Sequence[float] | None
    calls: Sequence[str] | None
    platform: str | None
    about: About | None


def build_signature(
    normalised: Normalised,
    model: Model,
    decision: Decision,
    description: Description | Callable[[Floats], Description],
    *,
    is_child: bool = False,
    max_missing: float | None,
    preferred: Indices | None = None,
    ancestor: Ancestor | None = None,
    profiled: Mask | None = None,
    uncertainty: Uncertainty | None = None,
    examples: Sequence[Json] = (),
) -> Signature:
    """The fingerprint is of the `profiled` samples, looks first at the `preferred` features, and
    may borrow from an `ancestor`. A `description` may depend on which samples the checks withhold.
    """
    fingerprint = None
    if not normalised.dataset.made_up:
        values = _one_a_patient(normalised.values, profiled)
        fingerprint = fit_fingerprint(
            values,
            model,
            decision,
            preferred,
            ancestor,
            absolute=normalised.dataset.input.scale.absolute,
        )
        fingerprint = with_zeros(fingerprint, normalised, model)
        if not is_child:  # a child's weights owe nothing to its own samples
            require_private(values, model, fingerprint)
    frozen = freeze(normalised, model, decision, fingerprint, max_missing or 0)
    pipeline, withheld = tried_on_its_own(frozen) if fingerprint else (frozen.pipeline, np.zeros(0))
    described = description if isinstance(description, Description) else description(withheld)
    pipeline = replace(pipeline, uncertainty=uncertainty)
    return assemble(pipeline, replace(make_self_test(frozen), examples=tuple(examples)), described)


def _one_a_patient(values: Floats, profiled: Mask | None) -> Floats:
    """A replicate would narrow the limits, and hide how few patients stand behind a mean."""
    values = values if profiled is None else values[profiled]
    firsts = np.unique(replicate_sets(values))
    if len(firsts) < MIN_GROUP_SIZE:
        raise InputError(
            "too_few_samples",
            f"the {len(values)} samples repeat {len(firsts)} patients, and a signature needs "
            f"{MIN_GROUP_SIZE}; add other patients",
        )
    return values if len(firsts) == len(values) else values[firsts]
