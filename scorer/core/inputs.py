"""The input that a signature takes, and how samples are lined up with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from scorer.core import identifiers
from scorer.core.arrays import Floats, Indices
from scorer.core.errors import InputError, some
from scorer.core.limits import InputLimits
from scorer.core.samples import MAX_CELLS, Chip, Samples
from scorer.core.scales import LINEAR, SCALES, Scale
from scorer.core.store import ArrayStore, Json, require
from scorer.core.wells import MAX_WELLS, Wells, combined


@dataclass(frozen=True)
class FeatureMatch:
    """Where some data has each input. It serves all samples with the same features."""

    features: Sequence[str]
    chip: Chip | None
    first: Indices
    absent: Indices  # the inputs that the data does not have exactly once
    repeated: Mapping[int, list[int]]  # the places of those that are merged
    scale: Scale | None = None  # the data's, if the user stated it

    def serves(self, samples: Samples, scale: Scale | None) -> bool:
        return (samples.chip, scale, samples.features) == (self.chip, self.scale, self.features)


@dataclass(frozen=True)
class TableInput:
    """Values by feature ID."""

    kind = "table"
    scale: Scale
    features: tuple[str, ...]
    duplicates: str  # "sum", "mean" or "refuse"
    column: str | None = None  # which value column to read, where a file has several
    alias_features: tuple[str, ...] | None = None
    alias_positions: Indices | None = None  # the input that each alias stands for

    @classmethod
    def read(cls, entry: Json, store: ArrayStore) -> Self:
        features, positions = store.ids(entry["features"]), None
        aliases = entry["alias_features"] and store.ids(entry["alias_features"])
        require(bool(aliases) == bool(entry["alias_positions"]), "aliases have their positions")
        if aliases:
            positions = store.positions(entry["alias_positions"], len(features), len(aliases))
        scale = SCALES[entry["scale"]]
        return cls(scale, features, entry["duplicates"], entry["column"], aliases, positions)

    def __len__(self) -> int:
        return len(self.features)

    def __str__(self) -> str:
        return f"table of {'plain' if self.scale.absolute else self.scale} values"

    def name(self, positions: Indices) -> str:
        return some([self.features[position] for position in positions])

    def find(self, found: Sequence[str]) -> list[identifiers.Match]:
        """How each input's ID is among those of the data."""
        aliases: dict[str, list[str]] = {}
        if self.alias_features and self.alias_positions is not None:
            for alias, at in zip(self.alias_features, self.alias_positions.tolist(), strict=True):
                aliases.setdefault(self.features[at], []).append(alias)
        return identifiers.match_features(self.features, found, aliases)

    def match(self, samples: Samples, required: Indices, scale: Scale | None) -> FeatureMatch:
        if samples.chip is not None:
            raise InputError("wrong_input", f"this is a raw array; give a {self}")
        matches = self.find(samples.features)
        for at in required.tolist():
            _require_unambiguous(self.features[at], matches[at], samples.features)
        places = [[] if how == "ambiguous" else positions for how, positions in matches]
        if not any(places):
            raise InputError("no_matching_features", "no feature ID matches; translate the IDs")
        counts = np.array(list(map(len, places)))
        merges = self.duplicates != "refuse" or (scale or self.scale).cycles
        if not merges and len(twice := required[counts[required] > 1]):
            cause = f"more than one entry for {self.name(twice)}, and the signature has no rule"
            raise InputError("duplicate_feature", f"{cause} for that; keep one of each")
        merged = np.flatnonzero(counts > 1).tolist() if merges else ()
        first = np.array([own[0] if own else 0 for own in places])
        absent, repeated = np.flatnonzero(counts != 1), {at: places[at] for at in merged}
        return FeatureMatch(samples.features, None, first, absent, repeated, scale)

    def select(self, values: Floats, match: FeatureMatch) -> Floats:
        """Samples x this input's features, with NaN for those that are absent."""
        inputs = values.take(match.first, axis=1)
        if len(match.absent):
            inputs[:, match.absent] = np.nan
        for position, places in match.repeated.items():
            # Sorted, so that the order of the entries cannot change the rounding.
            own = np.sort(values.take(places, axis=1), axis=1)
            merged = own.sum(axis=1) / (len(places) if self.duplicates == "mean" else 1)
            # A negative count must not hide in a sum.
            inputs[:, position] = np.where((own[:, 0] < 0) & self.scale.counts, own[:, 0], merged)
        return inputs

    def select_wells(self, samples: Samples, match: FeatureMatch, limits: InputLimits) -> Wells:
        """As `select`, of Ct values."""
        values, most = samples.values, max(map(len, match.repeated.values()), default=1)
        if most > MAX_WELLS:
            raise InputError("too_large", f"a feature has over {MAX_WELLS} wells; check the IDs")
        wells = np.full((len(values), len(self), most), np.nan)
        wells[..., 0] = values.take(match.first, axis=1)
        for position, places in match.repeated.items():
            wells[:, position, : len(places)] = values.take(places, axis=1)
        if samples.scale is None:  # in a plain table, a gap is how a non-detect is written
            wells[np.isnan(wells).all(axis=2), 0] = np.inf
        wells[:, [at for at in match.absent.tolist() if at not in match.repeated]] = np.nan
        return combined(wells, *limits.of_wells(len(self)))


