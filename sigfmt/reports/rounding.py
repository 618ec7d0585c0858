"""Rounds for a page, so that no number that is shown could stand for two calls."""

from collections.abc import Iterable

import numpy as np

from scorer import Result
from scorer.parts import Pipeline


def beside(value: float, limits: Iterable[float], digits: int = 2) -> str:
    """With so many decimals, or as many as it takes to show which side of each limit it is on."""
    marks = np.array([limit for limit in limits if np.isfinite(limit)])
    for places in range(digits, 17):
        if (np.sign(round(value, places) - marks) == np.sign(value - marks)).all():
            break
    return f"{value:z.{places}f}"


def scores_of(result: Result, pipeline: Pipeline) -> list[str]:
    decision, names = pipeline.decision, pipeline.model.score_names
    texts = [
        beside(score, _marks(pipeline, at, names[at])) for at, score in enumerate(result.scores)
    ]
    if texts and decision.rule in ("largest", "smallest"):
        rivals, sign = decision.scores or range(len(texts)), 1 if decision.rule == "largest" else -1
        places = _places([sign * result.scores[at] for at in rivals], 2)
        for at in rivals:
            texts[at] = f"{result.scores[at]:z.{places}f}"
    return texts


def _marks(pipeline: Pipeline, at: int, name: str) -> list[float]:
    """The cut-offs and limits of one score."""
    decisions = pipeline.decision, *pipeline.decision.further
    marks = [mark for one in decisions if one.scores in ((), (at,)) for mark in one.cutoffs]
    limits = (one for one in pipeline.limits.declared if one.of in ("score", name))
    return marks + [end for one in limits for end in one.range]


def outputs_of(result: Result, pipeline: Pipeline) -> list[tuple[str, str, str, str]]:
    """Where a model names several scores: each one's name, value, unit and call."""
    model, decision = pipeline.model, pipeline.decision
    calls = dict(
        zip(
            (one.scores[0] for one in decision.further), result.further_calls.values(), strict=False
        )
    )
    if decision.rule == "cutoffs" and decision.scores:
        calls[decision.scores[0]] = result.call
    named = zip(model.names, scores_of(result, pipeline), model.units, strict=False)
    return [(*own, calls.get(at) or "") for at, own in enumerate(named) if len(model.names) > 1]


def percentages_of(result: Result, pipeline: Pipeline) -> dict[str, str]:
    """By class or time."""
    values, cutoffs = (
        [100 * one for one in result.probabilities.values()],
        pipeline.decision.cutoffs,
    )
    if not values:
        return {}
    if len(result.scores) > 1:
        texts = [f"{value:z.{_places(values, 0)}f}" for value in values]
        marks = np.zeros((len(values), 0))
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


def _places(values: Iterable[float], digits: int) -> int:
    """As many decimals as it takes to tell the highest from the next."""
    *_, second, first = sorted(values)
    return next((at for at in range(digits, 17) if round(first, at) > round(second, at)), digits)
