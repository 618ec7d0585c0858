"""A pipeline sends the same feature IDs with every sample, so work on them is done once."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Outcome = TypeVar("Outcome")


def remember_last(work: Callable[[Key], Outcome]) -> Callable[[Key], Outcome]:
    """A cache of one, for keys too long to hash on every call. A key must not change later."""
    last: tuple[Key, Outcome] | None = None

    def remembered(key: Key) -> Outcome:
        nonlocal last
        # Read once and written once, so that threads never pair a key with another's outcome.
        known = last
        if known is None or not (known[0] is key or known[0] == key):
            last = known = (key, work(key))
        return known[1]

    return remembered
