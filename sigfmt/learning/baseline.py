"""The baseline survival of a Cox model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scorer.parts import Floats, LinearModel, Message, UsageError
from sigfmt.stats.target import Target


def baseline_hazard(scores: Floats, target: Target) -> tuple[Floats, Floats]:
    """The distinct times, and Breslow's cumulative hazard at each for a score of 0."""
    times, moment = np.unique(target.values[:, 0], return_inverse=True)
    weights = 1.0 if target.weights is None else target.weights
    events = np.bincount(moment, weights * target.values[:, 1])
    at_risk = np.bincount(moment, weights * np.exp(scores))[::-1].cumsum()[::-1]
    return times, np.cumsum(events / np.maximum(at_risk, 1e-300))


def with_baseline(
    model: LinearModel, hazard: tuple[Floats, Floats], times: Sequence[float] | None
) -> LinearModel:
    """By default at the quartiles of the event times, to two digits."""
    known, cumulative = hazard
    if times is None:
        quartiles = np.quantile(known[np.diff(cumulative, prepend=0) > 0], [0.25, 0.5, 0.75])
        times = [
            time for time in (float(f"{one:.2g}") for one in quartiles) if 0 < time <= known[-1]
        ]
    elif not all(0 < time <= known[-1] for time in times):
        raise UsageError(
            "bad_times",
            Message("{times} must lie above 0 and within the follow-up, {last:g}", last=known[-1]),
        )
    times = sorted(set(map(float, times)))
    survival = np.exp(-np.append(0, cumulative)[known.searchsorted(times, "right")])
    return replace(model, times=tuple(times), baseline=tuple(survival.tolist()))
