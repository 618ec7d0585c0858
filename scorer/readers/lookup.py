"""Finds names in a list, by the rules that scoring has for features."""

from collections.abc import Sequence

from scorer.core.identifiers import BY_CASE, match_by, match_features


def first_places(wanted: Sequence[str], found: Sequence[str]) -> list[int]:
    """Where each wanted feature is among the found ones, or -1 if it is absent or ambiguous."""
    matches = match_features(wanted, found, {})
    return [-1 if how in ("absent", "ambiguous") else places[0] for how, places in matches]


def match(wanted: Sequence[str], found: Sequence[str]) -> list[list[int]]:
    """For each wanted name, its positions among the found ones: none, one, or its duplicates."""
    matches = match_by(wanted, found, [BY_CASE])
    return [[] if how == "ambiguous" else positions for how, positions in matches]
