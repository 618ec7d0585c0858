"""The input that a signature takes, and how samples are lined up with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from scorer.container.manifest import Json
from scorer.container.store import ArrayStore, require
from scorer.core import identifiers
from scorer.core.arrays import Floats, Indices
from scorer.core.errors import InputError, some
from scorer.core.samples import MAX_CELLS, Chip, Samples
from scorer.memo import remember_last


class Lookup(NamedTuple):
    """Where a table has each input."""

    first: Indices
    absent: Indices  # the inputs that it does not have exactly once
    twins: dict[int, list[int]]  # the places of those that are merged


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

    @cached_property
    def _lookup(self) -> Callable[[tuple[Sequence[str], bytes]], Lookup]:
        return remember_last(lambda key: self._look_up(key[0], np.frombuffer(key[1], np.intp)))

    def _look_up(self, found: Sequence[str], required: Indices) -> Lookup:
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
        places = [[] if how == "ambiguous" else positions for how, positions in matches]
        if not any(places):
            mismatch = identifiers.explain_mismatch(self.features, found)
            raise InputError("no_matching_features", f"no feature ID matches: {mismatch}")
        counts = np.array(list(map(len, places)))
        if self.duplicates == "refuse" and len(twice := required[counts[required] > 1]):
            raise InputError(
                "duplicate_feature",
                f"more than one entry for {self.name(twice)}, and the signature has no rule "
                "for that; keep one of each",
            )
        merged = () if self.duplicates == "refuse" else np.flatnonzero(counts > 1).tolist()
        return Lookup(
            np.array([own[0] if own else 0 for own in places]),
            np.flatnonzero(counts != 1),
            {at: places[at] for at in merged},
        )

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
        try:
            first, absent, twins = self._lookup((samples.features, required.tobytes()))
        except InputError as error:
            if error.code == "no_matching_features" and not set(samples.names).isdisjoint(
                self.features
            ):
                error.message = "the feature IDs name the rows; transpose, to give a row a sample"
            raise
        values = samples.values.take(first, axis=1)
        if len(absent):
            values[:, absent] = np.nan
        for position, places in twins.items():
            # Sorted, so that the order of the twins cannot change the rounding.
            own = np.sort(samples.values.take(places, axis=1), axis=1)
            merged = own.sum(axis=1) / (len(places) if self.duplicates == "mean" else 1)
            # A negative count must not hide in a sum.
            negative = (own[:, 0] < 0) & (self.scale == "counts")
            values[:, position] = np.where(negative, own[:, 0], merged)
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
