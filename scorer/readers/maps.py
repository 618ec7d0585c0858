"""Reads a map between two kinds of feature ID, and puts samples under the second kind."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from scorer.core.errors import InputError, Message, some
from scorer.core.identifiers import loose, match_features, stems
from scorer.core.samples import Samples
from scorer.core.scales import Scale
from scorer.readers.files import FilePath
from scorer.readers.sample_sheet import find_column
from scorer.readers.streams import open_bytes
from scorer.readers.tables.delimited import open_table
from scorer.readers.tables.numbers import is_missing
from scorer.readers.usage import blame

_GENE_HEADINGS = ("symbol", "gene_symbol", "gene symbol", "gene", "gene_id", "gene_name")

GivenMap = FilePath | Mapping[str, str]


def read_pairs(
    given: GivenMap, features: Collection[str], column: str | None, genes: Collection[str]
) -> set[tuple[str, str]]:
    """Pairs of (feature, gene). The known `features` and `genes` show which column is which."""
    header, columns = _columns(given)
    if not isinstance(given, str | os.PathLike):
        return _paired(*columns)
    own = _best(columns, range(len(columns)), features)
    others = [at for at, name in enumerate(header) if at != own and name.strip()]
    with blame(given):
        if column is not None:
            others = [find_column(header, column)]
        elif genes and others:
            others = [_best(columns, others, genes)]
        elif len(others) > 1:
            others = [at for at in others if loose(header[at]) in _GENE_HEADINGS]
        if len(others) != 1:
            detail = "choose the genes' column from {names} with {map_column}"
            raise InputError("ambiguous_map", Message(detail, names=some(header, 12)))
    return _paired(columns[own], columns[others[0]])


def _columns(given: GivenMap) -> tuple[Sequence[str], list[Sequence[str]]]:
    if not isinstance(given, str | os.PathLike):
        pairs = list(given.items())
        return ("", ""), [[str(pair[side]) for pair in pairs] for side in (0, 1)]
    with blame(given), open_bytes(Path(given)) as stream:
        table = open_table(stream)
        rows = [table.cells(*line) for line in table.rows]
    # The first row counts too, since maps often have no header.
    return table.header, list(zip(table.header, *rows, strict=True))


def _best(columns: list[Sequence[str]], among: Iterable[int], known: Collection[str]) -> int:
    keys = set(map(loose, known))
    return max(among, key=lambda at: len(keys.intersection(map(loose, columns[at]))))


def _paired(features: Sequence[str], genes: Sequence[str]) -> set[tuple[str, str]]:
    pairs = zip(features, genes, strict=True)
    # Affymetrix annotation writes "---" for no gene.
    return {(one.strip(), gene.strip()) for one, gene in pairs if not is_missing(gene.strip(" -"))}


class FeatureMap:
    """Takes the IDs of some data to those of a signature's input."""

    def __init__(self, given: GivenMap, wanted: Collection[str]) -> None:
        known, (_, columns) = {stem for name in wanted for stem in stems(name)}, _columns(given)
        genes = _best(columns, reversed(range(len(columns))), wanted)
        rows = [at for at, gene in enumerate(columns[genes]) if not known.isdisjoint(stems(gene))]
        if not rows:
            detail = Message("{gene_map} leads to no feature like {ids}", ids=some(list(wanted), 3))
            raise InputError("no_matching_features", detail)
        targets, *others = (
            [column[at] for at in rows] for column in (columns.pop(genes), *columns)
        )
        # Which of the other columns the data uses shows only once that is read.
        self.choices = [sorted(_paired(column, targets)) for column in others]
        self.sources = sorted({feature for pairs in self.choices for feature, _ in pairs} - {""})
        self.last: tuple[Sequence[str], list[str], list[list[int]]] | None = None

    def apply(self, samples: Samples, scale: Scale) -> Samples:
        """Amounts of one gene are summed, and logs averaged. Other features keep their IDs."""
        plan = self.last  # read once, since another thread may replace it
        if plan is None or plan[0] != samples.features:
            self.last = plan = samples.features, *self._groups(samples.features)
        _, features, groups = plan
        if scale.cycles:  # they are wells of one gene, which only the signature's rule may combine
            wells = [name for name, own in zip(features, groups, strict=True) for _ in own]
            return replace(
                samples, features=wells, matrix=samples.values[:, np.concatenate(groups)]
            )
        sizes = np.array(list(map(len, groups)))
        values = samples.values[:, np.concatenate(groups)]
        starts = sizes.cumsum() - sizes
        merged = np.add.reduceat(values, starts, axis=1) / (sizes if scale.additive else 1)
        if scale.counts:  # a negative count must not hide in a sum
            least = np.minimum.reduceat(values, starts, axis=1)
            merged = np.where(least < 0, least, merged)
        return replace(samples, features=features, matrix=merged)

    def _groups(self, found: Sequence[str]) -> tuple[list[str], list[list[int]]]:
        members = max((_members(pairs, found) for pairs in self.choices), key=len)
        mapped = {at for own in members.values() for at in own}
        others = [at for at, name in enumerate(found) if at not in mapped and name not in members]
        return [*members, *(found[at] for at in others)], [
            *members.values(),
            *([at] for at in others),
        ]


def _members(pairs: list[tuple[str, str]], found: Sequence[str]) -> dict[str, list[int]]:
    """For each gene, where the data has its features."""
    sources = list(dict.fromkeys(feature for feature, _ in pairs if feature))
    matches = dict(zip(sources, match_features(sources, found, {}), strict=True))
    members: dict[str, list[int]] = {}
    for feature, gene in pairs:
        if feature and matches[feature].how not in ("absent", "ambiguous"):
            members.setdefault(gene, []).extend(matches[feature].positions)
    return members
