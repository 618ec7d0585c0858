"""The words by which instruments and people mark a control."""

import re
from collections.abc import Sequence

from scorer.core.controls import BLANK, POSITIVE, STANDARD
from scorer.core.samples import Samples
from scorer.core.scales import Scale

_CONTROL = "(control|ctrl|ctl|con)"
# "Control", "negative" and "positive" alone are left out, since they also describe patients.
_WORDS = {
    BLANK: rf"ntc|nrt|nac|ntp|(no|minus)rt{_CONTROL}?|rtminus"
    rf"|non?template{_CONTROL}?|(extraction)?blank|water|d*h2o|neg(ative)?{_CONTROL}",
    POSITIVE: rf"pos(itive)?{_CONTROL}",
    STANDARD: "std|standard",
}
# As in NTC, NTC 2, Std-01 and NTC_GAPDH.
_NUMBERED = {role: re.compile(rf"({words})\d*") for role, words in _WORDS.items()}
_PARTS = re.compile(r"[\W_]+")


def role_named(text: str) -> str:
    """The kind of control that a name or a task stands for, or "" if none."""
    parts = _PARTS.split(text.strip().casefold())
    if "ntc" in parts or text.strip().upper() == "-RT":
        return BLANK
    if parts[0] == "std":
        return STANDARD
    key = "".join(parts)
    return next((role for role, words in _NUMBERED.items() if words.fullmatch(key)), "")


def roles_of(samples: Samples, scale: Scale | None) -> Sequence[str]:
    """As the file marks them. A table of Ct values has only its names to do that with."""
    if samples.roles or not (scale and scale.cycles):
        return samples.roles
    return list(map(role_named, samples.names))
