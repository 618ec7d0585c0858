"""Reads a cohort once, into a `Dataset`."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from scorer.parts import InputError, Message, Samples, TableInput, UsageError, some
from scorer.readers import (
    Data,
    blame,
    first_places,
    read_samples,
    refuse_unused,
    scale_named,
)
from scorer.runtime import in_parallel
from sigfmt.data.arrays import array_dataset
from sigfmt.data.dataset import Dataset
from sigfmt.data.joining import Wanted
from sigfmt.data.labels import LabelOptions, Labels, read_labels
from sigfmt.data.limits import OF_WELLS, averaged, declared, parse_limit, value_range
from sigfmt.data.maps import read_aliases, read_map
from sigfmt.data.matrix import SampleMatrix
from sigfmt.data.options import DataOptions, given_data, listed, request_of
from sigfmt.data.quality import failed_assays, require_usable
from sigfmt.data.tables import Purpose, plate_layout, table_dataset, table_input, table_protocol


def load_labelled(
    data: Any, labels: Any, options: DataOptions, columns: LabelOptions, purpose: Purpose
) -> tuple[Dataset, Labels]:
    """The sound samples that have labels, and those labels."""
    given = given_data(data, options)
    known = read_labels(labels, given, columns, options)
    dataset = load_dataset(given, options, known.wanted, purpose)
    return dataset.without(failed_assays(dataset)), known


def load_dataset(
    data: Data,
    options: DataOptions,
    wanted: Wanted | None,
    purpose: Purpose,
    known: Collection[str] = (),
) -> Dataset:
    """The `wanted` samples, or else all. `known` features show the way round, and a map's end."""
    features, samples = ((), wanted.sheet.ids) if wanted else (known, ())
    request = replace(request_of(options), features=features, samples=samples)
    if options.get("layout"):
        request = replace(request, layouts=partial(_plate, options))

    def read(path: Path) -> Samples:
        try:
            return read_samples(path, request)
        except InputError as error:
            error.aliases["samples"] = "layout"  # which is where authors give a plate's
            raise

    first = data if isinstance(data, Samples) else read(data[0])
    with blame(data_name(data)):
        if isinstance(data, Samples):
            dataset = table_dataset([data], options, wanted, purpose)
        elif first.chip is not None:
            dataset = array_dataset(data, first.chip, options, wanted, known)
            limits = declared(listed(options.get("limits")), dataset.input, purpose.parent)
            dataset = replace(dataset, limits=limits)
        else:
            parts = [first, *in_parallel(read, data[1:], "Reading files")]
            dataset = table_dataset(parts, options, wanted, purpose)
        if not purpose.makes_signature:
            request.require_chosen(first)
            if any(limit.of not in OF_WELLS for limit in dataset.limits):
                refuse_unused("where no signature is made", limits=True)
        require_usable(dataset)
    return _with_maps(dataset, options, known)


def _plate(options: DataOptions, path: Path) -> Mapping[tuple[str, str], tuple[str, str]]:
    sheet = plate_layout(options)
    return sheet.layout(path) if sheet else {}


def data_name(data: Data) -> str:
    return "the data" if isinstance(data, Samples) else some(list(map(str, data)), 2)


def made_up_dataset(features: Sequence[str], options: DataOptions) -> Dataset:
    """Stands in where there is no data, so that the self-tests have values to start from."""
    if not (scale := scale_named(options.get("scale"))):
        detail = Message("say what scale the data to be scored is on; give {scale}")
        raise UsageError("no_scale", detail)
    named = averaged(map(parse_limit, texts := listed(options.get("limits"))))
    places = first_places(named, features)
    features = [*features, *(name for name, at in zip(named, places, strict=True) if at < 0)]
    waves = np.sin(np.outer(np.arange(1, 6), np.arange(1, len(features) + 1)))
    values = scale.from_log2((-25 if scale.cycles else 8) + waves)
    if (ends := value_range(map(parse_limit, texts))) or scale.absolute:
        values = np.interp(waves, [-3, 3], ends or (0, 1))
    names, input_ = list("abcde"), table_input(sorted(features), scale, options)
    raw = SampleMatrix.of(names, input_.features, values)
    protocol = table_protocol(scale, options, (), Purpose(as_given=True))
    limits = declared(texts, input_, None)
    return _with_maps(
        Dataset(input_, raw, names, protocol, limits=limits, made_up=True), options, ()
    )


def _with_maps(dataset: Dataset, options: DataOptions, known: Collection[str]) -> Dataset:
    input_, probes = dataset.input, dataset.protocol.probes
    ids = probes.names if probes else input_.features
    gene_map, rule, column = (
        options.get("gene_map"),
        options.get("map_rule"),
        options.get("map_column"),
    )
    if (aliases := options.get("aliases")) is not None:
        dataset = replace(dataset, aliases=read_aliases(aliases, ids))
    if gene_map is None:
        refuse_unused(Message("without {gene_map}"), map_rule=rule, map_column=column)
        return dataset
    if not isinstance(gene_map, str | os.PathLike):
        refuse_unused("on a mapping", map_column=column)
    amounts = isinstance(input_, TableInput) and not input_.scale.additive
    rule = rule or ("sum" if amounts else "mean")
    if rule != "mean" and not (rule == "sum" and amounts):
        raise UsageError("bad_map_rule", "only counts and linear tables can be summed; use mean")
    genes = read_map(gene_map, ids, column, known)
    return replace(dataset, protocol=replace(dataset.protocol, genes=genes, gene_rule=rule))
