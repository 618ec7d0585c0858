"""Reads values that a program already holds."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from scorer.core.errors import InputError, UsageError
from scorer.core.samples import Samples
from scorer.memo import remember_last


@remember_last
def _remembered(ids: list[Any]) -> tuple[str, ...]:
    "".join(ids)  # only texts are remembered: 1 equals 1.0, and pandas' NA cannot be compared
    return tuple(map(str, ids))


def _as_texts(ids: list[Any]) -> tuple[str, ...]:
    try:
        return _remembered(ids)
    except TypeError:
        return tuple(map(str, ids))


def as_samples(
    values: Any, features: Iterable[object] | None, samples: Iterable[object] | None
) -> Samples:
    """Wrap a samples x features matrix, one sample's vector, or a pandas DataFrame or Series."""
    if hasattr(values, "to_frame") and values.ndim == 1:
        values = values.to_frame().T
    if hasattr(values, "columns"):
        if features is not None:
            raise UsageError("features_twice", "a DataFrame names its features; omit features=")
        features = values.columns
        samples = getattr(values, "index", None) if samples is None else samples
    if features is None:
        raise UsageError("no_feature_ids", "features match by ID; pass features= or a DataFrame")
    matrix = values.to_numpy() if hasattr(values, "to_numpy") else values
    # An array of numbers may be huge, so it is converted later, a block at a time.
    if type(matrix) not in (np.ndarray, np.memmap) or matrix.dtype.kind not in "fiu":
        try:
            matrix = np.where(values.isna(), np.nan, matrix) if hasattr(values, "isna") else matrix
            # A plain conversion would uncover the values under a mask.
            matrix = np.ma.filled(np.ma.asarray(matrix, dtype=np.float64), np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(
                "not_a_number", f"{error}; give numbers, and NaN for missing"
            ) from None
    matrix = matrix.reshape(1, -1) if matrix.ndim < 2 else matrix
    ids = _as_texts(features.tolist() if hasattr(features, "tolist") else list(features))
    names = list(map(str, range(1, len(matrix) + 1) if samples is None else samples))
    if matrix.shape != (len(names), len(ids)):
        raise InputError(
            "wrong_shape",
            f"the values have shape {matrix.shape}, for {len(names)} samples and {len(ids)} "
            "features; give a row a sample and a column a feature",
        )
    return Samples(names, ids, np.asarray(matrix))
