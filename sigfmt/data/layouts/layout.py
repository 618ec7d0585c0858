"""Which cells of a chip make up each probe set."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scorer.parts import Chip, Indices, InputError, loose, some

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    """A layout as its file gives it: one entry a perfect-match probe, in any order."""

    names: Sequence[str]  # of the probe sets
    sets: Indices  # each probe's position in `names`
    matches: Indices  # x above y
    mismatches: Indices | None = None  # x above y, if every probe has a partner
    size: tuple[int, int] | None = None  # columns and rows, where the file states them
    chip_types: Sequence[str] = ()
    other_names: Sequence[str] = ()  # of the probe sets, where a PGF has both IDs and names
    title: str | None = None  # what a CDF calls its chip

    def named_like(self, known: Collection[str]) -> "Layout":
        """By the kind of name that more of the `known` IDs are."""
        keys = set(map(loose, known))
        own, other = (
            len(keys.intersection(map(loose, one))) for one in (self.names, self.other_names)
        )
        return replace(self, names=self.other_names) if other > own else self

    def require_named_for(self, chip: Chip, file: str) -> None:
        """Chips of one family share their size, so only a CDF's names tell them apart.

        Affymetrix finds a CDF by its file's name. A custom one adds to the chip's name.
        """
        stem = re.sub(r"(\.cdf)?(\.gz)?$", "", file, flags=re.I)
        if not chip.type or any(_is_name_of(chip.type, one) for one in (self.title or "", stem)):
            if self.title and not _is_name_of(chip.type, self.title) and chip.type:
                log.warning(
                    "The CDF calls its chip %s, and the arrays are %s.", self.title, chip.type
                )
            return
        # A binary CDF has no name but its file's, which may be any.
        if self.title or _letters(stem)[:4] == _letters(chip.type)[:4]:
            raise InputError(
                "wrong_layout",
                f"the CDF is for {self.title or stem}, but the arrays are {chip.type}; give that "
                f"chip's, or if this is a custom one for it, name its file {chip.type}_custom.cdf",
            )
        log.warning("Nothing but its size shows that %s is the layout of %s.", file, chip.type)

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


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _is_name_of(chip: str, name: str) -> bool:
    """As HG-U133A is of HGU133A_Hs_ENTREZG, but not of HG-U133A_2 or HG-U133AAofAv2."""
    starts = {
        _letters(name[: end.start()]) for end in re.finditer(r"[_,. -](?=[a-zA-Z]{2})|,|$", name)
    }
    return not starts.isdisjoint([_letters(chip), _letters(chip).removesuffix("v1")])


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
