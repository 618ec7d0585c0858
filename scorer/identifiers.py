"""Matching of IDs: an exact match first, then one that differs only in case or padding."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from scorer.errors import some


def loose(identifier: str) -> str:
    return unicodedata.normalize("NFC", identifier.strip().casefold())


def match(
    wanted: Sequence[str], found: Sequence[str], key: Callable[[str], str] = loose
) -> list[list[int]]:
    """For each wanted ID, its positions among the found ones: none, one, or its duplicates.

    A loose match counts only where it is the one way to read both lists.
    """
    exact: dict[str, list[int]] = {}
    for position, name in enumerate(found):
        exact.setdefault(name, []).append(position)
    positions = [exact.pop(name, []) for name in wanted]

    unmatched: dict[str, list[int]] = {}
    for index, name in enumerate(wanted):
        if not positions[index]:
            unmatched.setdefault(key(name), []).append(index)
    spellings: dict[str, list[str]] = {}
    for name in exact if unmatched else ():
        spellings.setdefault(key(name), []).append(name)
    for shared, indices in unmatched.items():
        if len(indices) == len(spellings.get(shared, ())) == 1:
            positions[indices[0]] = exact[spellings[shared][0]]
    return positions


def explain_mismatch(wanted: Sequence[str], found: Sequence[str]) -> str:
    """Show both kinds of ID, and guess why none match."""
    stems = {loose(name).split(".")[0] for name in wanted}
    if any(loose(name).split(".")[0] in stems for name in found):
        cause = "They differ in a suffix such as a version number; make the suffixes agree"
    else:
        cause = "They seem to be of another namespace or species; translate the IDs"
    return f"expected IDs like {some(wanted, 3)}, but found {some(found, 3)}. {cause}"


def spreadsheet_dates(found: Sequence[str]) -> list[str]:
    """IDs that look like what a spreadsheet makes of SEPT2 or MARCH1."""
    month = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    date = re.compile(rf"\d\d?[-. ]+{month}(-\d+)?|{month}-\d\d|\d+[-/]\d\d?[-/]\d+( .*)?", re.I)
    return [name for name in found if date.fullmatch(name)]
