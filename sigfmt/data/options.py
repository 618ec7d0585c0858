"""The forms that data and signatures may be given in, and the options that say how to read data."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from scorer.core.identifiers import loose
from scorer.core.samples import Samples
from scorer.readers import FilePath, as_paths, read_ids
from scorer.readers.memory import as_samples
from scorer.runtime.parallel import in_parallel
from scorer.signature import Signature, load


class DataOptions(TypedDict, total=False):
    """How to read and normalise a cohort. Apart from the first two, these are command options."""

    features: Iterable[object] | None  # the IDs of a matrix's columns
    samples: Iterable[object] | None  # and of its rows
    scale: str | None
    normalize: str | None
    layout: FilePath | Sequence[FilePath] | None
    pseudocount: float | None
    duplicates: str | None
    column: str | None
    aliases: FilePath | Mapping[str, str] | None
    housekeeping: Sequence[str] | None
    gene_map: FilePath | Mapping[str, str] | None
    map_column: str | None
    map_rule: str | None


def as_signature(given: Signature | FilePath) -> Signature:
    return given if isinstance(given, Signature) else load(given)


def is_files(data: Any) -> bool:
    first = data[0] if isinstance(data, list | tuple) and data else data
    return isinstance(first, str | os.PathLike)


def files_or_samples(data: Any, options: DataOptions) -> Samples | list[Path]:
    if unknown := options.keys() - DataOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    if isinstance(data, Samples):
        return data
    if is_files(data):
        return as_paths(data)
    samples = as_samples(data, options.get("features"), options.get("samples"))
    return samples.part(0, len(samples.names))


def sample_ids(
    data: Samples | list[Path], features: Collection[str], options: DataOptions
) -> list[str]:
    """The IDs of all samples. Known `features` show which way round a table is."""
    if isinstance(data, Samples):
        return list(data.names)
    known = set(map(loose, features))
    ids: list[str] = []
    for part in in_parallel(
        partial(read_ids, column=options.get("column"), scale=options.get("scale")),
        data,
        "Reading files",
    ):
        hits = [len(known.intersection(map(loose, side))) for side in (part.names, part.features)]
        ids += part.features if hits[0] > hits[1] and part.scale is None else part.names
    return list(dict.fromkeys(ids))
