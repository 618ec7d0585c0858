"""Readers turn bytes into `Samples`, and know nothing of signatures."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from scorer.errors import UsageError, blame
from scorer.readers.streams import open_bytes
from scorer.readers.table import read_table
from scorer.samples import Samples

FilePath = str | os.PathLike[str]


def as_paths(paths: FilePath | Iterable[FilePath]) -> list[Path]:
    listed = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not listed:
        raise UsageError("no_input", "no data was given; name at least one file")
    return listed


def read_samples(
    path: Path, *, features: Collection[str] = (), samples: Collection[str] = ()
) -> Samples:
    """Read a file, telling its format by its content.

    The IDs of either the `features` or the `samples` show which way round a table is. Given
    `features`, a reader may leave out all others.
    """
    with blame(path), open_bytes(path) as stream:
        return read_table(stream, features, samples)
