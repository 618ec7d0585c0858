"""Holds values that are too many for one array, and gives them a few samples at a time.

A table with features in rows gives no sample before its last line, and a damaged line anywhere
voids the file. So a table is read whole before its first sample is scored.
"""

import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from scorer.core.arrays import Floats
from scorer.core.errors import InputError

MAX_VALUES = 10**9
VALUES_IN_MEMORY = 2**22


@dataclass(frozen=True)
class Densified:
    """A matrix that is sparse or on disk, and may be huge, as arrays of a few samples each."""

    matrix: Any

    def __getitem__(self, samples: slice) -> NDArray[Any]:
        part = self.matrix[samples]
        return np.asarray(part.toarray() if hasattr(part, "toarray") else part)


class Spool:
    """Takes a table's rows in order, and gives any run of its samples as samples x features."""

    def __init__(self, *, features_in_rows: bool) -> None:
        self.features_in_rows = features_in_rows
        self.pending: list[Floats] = []
        self.size = self.written = 0  # in values
        # On disk, one after the other: for each tile, its numbers of samples and of features.
        self.tiles: list[tuple[int, int]] = []

    @cached_property
    def file(self) -> IO[bytes]:
        import tempfile  # few runs need it, and it takes milliseconds to import

        # It has no name, so no patient's data can be left behind.
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def add(self, rows: Floats) -> None:
        self.pending.append(rows)
        self.size += rows.size
        if self.size > MAX_VALUES:
            raise InputError("too_large", f"there are over {MAX_VALUES} values; split the file")
        if self.size - self.written > VALUES_IN_MEMORY:
            tile = self._joined()
            try:
                tile.tofile(self.file)
            except OSError:
                raise InputError(
                    "no_space",
                    f"a table this large needs a temporary file of over {8 * self.size >> 20} MB; "
                    "free some space, or set TMPDIR",
                ) from None
            self.tiles.append((len(tile), tile.shape[1]))
            self.written = self.size

    def _joined(self) -> Floats:
        parts, self.pending = self.pending, []
        if not self.features_in_rows:
            return np.concatenate(parts)
        tile = np.empty((parts[0].shape[1], sum(map(len, parts))))
        return np.concatenate([part.T for part in parts], axis=1, out=tile)

    @cached_property
    def _last_tile(self) -> Floats | None:
        return self._joined() if self.pending else None

    def __getitem__(self, samples: slice) -> Floats:
        parts, offset, start, stop = [], 0, samples.start, samples.stop
        for count, width in self.tiles:
            if rows := range(count)[start:stop]:
                parts.append(np.empty((len(rows), width)))
                self.file.seek(8 * (offset + rows[0] * width))
                self.file.readinto(parts[-1])  # type: ignore[attr-defined]
            offset += count * width
            if not self.features_in_rows:
                start, stop = max(start - count, 0), max(stop - count, 0)
        if self._last_tile is not None:
            parts.append(self._last_tile[start:stop])
        return parts[0] if len(parts) == 1 else np.concatenate(parts, int(self.features_in_rows))
