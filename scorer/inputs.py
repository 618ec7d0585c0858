"""The input that a signature takes, and how samples are lined up with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer import identifiers
from scorer.arrays import Floats, Indices
from scorer.container.manifest import Json
from scorer.container.store import ArrayStore, require
from scorer.errors import InputError, some
from scorer.samples import MAX_CELLS, Chip, Samples


@dataclass(frozen=True)
class TableInput:
    """Values by feature ID."""

    kind = "table"
    scale: str
    features: tuple[str, ...]
    duplicates: str  # "sum", "mean" or "refuse"
    column: str | None = None  # which value column to read, where a file has several
    alias_features: tuple[str, ...] | None = None
    alias_positions: Indices | None = None  # the input that each alias stands for

    @classmethod
    def read(cls, entry: Json, store: ArrayStore) -> Self:
        features = store.ids(entry["features"])
        aliases = entry["alias_features"] and store.ids(entry["alias_features"])
        require(
            bool(aliases) == bool(entry["alias_positions"]), "aliases come with their positions"
        )
        positions = (
            store.positions(entry["alias_positions"], len(features), len(aliases))
            if aliases
            else None
        )
        return cls(
            entry["scale"], features, entry["duplicates"], entry["column"], aliases, positions
        )

    @property
    def known_ids(self) -> tuple[str, ...]:
        return self.features + (self.alias_features or ())

    def matches(self, found: Sequence[str]) -> list[identifiers.Match]:
        aliases: dict[str, list[str]] = {}
        if self.alias_features and self.alias_positions is not None:
            for alias, position in zip(
                self.alias_features, self.alias_positions.tolist(), strict=True
            ):
                aliases.setdefault(self.features[position], []).append(alias)
        return identifiers.match_features(self.features, found, aliases)

    def _places(self, found: Sequence[str], required: Indices) -> list[list[int]]:
        """Each input's positions among the found IDs."""
        matches = self.matches(found)
        for at in (at for at in required.tolist() if matches[at].how != "exact"):
            feature, (how, positions) = self.features[at], matches[at]
            if how == "ambiguous":
                rivals = some([found[position] for position in positions])
                raise InputError(
                    "ambiguous_feature",
                    f"{feature} has no exact match, and {rivals} can be read in more than one way; "
                    "give it its exact ID",
                )
            prone = how == "absent" and identifiers.DATE_PRONE.fullmatch(feature)
            if prone and (dates := list(filter(identifiers.SPREADSHEET_DATE.fullmatch, found))):
                raise InputError(
                    "spreadsheet_date",
                    f"{feature} is absent, and a spreadsheet has made dates of IDs: "
                    f"{some(dates)}; export them as text",
                )
        return [[] if how == "ambiguous" else positions for how, positions in matches]

    def __len__(self) -> int:
        return len(self.features)

    def __str__(self) -> str:
        return f"table of {self.scale} values"

    def name(self, positions: Indices) -> str:
        return some([self.features[position] for position in positions])

    def select(self, samples: Samples, required: Indices) -> Floats:
        """Samples x this input's features, with NaN for those that are absent."""
        if samples.chip is not None:
            raise InputError(
                "wrong_input",
                f"this is a raw array, but the signature takes a {self}",
            )
        found = self._places(samples.features, required)
        if not any(found):
            mismatch = identifiers.explain_mismatch(self.features, samples.features)
            raise InputError("no_matching_features", f"no feature ID matches: {mismatch}")
        counts = np.array(list(map(len, found)))
        if self.duplicates == "refuse" and len(twice := required[counts[required] > 1]):
            raise InputError(
                "duplicate_feature",
                f"more than one entry for {self.name(twice)}, and the signature has no rule "
                "for that; keep one of each",
            )
        # A table with features in rows is gathered by those, which lie side by side in memory.
        first = [places[0] if places else 0 for places in found]
        values = (
            samples.values.T[first].T
            if samples.values.flags.f_contiguous
            else samples.values.take(first, axis=1)
        )
        values[:, counts != 1] = np.nan
        for position in np.flatnonzero(counts > 1) if self.duplicates != "refuse" else ():
            # Sorted, so that the order of the twins cannot change the rounding.
            twins = np.sort(samples.values.take(found[position], axis=1), axis=1)
            merged = twins.sum(axis=1) / (counts[position] if self.duplicates == "mean" else 1)
            # A negative count must not hide in a sum.
            negative = (twins[:, 0] < 0) & (self.scale == "counts")
            values[:, position] = np.where(negative, twins[:, 0], merged)
        return values


@dataclass(frozen=True)
class ChipInput:
    """The intensities of some cells of one type of chip."""

    kind = "cel"
    scale = "linear"
    features = known_ids = ()
    column = None
    chip_type: str
    columns: int
    rows: int
    cells: Indices

    @classmethod
    def read(cls, entry: Json, store: ArrayStore) -> Self:
        chip = Chip(entry["chip_type"], int(entry["columns"]), int(entry["rows"]))
        require(chip.cells <= MAX_CELLS, f"a chip has at most {MAX_CELLS} cells")
        return cls(*chip, store.positions(entry["cells"], chip.cells))

    @property
    def chip(self) -> Chip:
        return Chip(self.chip_type, self.columns, self.rows)

    def __len__(self) -> int:
        return len(self.cells)

    def __str__(self) -> str:
        return f"CEL file of {self.chip}"

    def name(self, positions: Indices) -> str:
        y, x = np.divmod(self.cells[positions[:3]], self.columns)
        return ", ".join(f"cell ({across}, {down})" for across, down in zip(x, y, strict=True))

    def select(self, samples: Samples, required: Indices) -> Floats:
        if samples.chip is None:
            raise InputError("wrong_input", f"this is no CEL file; give a {self}")
        if samples.chip != self.chip:
            raise InputError(
                "wrong_chip", f"the chip type is {samples.chip}, not {self.chip}; give a {self}"
            )
        return samples.values.take(self.cells, axis=1)


Input = TableInput | ChipInput


def read_input(entry: Json, store: ArrayStore) -> Input:
    return (ChipInput if entry["kind"] == ChipInput.kind else TableInput).read(entry, store)
