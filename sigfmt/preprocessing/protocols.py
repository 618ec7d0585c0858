"""The chains of steps that take raw values to normalised log2 ones."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from scorer.core.errors import InputError, UsageError, some
from scorer.core.inputs import ChipInput
from scorer.core.samples import Chip
from scorer.core.scales import LOG2_PER_UNIT
from scorer.core.steps import Step
from scorer.core.steps.log import Log
from scorer.core.steps.rebase import Rebase
from sigfmt.data.layouts.layout import ProbeSets
from sigfmt.data.matrix import Stage
from sigfmt.preprocessing.fitters.aggregate import fit_aggregate
from sigfmt.preprocessing.fitters.housekeeping import fit_housekeeping
from sigfmt.preprocessing.fitters.log import fit_log
from sigfmt.preprocessing.fitters.mas5 import fit_mas5, mas5_cells
from sigfmt.preprocessing.fitters.probe_summary import fit_probe_summary
from sigfmt.preprocessing.fitters.quantile import fit_quantile
from sigfmt.preprocessing.fitters.rma_background import corrected_in_order
from sigfmt.preprocessing.fitters.total import fit_total
from sigfmt.preprocessing.fitters.vsn import fit_vsn

Fitter = Callable[[Stage], Stage]

FOR_LOGS = ("none", "quantile")
FOR_TABLES = ("none", "total", "housekeeping", "quantile", "vsn")
FOR_ARRAYS = ("rma", "vsn-rma", "mas5")
PROTOCOLS = (*FOR_TABLES, *FOR_ARRAYS)


@dataclass(frozen=True)
class Protocol:
    name: str
    fitters: Sequence[Fitter]

    @property
    def takes_negatives(self) -> bool:
        return self.name == "vsn"

    def fit(self, stage: Stage) -> Stage:
        """The last stage, with its values worked out."""
        for fitter in self.fitters:
            stage = fitter(stage)
        stage = stage.settled(stage.matrix()) if stage.pending else stage
        finite = (np.isfinite(sample.stored).all() for sample in stage.source)
        if failed := [name for name, fine in zip(stage.names, finite, strict=True) if not fine]:
            raise InputError(
                "not_normalised", f"{self.name} gives no values for {some(failed)}; leave those out"
            )
        return stage

    def with_genes(self, pairs: Collection[tuple[str, str]], rule: str) -> "Protocol":
        """Amounts are summed before anything else, and logs are averaged after everything."""
        fitter = partial(fit_aggregate, pairs=pairs, rule=rule)
        return Protocol(
            self.name, [fitter, *self.fitters] if rule == "sum" else [*self.fitters, fitter]
        )


def for_table(
    name: str | None, scale: str, pseudocount: float | None, housekeeping: Sequence[str]
) -> Protocol:
    logged = scale in LOG2_PER_UNIT
    name = name or ("total" if scale == "counts" else "none")
    _require_among(name, FOR_LOGS if logged else FOR_TABLES, f"a table of {scale} values")
    if pseudocount is not None and (logged or name == "vsn"):
        raise UsageError("bad_pseudocount", "no logarithm is taken here; omit --pseudocount")
    fitters: dict[str, list[Fitter]] = {
        "none": [],
        "total": [fit_total],
        "housekeeping": [partial(fit_housekeeping, genes=housekeeping)],
        "quantile": [fit_quantile],
        "vsn": [fit_vsn],
    }
    if scale == "log2" or name == "vsn":
        return Protocol(name, fitters[name])
    if logged:
        return Protocol(name, [_fixed(Rebase(LOG2_PER_UNIT[scale])), *fitters[name]])
    if pseudocount is None and scale == "counts":
        pseudocount = 1
    return Protocol(name, [*fitters[name], partial(fit_log, pseudocount=pseudocount)])


def for_arrays(name: str | None, chip: Chip, probes: ProbeSets) -> tuple[Protocol, ChipInput]:
    """The protocol, and the cells that it takes: in rising order, which reads and packs best."""
    name = name or "rma"
    _require_among(name, FOR_ARRAYS, "CEL files")
    if name == "mas5":
        source = ChipInput(*chip, mas5_cells(probes))
        return Protocol(
            name, [partial(fit_mas5, chip=source, probes=probes), _fixed(Log(0.0))]
        ), source
    # A cell that serves several probe sets is taken once for each.
    order = probes.matches.argsort(kind="stable")
    summary = partial(
        fit_probe_summary, members=order.argsort(), sizes=probes.sizes, names=probes.names
    )
    rma = [partial(fit_quantile, ordered=corrected_in_order), _fixed(Log(0.0))]
    fitters: list[Fitter] = [*(rma if name == "rma" else [fit_vsn]), summary]
    return Protocol(name, fitters), ChipInput(*chip, probes.matches[order])


def _fixed(step: Step) -> Fitter:
    return lambda stage: stage.then(step)


def _require_among(name: str, names: Sequence[str], data: str) -> None:
    if name not in names:
        raise UsageError(
            "wrong_protocol", f"--normalize {name} does not suit {data}; use {', '.join(names)}"
        )
