"""Freezes the constants that a published method takes from whichever cohort is at hand."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from scorer.parts import Affine, Chain, Floats, InputError, Model

MIN_COHORT = 20  # chosen: a median of fewer is off by over a quarter of a standard deviation
_FIGURES: dict[str, Callable[..., Any]] = {
    "median": np.nanmedian,
    "mean": np.nanmean,
    "sd": partial(np.nanstd, ddof=1),
}


def takes_from_cohort(model: Model) -> bool:
    return isinstance(model, Chain) and any(map(_figure_of, model.operations))


def frozen_on(model: Chain, outputs: Floats) -> Chain:
    """With the figures of these samples x outputs, which have NaN for their gaps."""
    if len(outputs) < MIN_COHORT:
        cause = f"a cohort's constants need {MIN_COHORT} samples, and there are {len(outputs)}"
        raise InputError("too_few_samples", f"{cause}; add some")

    def renewed(operation: Affine, given: Floats) -> Affine:
        figure = _FIGURES[_figure_of(operation)](given, axis=0)
        if operation.cohort == "sd":
            return replace(operation, factors=1 / figure)
        return replace(operation, constants=-figure)

    return _renewed(model, outputs, renewed)


def carried_over(model: Chain, outputs: Floats, before: Floats) -> Chain:
    """By the same samples on two platforms, whatever their mix. `before` is `model.values`."""

    def renewed(operation: Affine, given: Floats) -> Affine:
        old = before[:, operation.members]
        if operation.cohort == "sd":
            ratios = np.nanstd(old, axis=0) / np.nanstd(given, axis=0)
            return replace(operation, factors=operation.factors * ratios)
        shifts = np.nanmean(given - old, axis=0)
        return replace(operation, constants=operation.constants - shifts)

    return _renewed(model, outputs, renewed)


def _figure_of(operation: object) -> str:
    return (isinstance(operation, Affine) and operation.cohort) or ""


def _renewed(model: Chain, outputs: Floats, renew: Callable[[Affine, Floats], Affine]) -> Chain:
    """Each in turn, since a later figure is of values that an earlier one has changed."""
    for at, operation in enumerate(model.operations):
        if isinstance(operation, Affine) and operation.cohort:
            so_far = replace(model, operations=model.operations[:at])
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                new = renew(operation, so_far.values(outputs)[:, operation.members])
            if not (np.isfinite(new.factors).all() and np.isfinite(new.constants).all()):
                cause = (
                    f"a value has no {operation.cohort} in these samples, as when it never varies"
                )
                raise InputError("bad_reference", f"{cause}; check them, or leave that feature out")
            operations = (*model.operations[:at], new, *model.operations[at + 1 :])
            model = replace(model, operations=operations)
    return model
