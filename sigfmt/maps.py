"""Reads a map between two kinds of feature ID."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from scorer.errors import InputError, blame, some
from scorer.identifiers import loose
from scorer.readers import FilePath
from scorer.readers.delimited import open_table
from scorer.readers.numbers import is_missing
from scorer.readers.streams import open_bytes
from sigfmt.labels import find_column

_GENE_HEADINGS = ("symbol", "gene_symbol", "gene symbol", "gene", "gene_id", "gene_name")


def read_map(
    source: FilePath | Mapping[str, str], features: Collection[str], column: str | None
) -> set[tuple[str, str]]:
    """Pairs of (feature, gene). In a file, the features' column is the one that holds the most."""
    if isinstance(source, str | os.PathLike):
        with blame(source):
            pairs = _read_file(Path(source), set(map(loose, features)), column)
    else:
        pairs = [(str(feature), str(gene)) for feature, gene in source.items()]
    # Affymetrix annotation writes "---" for no gene.
    return {
        (f.strip(), gene.strip()) for f, gene in pairs if not is_missing(gene.strip().strip("-"))
    }


def _read_file(path: Path, known: set[str], column: str | None) -> list[tuple[str, str]]:
    with open_bytes(path) as stream:
        table = open_table(stream)
        rows = [table.cells(*line) for line in table.rows]
    # The first row counts too, since maps often have no header.
    columns = list(zip(table.header, *rows, strict=True))
    hits = [len(known.intersection(map(loose, cells))) for cells in columns]
    own = hits.index(max(hits))
    others = [at for at, name in enumerate(table.header) if at != own and name.strip()]
    if column is not None:
        others = [find_column(table.header, column)]
    elif len(others) > 1:
        others = [at for at in others if loose(table.header[at]) in _GENE_HEADINGS]
    if len(others) != 1:
        raise InputError(
            "ambiguous_map",
            f"choose the genes' column from {some(table.header, 12)} with --map-column",
        )
    return list(zip(columns[own], columns[others[0]], strict=True))
