"""Turns clinical covariates into columns for the solver, and its weights back into covariates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scorer.parts import MISSING_CODES, Covariate, Floats, InputError, Message
from sigfmt.data.targets import classes_of, is_finite_number

# In standard deviations. Further out, a value is likelier to be in another unit.
REACH = 6
# Amounts, such as concentrations, end at a third of the least and thrice the most in training.
# Units differ by more.
FOLD = 3
UNIT_GAP = 30  # times, between one training value and the next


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
        _require_no_strays(numbers)
        # Rounded, to give no patient away. Years differ only from their fourth digit on.
        mean, spread = float(numbers.mean()), float(f"{numbers.std():.3g}")
        digits = 3 + math.floor(math.log10(max(abs(mean) / spread / 10, 1)))
        centre = float(f"{mean:.{digits}g}")
        # In standard units, the solver's tolerance means the same whatever the unit.
        covariate = Covariate(name, (), centre, None, ((1 / spread,),), *limits_of(numbers))
        return covariate, (numbers[:, None] - centre) / spread
    levels = classes_of(texts)
    coding = np.eye(len(levels.classes))[:, 1:] - levels.indicators[1:].mean(axis=1)
    covariate = Covariate(name, levels.classes, 0.0, None, tuple(map(tuple, coding.tolist())))
    return covariate, coding[levels.values.astype(np.intp)]


def limits_of(numbers: Floats) -> tuple[float, float]:
    """What a covariate may be. The limits are rounded outwards, to give no patient away."""
    mean, spread, least, most = numbers.mean(), numbers.std(), numbers.min(), numbers.max()
    lowest, highest = (
        min(mean - REACH * spread, least - spread),
        max(mean + REACH * spread, most + spread),
    )
    if least > 0:
        # They have a long upper tail.
        logs = np.log(numbers)
        highest = max(highest, min(np.exp(logs.mean() + 4 * logs.std()), FOLD * most))
    step = 10.0 ** math.floor(math.log10(spread or 1))
    lowest, highest = math.floor(lowest / step) * step, math.ceil(highest / step) * step
    if least >= 0:
        least *= least > FOLD or (numbers % 1).any()  # a small count may be 0 too
        step = 10.0 ** math.floor(math.log10(least / FOLD or 1))
        lowest = max(lowest, math.floor(least / FOLD / step) * step)
    return float(f"{lowest:.15g}"), float(f"{highest:.15g}")


def _require_no_strays(numbers: Floats) -> None:
    """A code or another unit among the values would bend the effect, and widen the limits."""
    coded = np.isin(numbers, [*MISSING_CODES, -9, 99, 999, 9999])
    if len(set(numbers[~coded].tolist())) > 1:
        lowest, highest = limits_of(numbers[~coded])
        for code in numbers[coded & ((numbers < lowest) | (numbers > highest))]:
            raise InputError("bad_covariate", f"{code:g} looks like a code; write NA for missing")
    ordered = np.unique(numbers[numbers > 0])
    for at in np.flatnonzero(ordered[1:] > UNIT_GAP * ordered[:-1]) if numbers.min() > 0 else ():
        detail = f"no value lies between {ordered[at]:g} and {ordered[at + 1]:g}; use one unit"
        raise InputError("bad_covariate", detail)