def _require_unambiguous(feature: str, match: identifiers.Match, found: Sequence[str]) -> None:
    if match.how == "ambiguous":
        rivals = some([found[at] for at in match.positions])
        cause = f"{feature} has no exact match, and {rivals} can be read in more than one way"
        raise InputError("ambiguous_feature", f"{cause}; give it its exact ID")
    prone = match.how == "absent" and identifiers.DATE_PRONE.fullmatch(feature)
    if prone and (dates := list(filter(identifiers.SPREADSHEET_DATE.fullmatch, found))):
        cause = f"{feature} is absent, and a spreadsheet has made dates of IDs: {some(dates)}"
        raise InputError("spreadsheet_date", f"{cause}; export them as text")


@dataclass(frozen=True)
class ChipInput:
    """The intensities of some cells of one type of chip."""

    kind = "cel"
    scale = LINEAR
    features = ()
    column = alias_features = None
    chip_type: str
    columns: int
    rows: int
    cells: Indices
    chip_synonyms: tuple[str, ...] = ()  # other types that its layout is said to fit

    @classmethod
    def read(cls, entry: Json, store: ArrayStore) -> Self:
        chip = Chip(entry["chip_type"], int(entry["columns"]), int(entry["rows"]))
        require(chip.cells <= MAX_CELLS, f"a chip has at most {MAX_CELLS} cells")
        cells = store.positions(entry["cells"], chip.cells)
        return cls(*chip, cells, tuple(entry["chip_synonyms"]))

    def __len__(self) -> int:
        return len(self.cells)

    def __str__(self) -> str:
        return f"CEL file of {Chip(self.chip_type, self.columns, self.rows)}"

    def name(self, positions: Indices) -> str:
        y, x = np.divmod(self.cells[positions[:3]], self.columns)
        return ", ".join(f"cell ({across}, {down})" for across, down in zip(x, y, strict=True))

    def match(self, samples: Samples, required: Indices, scale: Scale | None) -> FeatureMatch:
        if samples.chip is None:
            raise InputError("wrong_input", f"this is no CEL file; give a {self}")
        kind, *size = samples.chip
        if kind not in (self.chip_type, *self.chip_synonyms) or size != [self.columns, self.rows]:
            raise InputError("wrong_chip", f"the chip type is {samples.chip}; give a {self}")
        return FeatureMatch(samples.features, samples.chip, self.cells, self.cells[:0], {}, scale)

    def select(self, values: Floats, match: FeatureMatch) -> Floats:
        return values.take(match.first, axis=1)


Input = TableInput | ChipInput
