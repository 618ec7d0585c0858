"""The limits that an author declares, from their text to the positions that a file stores."""

import logging
import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from scorer.parts import (
    LATEST_CT,
    WELL_SPREAD,
    Input,
    InputError,
    Limit,
    Message,
    Model,
    Pipeline,
    UsageError,
    some,
)
from scorer.readers import first_places

log = logging.getLogger(__name__)

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_LIMIT = re.compile(
    rf"\s*(?:(?P<left>{_NUMBER})\s*<=\s*)?(?P<of>mean|score|value|ct|wells)\s*(?:\((?P<features>.+)\))?"
    rf"\s*(?:(?P<sign>[<>]=)\s*(?P<right>{_NUMBER}))?\s*",
    re.I,
)
_FORMS = '"mean(A,B) >= 60", "ct(A) <= 30", "wells <= 1", "0 <= value <= 1" or "-5 <= score <= 5"'
OF_WELLS = ("ct", "wells")


class Declared(NamedTuple):
    """A `Limit` by the IDs of its features."""

    of: str
    features: tuple[str, ...]
    lowest: float | None
    highest: float | None


def parse_limit(text: str) -> Declared:
    def refusal(cause: str) -> UsageError:
        detail = "the limit {text!r:.60} {cause}; write {limits} as {forms}"
        return UsageError("bad_limit", Message(detail, text=text, cause=cause, forms=_FORMS))

    found = _LIMIT.fullmatch(text)
    if (
        not found
        or not (found["left"] or found["right"])
        or (found["left"] and found["sign"] == ">=")
    ):
        raise refusal("cannot be read")
    ends = found["left"], found["right"]
    low, high = (
        float(end) if end else None for end in (ends[::-1] if found["sign"] == ">=" else ends)
    )
    of, listed = found["of"].lower(), (found["features"] or "").split(",")
    features = tuple(dict.fromkeys(filter(None, map(str.strip, listed))))
    if of == "score" and len(features) == 1:
        of, features = f"score_{features[0]}", ()
    if of == "value" and (low is None or high is None or low == high):
        raise refusal("needs two different ends")
    if (of == "mean") != bool(features) and of not in OF_WELLS:
        raise refusal("lists features only for a mean, which needs them")
    if of in OF_WELLS and (low is not None or not 0 < (high or 0) <= 64):
        raise refusal("needs one upper end, from 0 to 64")
    if not all(math.isfinite(end or 0) for end in (low, high)) or (
        low is not None and high is not None and low > high
    ):
        raise refusal("lets nothing pass")
    return Declared(of, features, low, high)


def declared(texts: Iterable[str], input_: Input, inherited: Pipeline | None) -> list[Declared]:
    """With their features spelt as the input has them. For Ct, the rule for wells is always there.

    A child keeps those of its parent's limits that mean the same on its platform.
    """
    limits = [*_inherited(inherited, input_), *map(parse_limit, texts)]
    if input_.scale.cycles:
        limits[:0] = Declared("ct", (), None, LATEST_CT), Declared("wells", (), None, WELL_SPREAD)
    found = {}
    for limit in limits:
        if limit.of in OF_WELLS and not input_.scale.cycles:
            detail = Message("a limit on {of} needs Ct values; check {scale}", of=limit.of)
            raise UsageError("bad_limit", detail)
        own = tuple(input_.features[at] for at in _places(limit, input_.features))
        found[limit.of, frozenset(own)] = limit._replace(features=own)
    # One for some features overrides one for all.
    return sorted(found.values(), key=lambda limit: bool(limit.features))


def _inherited(parent: Pipeline | None, input_: Input) -> Iterable[Declared]:
    if parent and parent.input.scale.absolute:
        yield Declared("value", (), parent.limits.lowest, parent.limits.highest)
    for limit in parent.limits.declared if parent else ():
        assert parent is not None
        names = () if limit.inputs is None else [parent.input.features[at] for at in limit.inputs]
        fits = parent.input.scale == input_.scale and -1 not in first_places(names, input_.features)
        if fits or limit.of.startswith("score"):
            yield Declared(limit.of, tuple(names), limit.lowest, limit.highest)
        elif limit.of == "mean":
            log.warning("The parent's limit on the mean of %s does not apply here.", some(names))


def _places(limit: Declared, features: Sequence[str]) -> list[int]:
    places = first_places(limit.features, features)
    if absent := [name for name, at in zip(limit.features, places, strict=True) if at < 0]:
        detail = "{limits} names {absent}, which the data lacks or has many gaps in; check the IDs"
        raise InputError("missing_feature", Message(detail, absent=some(absent)))
    return places


def stored(limits: Iterable[Declared], features: Sequence[str]) -> tuple[Limit, ...]:
    """A limit on the wells of features that are not among these has nothing left to do."""
    found, known = [], set(features)
    for limit in (one for one in limits if one.of != "value"):
        own = limit
        if limit.of in OF_WELLS:
            own = limit._replace(features=tuple(filter(known.__contains__, limit.features)))
        if own.features or not limit.features:
            inputs = np.array(_places(own, features)) if own.features else None
            found.append(Limit(own.of, inputs, own.lowest, own.highest))
    return tuple(found)


def require_known_scores(limits: Iterable[Limit], model: Model) -> None:
    for limit in limits:
        if limit.of.startswith("score_") and limit.of not in model.score_names:
            detail = "{limits} names {name}, and the scores are {names}; correct it"
            names = some(model.score_names)
            raise UsageError("bad_limit", Message(detail, name=limit.of, names=names))


def value_range(limits: Iterable[Declared]) -> tuple[float, float] | None:
    """The one that was declared for every input."""
    ranges = [(one.lowest or 0.0, one.highest or 0.0) for one in limits if one.of == "value"]
    return ranges[-1] if ranges else None


def averaged(limits: Iterable[Declared]) -> list[str]:
    """The features that a signature must read for its limits, whether or not they have weight."""
    return list(dict.fromkeys(name for one in limits if one.of == "mean" for name in one.features))
