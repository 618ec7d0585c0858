"""The one place where the forms that a program holds data in become `Samples`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np

from scorer.core.errors import InputError, Message, UsageError
from scorer.core.samples import Matrix, Samples
from scorer.readers.files import as_paths
from scorer.readers.request import Request
from scorer.readers.spool import Densified
from scorer.readers.usage import refuse_unused

# Samples in memory, or files that are yet to be read.
Data = Samples | list[Path]
Ids = Iterable[object] | None


def ids_or_sheet(samples: Any) -> tuple[Ids, Any]:
    """What `samples=` holds: the IDs of a matrix's rows, or a sample sheet."""
    if samples is None or (isinstance(samples, str) and not set(samples) & set("./")):
        return samples, None
    is_sheet = isinstance(samples, str | os.PathLike) or hasattr(samples, "columns")
    is_sheet |= isinstance(samples, dict) and all(isinstance(one, list) for one in samples.values())
    return (None, samples) if is_sheet else (samples, None)


def as_data(data: Any, features: Ids, samples: Ids, request: Request) -> Data:
    """From files or folders, or from any form that `as_samples` takes."""
    if _is_files(data):
        refuse_unused("on files, which hold their own IDs", features=features, samples=samples)
        return as_paths(data)
    return as_samples(data, features, samples, request)


def names_features(data: Any) -> bool:
    return _is_files(data) or any(
        hasattr(data, name) for name in ("columns", "var_names", "features")
    )


def _is_files(data: Any) -> bool:
    first = data[0] if isinstance(data, list | tuple) and data else data
    return isinstance(first, str | os.PathLike)


def as_samples(values: Any, features: Ids, samples: Ids, request: Request) -> Samples:
    """From a samples x features matrix, dense or sparse, a vector, a DataFrame or an AnnData."""
    own_features = own_names = column = None
    if isinstance(values, Samples):
        refuse_unused("on Samples, which hold their own IDs", features=features, samples=samples)
        return values
    if not isinstance(values, np.ndarray):
        values, own_features, own_names, column = _unpacked(values, request)
    if own_features is not None and features is not None:
        raise UsageError("features_twice", Message("the data names its features; omit {features}"))
    if (features := features if own_features is None else own_features) is None:
        detail = Message("features match by ID; pass {features} or a DataFrame")
        raise UsageError("no_feature_ids", detail)

    matrix, shape = _as_matrix(values)
    named_by: Literal["id", "index", "position"] = "id"
    if samples is None and own_names is not None:
        samples, named_by = own_names, "index" if own_names.dtype.kind in "iu" else "id"
    elif samples is None:
        samples, named_by = range(1, shape[0] + 1), "position"
    names, ids = _as_texts(samples), _as_texts(features)
    if shape != (len(names), len(ids)):
        raise InputError(
            "wrong_shape",
            f"the values have shape {shape}, for {len(names)} samples and {len(ids)} features; "
            "give a row a sample and a column a feature",
        )
    return Samples(names, ids, matrix, named_by, column=column)


def _unpacked(table: Any, request: Request) -> tuple[Any, Any, Any, str | None]:
    """The matrix, the IDs of its features and of its samples, and the column that was chosen."""
    if hasattr(type(table), "var_names"):
        from scorer.readers.anndata import chosen_matrix

        matrix, features, column = chosen_matrix(table, request)
        return matrix, features, table.obs_names, column
    if hasattr(type(table), "to_frame") and table.ndim == 1:
        table = table.to_frame().T
    if not hasattr(table, "columns"):
        return table, None, None, None
    values = table.to_numpy()
    if values.dtype.kind not in "fiu" and hasattr(table, "isna"):
        values = np.where(table.isna(), np.nan, values)
    return values, table.columns, getattr(table, "index", None), None


def _as_matrix(values: Any) -> tuple[Matrix, tuple[int, ...]]:
    if hasattr(values, "tocsr"):
        return _as_matrix(Densified(values.reshape(-1, values.shape[-1]).tocsr()))
    if isinstance(values, Densified):
        return values, values.matrix.shape
    # An array of numbers may be huge, so it is converted later, a block at a time.
    if type(values) not in (np.ndarray, np.memmap) or values.dtype.kind not in "fiu":
        try:
            # A plain conversion would uncover the values under a mask.
            values = np.ma.filled(np.ma.asarray(values, dtype=np.float64), np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(
                "not_a_number", f"{error}; give numbers, and NaN for missing"
            ) from None
    dense = np.asarray(values.reshape(1, -1) if values.ndim < 2 else values)
    return dense, dense.shape


def _as_texts(ids: Any) -> list[str]:
    listed: list[Any] = ids.tolist() if hasattr(ids, "tolist") else list(ids)
    try:
        "".join(listed)  # the quickest proof that all are texts already
    except TypeError:
        return list(map(str, listed))
    return listed
