"""Rounds for a page, so that no number that is shown could stand for two calls."""

from collections.abc import Iterable

import numpy as np

from scorer import Result
from scorer.core import Pipeline


def beside(value: float, limits: Iterable[float], digits: int = 2) -> str:
    """With so many decimals, or as many as it takes to show which side of each limit it is on."""
    marks = np.array([limit for limit in limits if np.isfinite(limit)])
    for places in range(digits, 17):
        if (np.sign(round(value, places) - marks) == np.sign(value - marks)).all():
            break
    return f"{value:z.{places}f}"


def scores_of(result: Result, pipeline: Pipeline) -> list[str]:
    if len(result.scores) > 1:
        return _ranked(result.scores, 2)
    limits = [end for one in pipeline.limits.declared if one.of == "score" for end in one.range]
    return [beside(score, [*pipeline.decision.cutoffs, *limits]) for score in result.scores]


def percentages_of(result: Result, pipeline: Pipeline) -> dict[str, str]:
    """By class or time."""
    values, cutoffs = (
        [100 * one for one in result.probabilities.values()],
        pipeline.decision.cutoffs,
    )
    if not values:
        return {}
    if len(result.scores) > 1:
        texts, marks = _ranked(values, 0), np.zeros((len(values), 0))
    else:
        marks = 100 * pipeline.model.probabilities(np.array(cutoffs).reshape(-1, 1)).T
        texts = [beside(value, own, 0) for value, own in zip(values, marks, strict=True)]
    shown = {}
    for name, value, text, own in zip(result.probabilities, values, texts, marks, strict=True):
        # No model is ever sure, so 0% and 100% are not shown unless a cut-off lies out there.
        if value > 99 and not (own > 99).any():
            shown[name] = "over 99%"
        elif value < 1 and not (own < 1).any():
            shown[name] = "under 1%"
        else:
            shown[name] = f"{text}%"
    return shown


def _ranked(values: Iterable[float], digits: int) -> list[str]:
    """With as many decimals as it takes to tell the highest from the next."""
    *_, second, first = sorted(values := list(values))
    places = next((at for at in range(digits, 17) if round(first, at) > round(second, at)), digits)
    return [f"{value:z.{places}f}" for value in values]
