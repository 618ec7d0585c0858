"""Fits the steps. A protocol lists the fitters that take raw values to normalised log2 ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from scorer.arrays import Floats
from scorer.errors import UsageError
from scorer.scales import LOG2_PER_UNIT
from scorer.steps import Step, apply_steps
from scorer.steps.rebase import Rebase
from sigfmt.fitters.log import fit_log
from sigfmt.fitters.quantile import fit_quantile
from sigfmt.fitters.total import fit_total

Fitter = Callable[[Floats], Step]

PROTOCOLS = ("none", "total", "quantile")


@dataclass(frozen=True)
class Preprocessing:
    steps: tuple[Step, ...]
    values: Floats  # samples x outputs


def protocol(normalize: str | None, scale: str, pseudocount: float | None) -> list[Fitter]:
    normalize = normalize or ("total" if scale == "counts" else "none")
    if normalize not in PROTOCOLS:
        raise UsageError("unknown_protocol", f"{normalize!r} is none of {', '.join(PROTOCOLS)}")
    chosen: dict[str, list[Fitter]] = {"none": [], "total": [fit_total], "quantile": [fit_quantile]}
    if scale not in LOG2_PER_UNIT:
        return [*chosen[normalize], partial(fit_log, scale=scale, pseudocount=pseudocount)]
    if normalize == "total" or pseudocount is not None:
        raise UsageError(
            "already_logged",
            f"totals and pseudocounts are for counts and linear values, not {scale}; omit them",
        )
    rebase: list[Fitter] = [] if scale == "log2" else [lambda _: Rebase(LOG2_PER_UNIT[scale])]
    return [*rebase, *chosen[normalize]]


def fit_steps(fitters: list[Fitter], values: Floats) -> Preprocessing:
    """Fit each step on what the scorer's own code makes of the steps before it."""
    steps = []
    for fit in fitters:
        steps.append(fit(values))
        values = apply_steps(steps[-1:], values)
    return Preprocessing(tuple(steps), values)
