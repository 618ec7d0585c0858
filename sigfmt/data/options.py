"""The options that say how to read and normalise a cohort, and what follows from them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from scorer.parts import Message, Scale, UsageError
from scorer.readers import (
    Data,
    FilePath,
    Request,
    TableOptions,
    as_data,
    scale_named,
    table_options,
)
from sigfmt.data.layouts.layout import ProbeSets

FOR_LOGS = ("none", "quantile")
FOR_TABLES = ("none", "median-ratio", "total", "housekeeping", "quantile", "vsn")
FOR_ARRAYS = ("rma", "vsn-rma", "mas5")
PROTOCOLS = (*FOR_TABLES, *FOR_ARRAYS)


class DataOptions(TableOptions, total=False):
    """
    features : IDs of shape (features,)
        For a matrix that does not name its columns.
    samples : IDs of shape (samples,)
        For a matrix that does not name its rows. Without them, labels go by position.
    scale : "log2", "ln", "log10", "ct", "linear", "counts" or "value"
        Needed unless the files' format implies it.
    normalize : str
        One of "none", "median-ratio", "total", "housekeeping", "quantile", "vsn", "rma", "vsn-rma"
        and "mas5". By default "rma" for CEL files, "median-ratio" for counts, and else "none".
    layout : path, or two
        For CEL files: a CDF, a PGF with its CLF, or a table. For qPCR: a plate layout.
    housekeeping : IDs
        The genes to normalise by. By default those that RCC files mark.
    pseudocount : float
        Added before the logarithm. By default 1 for counts.
    duplicates : "sum", "mean" or "refuse"
        The rule for a feature that is repeated.
    column : str
        The values to read, where a file or an AnnData has several kinds.
    aliases : path, or mapping of features to other IDs
        Stored, so that data under those IDs can be scored.
    gene_map : path, or mapping of features to genes
        Stored, so that the weights apply to genes.
    map_column : str
        The column of `gene_map` that holds the genes.
    map_rule : "sum" or "mean"
        By default "sum" for tables that are not logged.
    limits : str, or several
        Such as "mean(A,B) >= 60", "ct <= 35", "0 <= value <= 1" and "-5 <= score <= 5".
    """

    features: Iterable[object] | None
    samples: Iterable[object] | None
    scale: str | None
    normalize: str | None
    layout: FilePath | Sequence[FilePath] | None
    housekeeping: Sequence[str] | None
    pseudocount: float | None
    duplicates: str | None
    column: str | None
    aliases: FilePath | Mapping[str, str] | None
    gene_map: FilePath | Mapping[str, str] | None
    map_column: str | None
    map_rule: str | None
    limits: str | Sequence[str] | None


@dataclass(frozen=True)
class Protocol:
    """How a dataset is to be normalised."""

    name: str
    pseudocount: float | None = None  # if not given, only data with zeros gets one
    housekeeping: Sequence[str] = ()
    probes: ProbeSets | None = None
    genes: Collection[tuple[str, str]] | None = None  # pairs of (feature, gene)
    gene_rule: str = "mean"

    @property
    def takes_negatives(self) -> bool:
        return self.name == "vsn"


def listed(names: Iterable[object] | None) -> list[str]:
    """From one name, or from a list, array or index of them."""
    return [names] if isinstance(names, str) else list(map(str, () if names is None else names))


def _are_frames(given: Any) -> bool:
    return isinstance(given, list | tuple) and bool(given) and hasattr(given[0], "columns")


def tables_of(data: Any) -> dict[str, str]:
    """For a list of DataFrames, which one each sample is in."""
    frames = enumerate(data if _are_frames(data) else (), 1)
    return {str(name): f"table {at}" for at, frame in frames for name in frame.index}


def stacked(given: Any, scale: Scale | None = None) -> Any:
    """A list of DataFrames as one. Anything else stays as it is."""
    if not _are_frames(given):
        return given
    import pandas as pd

    if any(one.columns.has_duplicates for one in given):
        raise UsageError(
            "duplicate_feature", "a DataFrame of the list repeats a column; merge those"
        )
    # Among Ct values, a gap would be a non-detect.
    return pd.concat(given, join="inner" if scale and scale.cycles else "outer")


def request_of(options: DataOptions) -> Request:
    scale, table = scale_named(options.get("scale")), table_options(options)
    return Request(column=options.get("column"), scale=scale, whole=True, **table)


def given_data(data: Any, options: DataOptions) -> Data:
    request = request_of(options)
    return as_data(
        stacked(data, request.scale), options.get("features"), options.get("samples"), request
    )


def require_protocol(name: str, names: Sequence[str], data: str) -> str:
    if name not in names:
        detail = "{name} does not suit {data}; for {normalize}, choose from {names}"
        raise UsageError(
            "wrong_protocol", Message(detail, name=name, data=data, names=", ".join(names))
        )
    return name
