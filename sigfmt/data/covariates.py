"""Turns clinical covariates into columns for the solver, and its weights back into covariates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scorer.core import Covariate, Floats, InputError, Message
from sigfmt.data.targets import classes_of, is_finite_number

# In standard deviations. Further out, a value is likelier to be in another unit.
REACH = 6


@dataclass(frozen=True)
class CovariateDesign:
    covariates: tuple[Covariate, ...]  # each `effects` holds its levels' rows of the design
    values: Floats  # samples x columns, each with a mean of about zero

    def fitted(self, weights: Floats) -> tuple[Covariate, ...]:
        """From scores x columns weights."""
        fitted, start = [], 0
        for covariate in self.covariates:
            coding = np.array(covariate.effects)
            effects = coding @ weights[:, start : start + coding.shape[1]].T
            fitted.append(replace(covariate, effects=tuple(map(tuple, effects.tolist()))))
            start += coding.shape[1]
        return tuple(fitted)


def encode(columns: Mapping[str, Sequence[str]], samples: int) -> CovariateDesign:
    covariates, parts = [], [np.zeros((samples, 0))]
    for name, texts in columns.items():
        try:
            covariate, values = _encoded(name, texts)
        except InputError as error:
            detail = Message("covariate {name}: {cause}", name=name, cause=error.detail)
            raise InputError(error.code, detail) from None
        covariates.append(covariate)
        parts.append(values)
    return CovariateDesign(tuple(covariates), np.hstack(parts))


def _encoded(name: str, texts: Sequence[str]) -> tuple[Covariate, Floats]:
    if all(map(is_finite_number, texts)) and len(set(map(float, texts))) > 2:
        numbers = np.array(texts, float)
        # Rounded, to give no patient away. Years differ only from their fourth digit on.
        mean, spread = float(numbers.mean()), float(f"{numbers.std():.3g}")
        digits = 3 + math.floor(math.log10(max(abs(mean) / spread / 10, 1)))
        centre = float(f"{mean:.{digits}g}")
        # In standard units, the solver's tolerance means the same whatever the unit.
        return Covariate(name, (), centre, REACH * spread, ((1 / spread,),)), (
            numbers[:, None] - centre
        ) / spread
    levels = classes_of(texts)
    coding = np.eye(len(levels.classes))[:, 1:] - levels.indicators[1:].mean(axis=1)
    covariate = Covariate(name, levels.classes, 0.0, None, tuple(map(tuple, coding.tolist())))
    return covariate, coding[levels.values.astype(np.intp)]
