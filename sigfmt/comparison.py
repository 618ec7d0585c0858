"""Compares two tables of the same samples, by the model of Altenbuchinger et al. (2017)."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Unpack, cast

import numpy as np

from scorer.parts import LOG2, Floats, Indices, InputError
from scorer.readers import TableOptions, explain_mismatch, match
from sigfmt.arguments import either_way, known_as, takes
from sigfmt.data.joining import Wanted
from sigfmt.data.loading import data_name, load_dataset
from sigfmt.data.options import DataOptions, given_data
from sigfmt.data.tables import Purpose
from sigfmt.dependencies import one_blas_thread
from sigfmt.preprocessing.protocols import Normalised, normalise
from sigfmt.stats.blocks import by_rows
from sigfmt.stats.correlation import correlation
from sigfmt.transfer import pairs

_PURPOSE = Purpose(makes_signature=False, prefer_complete=True)


@dataclass(frozen=True)
class Comparison:
    """What `compare` found, on the `samples` and `features` that both tables have.

    `first`, `second` and `adjusted` have the shape (samples, features), are in log2, and are only
    for reading.
    """

    samples: tuple[str, ...]
    features: tuple[str, ...]
    first: Floats
    second: Floats
    differences: pairs.Differences
    matches: pairs.Matches
    names: tuple[str, ...]  # what the two tables are called

    @property
    def explained(self) -> float:
        """The fraction of the squared differences that the effects account for."""
        return self.differences.explained

    @property
    def adjusted(self) -> Floats:
        """The second table, without the sample and feature effects."""
        return self.first + self.differences.residuals

    @property
    def mismatched(self) -> dict[str, str]:
        """The samples whose best match is not their namesake, and that match."""
        odd = np.flatnonzero(self.matches.mismatched)
        return {self.samples[at]: self.samples[self.matches.partners[at]] for at in odd}

    @cached_property
    def _feature_correlations(self) -> Floats:
        tables = self.first.T, self.differences.residuals.T
        return by_rows(lambda first, residuals: correlation(first, first + residuals), *tables)

    def sample_table(self) -> dict[str, list[Any]]:
        """Columns with a row a sample: its effect, and how well it matches."""
        return {
            "sample": list(self.samples),
            "effect": self.differences.sample_effects.tolist(),
            "correlation": self.matches.own.tolist(),
            "best_match": [self.samples[at] for at in self.matches.partners],
            "best_correlation": self.matches.best.tolist(),
            "mismatched": self.matches.mismatched.tolist(),
        }

    def feature_table(self) -> dict[str, list[Any]]:
        """Columns with a row a feature: its effect, and how well it then agrees."""
        spreads = by_rows(lambda rows: rows.std(axis=1, ddof=1), self.differences.residuals.T)
        return {
            "feature": list(self.features),
            "effect": self.differences.feature_effects.tolist(),
            "correlation": self._feature_correlations.tolist(),
            "residual_sd": spreads.tolist(),
        }


@takes(TableOptions)
def compare(
    first: Any,
    second: Any,
    *,
    scale: str | None = None,
    second_scale: str | None = None,
    normalize: str | None = None,
    second_normalize: str | None = None,
    gene_map: Any = None,
    column: str | None = None,
    **reading: Unpack[TableOptions],
) -> Comparison:
    """Split the differences between two tables of the same samples, and check their pairing.

    Parameters
    ----------
    first, second : paths, DataFrame or AnnData of shape (samples, features)
    scale : str, optional
        Of both. By default that of the first's format, or else "log2".
    second_scale : str, optional
        Of the second, if it differs.
    normalize, second_normalize : str, optional
        As for `train`. On one scale, `normalize` serves both.
    gene_map : path or mapping, optional
        Takes the second's IDs to the first's.
    column : str, optional
        The values to read. This and the next serve the first, and the second if it has the columns.
    **options

    Examples
    --------
    >>> sigfmt.compare(table, table + 1).mismatched
    {}
    """
    if second_scale in (None, scale):
        second_normalize = second_normalize or normalize
    given, other = given_data(first, {}), given_data(second, {})
    where = cast(
        DataOptions, {key: one for key, one in {"column": column, **reading}.items() if one}
    )
    with one_blas_thread():
        options: DataOptions = {"scale": scale, "normalize": normalize}
        left = normalise(
            load_dataset(given, options | where, None, _PURPOSE._replace(default_scale=LOG2))
        )
        if left.dataset.input.scale == LOG2:
            scale = LOG2.name
        options = {
            "scale": second_scale or scale,
            "normalize": second_normalize,
            "gene_map": gene_map,
        }
        with known_as(scale="second_scale", normalize="second_normalize"):
            read = partial(counterpart, left, other)
            rows, columns, right = either_way(read, options | where, options)
        samples = tuple(left.dataset.raw.names[at] for at in rows)
        features = tuple(left.features[at] for at in columns)
        values = _part(left.values, rows, columns)
        del left, read
        matches, differences = pairs.best_matches(values, right), pairs.differences(values, right)
    names = data_name(given), data_name(other)
    return Comparison(samples, features, values, right, differences, matches, names)


def counterpart(
    first: Normalised, data: Any, options: DataOptions
) -> tuple[Indices, Indices, Floats]:
    """The samples and features of `first` that other data has too, and its log2 values for them."""
    row_of = {name: row for row, name in enumerate(first.dataset.raw.names)}
    given, wanted = given_data(data, options), Wanted.all_of(row_of)
    second = normalise(load_dataset(given, options, wanted, _PURPOSE, first.features))
    found = match(first.features, second.features)
    columns = np.flatnonzero(list(map(len, found)))
    if len(columns) < 2:
        mismatch = explain_mismatch(first.features, second.features)
        raise InputError("no_matching_features", f"the tables share no features: {mismatch}")
    rows = np.array([row_of[name] for name in second.dataset.ids])
    places = np.array([found[at][0] for at in columns])
    return rows, columns, _part(second.values, np.arange(len(rows)), places)


def _part(values: Floats, rows: Indices, columns: Indices) -> Floats:
    """A table that is wanted whole is not copied."""
    whole = map(np.array_equal, (rows, columns), map(np.arange, values.shape))
    return values if all(whole) else values[np.ix_(rows, columns)]
