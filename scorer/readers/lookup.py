"""Finds names in a list, by the rules that scoring has for features."""

import re
from collections.abc import Collection, Iterable, Sequence

from scorer.core.arrays import Indices
from scorer.core.errors import InputError, some
from scorer.core.identifiers import (
    BY_CASE,
    loose,
    mangled,
    match_by,
    match_features,
    parts,
    stems,
    unversioned,
)
from scorer.core.inputs import FeatureMatch, Input
from scorer.core.samples import Samples
from scorer.core.scales import Scale
from scorer.readers.names import run_names

_is_plain = re.compile(r"\w+", re.A).fullmatch
_is_versioned = re.compile(r"ENS[A-Z]*\d+\.\d+").fullmatch
_LOOKS_MANGLED = re.compile(r"\.|^x[\d_]")


def first_places(wanted: Sequence[str], found: Sequence[str]) -> list[int]:
    """Where each wanted feature is among the found ones, or -1 if it is absent or ambiguous."""
    matches = match_features(wanted, found, {})
    return [-1 if how in ("absent", "ambiguous") else places[0] for how, places in matches]


def match(wanted: Sequence[str], found: Sequence[str]) -> list[list[int]]:
    """For each wanted name, its positions among the found ones: none, one, or its duplicates."""
    matches = match_by(wanted, found, [BY_CASE])
    return [[] if how == "ambiguous" else positions for how, positions in matches]


class KnownIds:
    """Tells at little cost whether a name could match one of some IDs, in any way."""

    def __init__(self, ids: Collection[str], *, of_samples: bool = False) -> None:
        self.of_samples = of_samples
        self.keys = {key for name in ids for key in (*stems(name), *parts(name), *mangled(name))}
        # Only an ID with a dot or a leading X can be what R made of another.
        self.mangled = any(map(_LOOKS_MANGLED.search, set(map(unversioned, ids))))

    def __bool__(self) -> bool:
        return bool(self.keys)

    def __contains__(self, name: str) -> bool:
        if _is_plain(name) and not self.mangled and not self.of_samples:  # as most are
            return name.lower() in self.keys
        keys = stems(name)
        if not _is_versioned(name):
            keys += [*parts(name), *mangled(name) * self.mangled]
        keys += map(loose, run_names(name) if self.of_samples else ())
        return not self.keys.isdisjoint(keys)

    def count(self, names: Iterable[str]) -> int:
        return sum(name in self for name in set(names))


def explain_mismatch(wanted: Sequence[str], found: Sequence[str]) -> str:
    """Show both kinds of ID, and guess why none match."""
    roots = {loose(name).split(".")[0] for name in wanted}
    if any(loose(name).split(".")[0] in roots for name in found):
        cause = "They differ in a suffix such as a version number; make the suffixes agree"
    else:
        cause = "They seem to be of another namespace or species; translate the IDs"
    return f"expected IDs like {some(wanted, 3)}, but found {some(found, 3)}. {cause}"


def matched(
    input_: Input, samples: Samples, required: Indices, scale: Scale | None
) -> FeatureMatch:
    """As the input's own `match`, with the likely cause if no ID matches."""
    try:
        return input_.match(samples, required, scale)
    except InputError as error:
        if error.code != "no_matching_features":
            raise
    cause = explain_mismatch(input_.features, samples.features)
    if not set(samples.names).isdisjoint(input_.features):
        cause = "the feature IDs name the rows; transpose, to give a row a sample"
    raise InputError("no_matching_features", f"no feature ID matches: {cause}")
