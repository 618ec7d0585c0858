"""Reads lists of feature IDs, and maps between two kinds of them."""

import logging
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from scorer.parts import Floats, Indices, InputError, Message, loose, some
from scorer.readers import (
    FilePath,
    blame,
    explain_mismatch,
    match,
    numbered_lines,
    open_bytes,
    read_pairs,
    to_number,
)

log = logging.getLogger(__name__)


def read_map(
    given: FilePath | Mapping[str, str],
    features: Collection[str],
    column: str | None,
    genes: Collection[str],
) -> set[tuple[str, str]]:
    """Pairs of (feature, gene). A feature that is one of the known `genes` needs no entry."""
    known, named = set(map(loose, genes)), read_pairs(given, features, column, genes)
    present = set(map(loose, features))
    known -= {loose(name) for pair in named if loose(pair[0]) in present for name in pair}
    return named | {(feature, feature) for feature in features if loose(feature) in known}


def read_aliases(
    given: FilePath | Mapping[str, str], features: Sequence[str]
) -> list[tuple[str, str]]:
    """Pairs of (feature, alias), less the aliases that could mean another feature too."""
    listed = read_map(given, features, None, ())
    own = {loose(name): name for name in features}
    pairs = {
        (own[loose(name)], alias.strip())
        for name, cell in listed
        if loose(name) in own
        for alias in cell.split("|")
    }
    if not pairs:
        detail = "{aliases} names no feature; its first column needs IDs like {ids}"
        raise InputError("no_matching_features", Message(detail, ids=some(features, 3)))
    claims = Counter(loose(alias) for _, alias in pairs)
    sound = sorted(
        pair
        for pair in pairs
        if pair[1] and claims[loose(pair[1])] == 1 and loose(pair[1]) not in own
    )
    log.info(
        "Keeping %d of %d aliases; the rest could mean another feature too.", len(sound), len(pairs)
    )
    return sound


def read_panel(given: FilePath | Iterable[str], features: Sequence[str]) -> Indices:
    """The positions of the listed features. A file's IDs may stand in any row or column."""
    if isinstance(given, str | os.PathLike):
        with blame(given), open_bytes(Path(given)) as stream:
            lines = [line for _, line in numbered_lines(stream)]
        listed = {
            cell.strip(' "')
            for line in lines
            for cell in (line, *re.split("[\t,;]", line), *line.split("\t"))
        }
    else:
        listed = set(map(str, given))
    names = sorted(listed - {""})
    positions = np.flatnonzero(list(map(len, match(features, names))))
    if len(positions) < 2:
        mismatch = explain_mismatch(features, names)
        raise InputError(
            "no_matching_features",
            Message("{panel} lists too few of the data's features: {cause}", cause=mismatch),
        )
    log.info("Learning from the %d listed features that the data has.", len(positions))
    return positions


def read_factors(given: FilePath | Mapping[str, float] | None, features: Sequence[str]) -> Floats:
    """Each feature's penalty factor: 1, unless a table of features and factors gives another."""
    factors = np.ones(len(features))
    if given is None:
        return factors
    texts = given if isinstance(given, str | os.PathLike) else {k: str(v) for k, v in given.items()}
    pairs = sorted(read_map(texts, features, None, ()))
    found = match([name for name, _ in pairs], features)
    for places, (_, text) in zip(found, pairs, strict=True):
        factors[places[:1]] = to_number(text)
    if not any(found) or np.isnan(factors).any() or len(dict(pairs)) < len(pairs):
        raise InputError(
            "bad_penalty_factors", "give a table of the data's features, each with one number"
        )
    return factors
