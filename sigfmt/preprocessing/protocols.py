"""The chains of fitters that take raw values to normalised log2 ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from scorer.parts import ChipInput, Floats, InputError, Log, Rebase, Scale, Step, carried, some
from sigfmt.data.dataset import Dataset
from sigfmt.data.layouts.layout import ProbeSets
from sigfmt.data.matrix import SampleMatrix
from sigfmt.data.options import Protocol
from sigfmt.preprocessing.fitters.aggregate import fit_aggregate
from sigfmt.preprocessing.fitters.housekeeping import fit_housekeeping
from sigfmt.preprocessing.fitters.log import fit_log
from sigfmt.preprocessing.fitters.mas5 import fit_mas5
from sigfmt.preprocessing.fitters.median_ratio import fit_median_ratio
from sigfmt.preprocessing.fitters.probe_summary import fit_probe_summary
from sigfmt.preprocessing.fitters.quantile import fit_quantile
from sigfmt.preprocessing.fitters.rma_background import corrected_in_order
from sigfmt.preprocessing.fitters.total import fit_total
from sigfmt.preprocessing.fitters.vsn import fit_vsn

Fitter = Callable[[SampleMatrix], SampleMatrix]


@dataclass(frozen=True)
class Normalised:
    """A dataset with the steps that were fitted to it, and what the scorer makes of it."""

    dataset: Dataset
    steps: tuple[Step, ...]
    features: tuple[str, ...]
    values: Floats  # samples x features, in log2

    @property
    def measured(self) -> Floats:
        """The values, with NaN for those that come from a gap that was filled."""
        if self.dataset.imputed is None:
            return self.values
        gaps = [carried(self.steps, inputs) for inputs in self.dataset.imputed]
        return np.where(gaps, np.nan, self.values)

    def without(self, reasons: Mapping[int, str]) -> Self:
        """See `Dataset.without`. The steps stay as they are."""
        if not reasons:
            return self
        values = np.delete(self.values, list(reasons), axis=0)
        return replace(self, dataset=self.dataset.without(reasons), values=values)


def normalise(dataset: Dataset) -> Normalised:
    protocol, input_, matrix = dataset.protocol, dataset.input, dataset.raw
    if isinstance(input_, ChipInput) and protocol.probes:
        fitters = _for_arrays(protocol.name, input_, protocol.probes)
    else:
        fitters = _for_table(protocol, input_.scale)
    if protocol.genes is not None:
        # Amounts are summed before anything else, and logs are averaged after everything.
        to_genes = partial(fit_aggregate, pairs=protocol.genes, rule=protocol.gene_rule)
        fitters.insert(0 if protocol.gene_rule == "sum" else len(fitters), to_genes)
    for fitter in fitters:
        matrix = fitter(matrix)
    values = matrix.values()
    finite = (np.isfinite(sample).all() for sample in values)
    if failed := [name for name, fine in zip(matrix.names, finite, strict=True) if not fine]:
        raise InputError(
            "not_normalised", f"{protocol.name} gives no values for {some(failed)}; leave those out"
        )
    return Normalised(dataset, matrix.steps, matrix.features, values)


def _for_table(protocol: Protocol, scale: Scale) -> list[Fitter]:
    by_name: dict[str, list[Fitter]] = {
        "none": [],
        "median-ratio": [fit_median_ratio],
        "total": [fit_total],
        "housekeeping": [partial(fit_housekeeping, genes=protocol.housekeeping)],
        "quantile": [fit_quantile],
        "vsn": [fit_vsn],
    }
    fitters = by_name[protocol.name]
    if scale.log2_per_unit != 1:
        return [_fixed(Rebase(scale.log2_per_unit)), *fitters]
    if scale.additive or protocol.name == "vsn":
        return fitters
    return [*fitters, partial(fit_log, pseudocount=protocol.pseudocount)]


def _for_arrays(name: str, chip: ChipInput, probes: ProbeSets) -> list[Fitter]:
    if name == "mas5":
        return [partial(fit_mas5, chip=chip, probes=probes), _fixed(Log(0.0))]
    members = probes.matches.argsort(kind="stable").argsort()
    summary = partial(fit_probe_summary, members=members, sizes=probes.sizes, names=probes.names)
    if name == "rma":
        return [partial(fit_quantile, ordered=corrected_in_order), _fixed(Log(0.0)), summary]
    return [fit_vsn, summary]


def _fixed(step: Step) -> Fitter:
    return lambda matrix: matrix.then(step)
