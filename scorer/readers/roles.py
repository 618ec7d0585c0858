"""The words by which instruments and people mark a control."""

import re
from collections.abc import Sequence

from scorer.core.controls import BLANK, POSITIVE, STANDARD
from scorer.core.samples import Samples
from scorer.core.scales import Scale

_CONTROL = "(control|ctrl|ctl)"
# Of a name in lower case, with one space between its words and numbers. "Control", "negative" and
# "positive" alone are left out, since they also describe patients.
_NAMES = {
    BLANK: re.compile(
        r"\b(ntc|nrt|(no|minus) ?rt|rt minus|non? ?template)\b|"
        rf"^(nac|ntp|(extraction )?blank|water|d*h 2 o|neg(ative)? ?{_CONTROL})\b"
    ),
    POSITIVE: re.compile(rf"^pos(itive)? ?{_CONTROL}\b"),
    STANDARD: re.compile(r"^(std|standard)\b"),
}


def role_named(text: str) -> str:
    """The kind of control that a name or a task stands for, or "" if none."""
    text = re.sub(r"(^|[\s_(])-rt\b", " minus rt", text.casefold())
    words = " ".join(re.findall(r"[^\W\d_]+|\d+", text))
    return next((role for role, names in _NAMES.items() if names.search(words)), "")


def roles_of(samples: Samples, scale: Scale | None) -> Sequence[str]:
    """As the file marks them. A table of Ct values has only its names to do that with."""
    if samples.roles or not (scale and scale.cycles):
        return samples.roles
    return list(map(role_named, samples.names))
