"""Clinical facts, such as age, that a signature adds to its scores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from scorer.container.manifest import Json
from scorer.container.store import require
from scorer.core.arrays import Floats
from scorer.core.errors import UsageError, some
from scorer.core.samples import Reason
from scorer.readers.sample_sheet import (
    LabelFile,
    label_key,
    listed_key,
    opened,
    read_labels,
    sample_key,
)
from scorer.readers.tables.numbers import is_number

# One sample's covariates as text, by name. An empty text is missing.
Clinical = Mapping[str, str]


@dataclass(frozen=True)
class Covariate:
    name: str
    levels: tuple[str, ...]  # none for a number
    centre: float
    reach: float | None  # how far from the centre a number may be
    effects: tuple[tuple[float, ...], ...]  # for each level, or for one unit: an effect a score

    @classmethod
    def read(cls, entry: Json, scores: int) -> Self:
        levels, effects = tuple(entry["levels"]), tuple(map(tuple, entry["effects"]))
        shaped = len(effects) == max(len(levels), 1) and all(len(row) == scores for row in effects)
        require(shaped, "a covariate has an effect for each level and score")
        return cls(entry["name"], levels, entry["centre"], entry["reach"], effects)

    def effect(self, text: str) -> Floats | Reason:
        if not text:
            return Reason("missing_covariate", f"no value for {self.name}; add it to --covariates")
        keys = list(map(label_key, self.levels))
        if label_key(text) in keys:
            return np.array(self.effects[keys.index(label_key(text))], float)
        if self.levels:
            wanted = f"one of {some(self.levels)}"
        else:
            reach = 1e100 if self.reach is None else self.reach
            distance = float(text.replace(",", ".")) - self.centre if is_number(text) else np.inf
            if abs(distance) <= reach:
                return np.array([effect * distance for effect in self.effects[0]])
            wanted = f"a number within {reach:.3g} of {self.centre:.3g}"
        return Reason(
            "bad_covariate", f"{self.name} is {text!r:.40}, not {wanted}; check it and its unit"
        )


def contribution(covariates: Sequence[Covariate], clinical: Clinical) -> Floats | Reason:
    total = np.zeros(1)
    for covariate in covariates:
        if isinstance(effect := covariate.effect(clinical[covariate.name]), Reason):
            return effect
        total = total + effect
    return total


def clinical_table(
    covariates: Sequence[Covariate], source: Any, id_column: str | None = None
) -> Callable[[str], Clinical]:
    """Looks a sample up in a file, a DataFrame, or a mapping of each covariate to its values."""
    names = [covariate.name for covariate in covariates]
    if source is None or not names:
        if names or source is not None:
            wants = f"needs {some(names)}; give them with" if names else "takes none; omit"
            raise UsageError(
                "wrong_covariates", f"of covariates, the signature {wants} --covariates"
            )
        return lambda _: {}
    source = opened(source)
    tabular = isinstance(source, LabelFile) or hasattr(source, "columns")
    columns = [
        read_labels(source if tabular else source.get(name, {}), name, id_column, None)
        for name in names
    ]
    spellings: dict[str, set[str]] = {}
    for column in columns:
        for sample in column:
            spellings.setdefault(listed_key(sample), set()).add(sample)

    def look_up(sample: str) -> Clinical:
        found = spellings.get(sample_key(sample), set())
        own = next(iter(found)) if len(found) == 1 else sample.strip()
        return {name: column.get(own, "") for name, column in zip(names, columns, strict=True)}

    return look_up
