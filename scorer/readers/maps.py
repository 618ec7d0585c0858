"""Reads a map between two kinds of feature ID, and puts samples under the second kind."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from scorer.core.errors import InputError, Message, blame, some
from scorer.core.identifiers import loose, match_features, stems
from scorer.core.samples import Samples
from scorer.core.scales import Scale
from scorer.readers.files import FilePath
from scorer.readers.sample_sheet import find_column
from scorer.readers.streams import open_bytes
from scorer.readers.tables.delimited import open_table
from scorer.readers.tables.numbers import is_missing

_GENE_HEADINGS = ("symbol", "gene_symbol", "gene symbol", "gene", "gene_id", "gene_name")

GivenMap = FilePath | Mapping[str, str]


def read_pairs(
    given: GivenMap, features: Collection[str], column: str | None, genes: Collection[str]
) -> set[tuple[str, str]]:
    """Pairs of (feature, gene). The known `features` and `genes` show which column is which."""
    if isinstance(given, str | os.PathLike):
        with blame(given):
            pairs = _read_file(
                Path(given), set(map(loose, features)), column, set(map(loose, genes))
            )
    else:
        pairs = [(str(feature), str(gene)) for feature, gene in given.items()]
    # Affymetrix annotation writes "---" for no gene.
    return {(one.strip(), gene.strip()) for one, gene in pairs if not is_missing(gene.strip(" -"))}


def _read_file(
    path: Path, features: set[str], column: str | None, genes: set[str]
) -> list[tuple[str, str]]:
    with open_bytes(path) as stream:
        table = open_table(stream)
        rows = [table.cells(*line) for line in table.rows]
    # The first row counts too, since maps often have no header.
    columns = list(zip(table.header, *rows, strict=True))

    def hits(known: set[str], at: int) -> int:
        return len(known.intersection(map(loose, columns[at]))) if known else 0

    # Where only the genes are known, the features stand in the first of the other columns.
    own = max(range(len(columns)), key=lambda at: hits(features, at))
    if not features and hits(genes, 0) > max(
        (hits(genes, at) for at in range(1, len(columns))), default=np.inf
    ):
        own = 1
    others = [at for at, name in enumerate(table.header) if at != own and name.strip()]
    if column is not None:
        others = [find_column(table.header, column)]
    elif genes and others:
        others = [max(others, key=lambda at: hits(genes, at))]
    elif len(others) > 1:
        others = [at for at in others if loose(table.header[at]) in _GENE_HEADINGS]
    if len(others) != 1:
        detail = "choose the genes' column from {names} with {map_column}"
        raise InputError("ambiguous_map", Message(detail, names=some(table.header, 12)))
    return list(zip(columns[own], columns[others[0]], strict=True))


class FeatureMap:
    """Takes the IDs of some data to those of a signature's input."""

    def __init__(self, given: GivenMap, wanted: Collection[str]) -> None:
        known = {stem for name in wanted for stem in stems(name)}
        pairs = sorted(read_pairs(given, (), None, wanted))
        self.pairs = [(one, gene) for one, gene in pairs if not known.isdisjoint(stems(gene))]
        self.last: tuple[Sequence[str], list[str], list[list[int]]] | None = None
        if not self.pairs:
            detail = Message("{gene_map} leads to no feature like {ids}", ids=some(list(wanted), 3))
            raise InputError("no_matching_features", detail)

    @property
    def sources(self) -> list[str]:
        return [feature for feature, _ in self.pairs]

    def apply(self, samples: Samples, scale: Scale) -> Samples:
        """Amounts of one gene are summed, and logs averaged. Other features keep their IDs."""
        plan = self.last  # read once, since another thread may replace it
        if plan is None or plan[0] != samples.features:
            self.last = plan = samples.features, *self._groups(samples.features)
        _, features, groups = plan
        sizes = np.array(list(map(len, groups)))
        values = samples.values[:, np.concatenate(groups)]
        starts = sizes.cumsum() - sizes
        merged = np.add.reduceat(values, starts, axis=1) / (sizes if scale.logged else 1)
        if scale.counts:  # a negative count must not hide in a sum
            least = np.minimum.reduceat(values, starts, axis=1)
            merged = np.where(least < 0, least, merged)
        return replace(samples, features=features, matrix=merged)

    def _groups(self, found: Sequence[str]) -> tuple[list[str], list[list[int]]]:
        sources = list(dict.fromkeys(self.sources))
        matches = dict(zip(sources, match_features(sources, found, {}), strict=True))
        members: dict[str, list[int]] = {}
        for feature, gene in self.pairs:
            if matches[feature].how not in ("absent", "ambiguous"):
                members.setdefault(gene, []).extend(matches[feature].positions)
        mapped = {at for own in members.values() for at in own}
        others = [at for at, name in enumerate(found) if at not in mapped and name not in members]
        return [*members, *(found[at] for at in others)], [
            *members.values(),
            *([at] for at in others),
        ]
