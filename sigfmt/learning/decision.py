"""Turns the author's cut-offs and their names into a decision."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from scorer.parts import Decision, Floats, InputError, Message, UsageError, loose
from sigfmt.stats.cutoffs import Aims
from sigfmt.stats.target import Target


def make_decision(
    classes: Sequence[str],
    cutoffs: Sequence[float] | None,
    calls: Sequence[str] | None,
    *,
    later: bool = False,
) -> Decision:
    """With `later`, missing cut-offs will come from the scores."""
    if len(classes) > 2:
        if cutoffs is not None or calls is not None:
            raise UsageError(
                "bad_cutoffs",
                Message("with several classes the largest score wins; omit {cutoffs} and {calls}"),
            )
        return Decision("largest", (), tuple(classes))
    calls = None if calls is None else list(map(str, calls))
    if not classes and cutoffs is None and (calls is None or later):
        return Decision("none", (), ())
    points = tuple(map(float, np.ravel(([0] if classes else []) if cutoffs is None else cutoffs)))
    if not points or not all(a < b for a, b in pairwise([-math.inf, *points, math.inf])):
        raise UsageError("bad_cutoffs", Message("give {cutoffs} as finite scores in rising order"))
    if calls is None and len(points) <= 2:
        low, high = classes or ("low", "high")
        middle = "unclassified" if classes else "intermediate"
        calls = [low, high] if len(points) == 1 else [low, middle, high]
    if calls is None or len(calls) != len(points) + 1 or not all(calls):
        raise UsageError(
            "bad_calls",
            Message(
                "{n} cut-offs make {zones} zones; name each with {calls}",
                n=len(points),
                zones=len(points) + 1,
            ),
        )
    if classes and (loose(calls[0]) == loose(classes[1]) or loose(calls[-1]) == loose(classes[0])):
        raise UsageError(
            "bad_calls",
            Message(
                "a high score means {high}, but {calls}, which runs from low to high, says the "
                "opposite; reverse it",
                high=classes[1],
            ),
        )
    return Decision("cutoffs", points, tuple(calls))


def decision_for(
    aims: Aims, scores: Floats, target: Target, calls: Sequence[str] | None
) -> Decision:
    """From scores that no model was fitted to. A grey zone that is not needed loses its name."""
    cutoffs = aims.cutoffs(scores, target)
    if calls is not None and len(calls) == 3 and len(cutoffs) < len(aims.given):
        calls = calls[::2]
    return make_decision(target.classes, cutoffs, calls)


def require_several_calls(scores: Floats, decision: Decision, remedy: Message) -> None:
    """A signature that gives everyone one call is right about some, and useless."""
    if decision.calls and len(calls := set(decision.decide(scores))) == 1:
        detail = Message(
            "the signature would call all {count} of its own samples {call}: their scores run "
            "from {low:.3g} to {high:.3g}. {remedy}",
            count=len(scores),
            call=calls.pop(),
            low=scores.min(),
            high=scores.max(),
            remedy=remedy,
        )
        raise InputError("one_call", detail)
