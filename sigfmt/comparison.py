"""Compares two tables of the same samples, by the model of Altenbuchinger et al. (2017)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.errors import InputError, some
from scorer.core.identifiers import explain_mismatch, match
from scorer.readers import read_ids
from sigfmt.data.dataset import gather
from sigfmt.data.matrix import Stage
from sigfmt.data.options import DataOptions, files_or_samples, sample_ids
from sigfmt.dependencies import one_blas_thread
from sigfmt.transfer import pairs


@dataclass(frozen=True)
class Comparison:
    """Tables are samples x features, in log2, and cover only what both platforms have."""

    samples: tuple[str, ...]
    features: tuple[str, ...]
    first: Floats
    second: Floats
    differences: pairs.Differences
    matches: pairs.Matches
    sources: tuple[str, ...]  # what the two tables are called

    @property
    def explained(self) -> float:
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
        return pairs.correlation(self.first.T, self.adjusted.T)

    def sample_table(self) -> dict[str, list[Any]]:
        return {
            "sample": list(self.samples),
            "effect": self.differences.sample_effects.tolist(),
            "correlation": self.matches.own.tolist(),
            "best_match": [self.samples[at] for at in self.matches.partners],
            "best_correlation": self.matches.best.tolist(),
            "mismatched": self.matches.mismatched.tolist(),
        }

    def feature_table(self) -> dict[str, list[Any]]:
        return {
            "feature": list(self.features),
            "effect": self.differences.feature_effects.tolist(),
            "correlation": self._feature_correlations.tolist(),
            "residual_sd": self.differences.residuals.std(axis=0, ddof=1).tolist(),
        }


def compare(
    first: Any,
    second: Any,
    *,
    scale: str | None = None,
    second_scale: str | None = None,
    normalize: str | None = None,
    second_normalize: str | None = None,
    gene_map: Any = None,
) -> Comparison:
    """Each table is a file or a DataFrame. `gene_map` takes the second's IDs to the first's."""
    if second_scale in (None, scale):
        second_normalize = second_normalize or normalize
    given, other = files_or_samples(first, {}), files_or_samples(second, {})
    if scale is None and not (isinstance(given, list) and read_ids(given[0]).scale):
        scale = "log2"
    ours = gather(
        given, sample_ids(given, (), {"scale": scale}), {"scale": scale, "normalize": normalize}
    )
    with one_blas_thread():
        left = ours.protocol.fit(ours.raw)
        options: DataOptions = {
            "scale": second_scale or scale,
            "normalize": second_normalize,
            "gene_map": gene_map,
        }
        rows, columns, right = counterpart(left, other, options)
        values = left.matrix(columns)[rows]
        return Comparison(
            tuple(left.names[at] for at in rows),
            tuple(left.features[at] for at in columns),
            values,
            right,
            pairs.differences(values, right),
            pairs.best_matches(values, right),
            tuple(
                some(list(map(str, table))) if isinstance(table, list) else "a table in memory"
                for table in (given, other)
            ),
        )


def counterpart(first: Stage, data: Any, options: DataOptions) -> tuple[Indices, Indices, Floats]:
    """The samples and features of `first` that other data has too, and its log2 values for them."""
    row_of = {name: row for row, name in enumerate(first.names)}
    cohort = gather(files_or_samples(data, options), row_of, options, known=first.features)
    second = cohort.protocol.fit(cohort.raw)
    found = match(first.features, second.features)
    columns = np.flatnonzero(list(map(len, found)))
    if len(columns) < 2:
        mismatch = explain_mismatch(first.features, second.features)
        raise InputError("no_matching_features", f"the tables share no features: {mismatch}")
    rows = np.array([row_of[name] for name in cohort.matched])
    return rows, columns, second.matrix().take([found[at][0] for at in columns], axis=1)
