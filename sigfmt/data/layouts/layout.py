"""Which cells of a chip make up each probe set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scorer.core import Chip, Indices, InputError, some


@dataclass(frozen=True)
class Layout:
    """A layout as its file gives it: one entry a perfect-match probe, in any order."""

    names: Sequence[str]  # of the probe sets
    sets: Indices  # each probe's position in `names`
    matches: Indices  # x above y
    mismatches: Indices | None = None  # x above y, if every probe has a partner
    size: tuple[int, int] | None = None  # columns and rows, where the file states them
    chip_types: Sequence[str] = ()

    def on(self, chip: Chip) -> "ProbeSets":
        """Place the probes on a chip, in an order that does not depend on the file's."""
        probes = [self.matches] if self.mismatches is None else [self.matches, self.mismatches]
        x, y = np.hstack(probes)
        fits = min(x.min(), y.min()) >= 0 and x.max() < chip.columns and y.max() < chip.rows
        typed = not self.chip_types or chip.type in self.chip_types
        if not (fits and typed and self.size in (None, (chip.columns, chip.rows))):
            columns, rows = self.size or (x.max() + 1, y.max() + 1)
            raise InputError(
                "wrong_layout",
                f"the layout is for {some(self.chip_types) or 'a chip'} of {columns} x {rows} "
                f"cells, but the arrays are {chip}; give that chip's layout",
            )
        used = sorted(set(self.sets.tolist()), key=self.names.__getitem__)
        names = tuple(self.names[at] for at in used)
        if len(set(names)) < len(names) or not all(names):
            raise InputError(
                "wrong_layout",
                "some probe sets share a name or have none; give an expression layout",
            )
        rank = np.zeros(len(self.names), np.intp)
        rank[used] = np.arange(len(used))
        cells = (x + chip.columns * y).reshape(len(probes), -1)
        cells = cells[:, np.argsort(rank[self.sets] * chip.cells + cells[0])]
        partners = cells[1] if len(cells) > 1 else None
        return ProbeSets(names, np.bincount(rank[self.sets]), cells[0], partners)


@dataclass(frozen=True)
class ProbeSets:
    """Probe sets in order of name, and their cells, set after set."""

    names: tuple[str, ...]
    sizes: Indices
    matches: Indices
    mismatches: Indices | None

    def cells(self, *, paired: bool) -> Indices:
        """Those that a protocol takes, in rising order, which reads and packs best."""
        if not paired:
            return np.sort(self.matches)  # a cell that serves several sets is taken once for each
        if self.mismatches is None:
            raise InputError(
                "no_mismatches",
                "MAS5 needs a mismatch probe for each perfect match, and this layout lacks them; "
                "use rma or vsn-rma",
            )
        return np.union1d(self.matches, self.mismatches)
