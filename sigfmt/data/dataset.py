"""Gathers training data: samples and features in order of ID, and the protocol that suits them.

The fixed order makes the signature independent of how the files were arranged.
"""

import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from scorer.core.arrays import Mask
from scorer.core.errors import InputError, UsageError, blame, some
from scorer.core.identifiers import loose, match_features
from scorer.core.inputs import Input, TableInput
from scorer.core.samples import Chip, Samples
from scorer.core.scales import LOG2_PER_UNIT, known_scale
from scorer.readers import as_paths, read_samples
from scorer.readers.names import sample_name
from scorer.runtime.parallel import in_parallel
from sigfmt.data.imputation import fill_gaps
from sigfmt.data.joining import MIN_SAMPLES, pair_samples
from sigfmt.data.layouts import read_layout
from sigfmt.data.maps import read_aliases, read_map
from sigfmt.data.matrix import RawSample, Stage
from sigfmt.data.options import DataOptions
from sigfmt.data.quality import LANE_LIMITS, require_usable
from sigfmt.preprocessing import protocols
from sigfmt.preprocessing.protocols import Protocol

log = logging.getLogger(__name__)

_NCOUNTER_CONTROL = re.compile(r"(POS|NEG)_[A-H](\s*\([\d.]+\))?", re.I)


@dataclass(frozen=True)
class Cohort:
    input: Input
    protocol: Protocol
    raw: Stage
    matched: Sequence[str]  # for each sample, the wanted ID that it answers to
    gaps: Mask | None = None  # for a table: the samples x inputs that were filled
    aliases: Collection[tuple[str, str]] = ()  # (feature, another ID for it)

    def without(self, reasons: Mapping[int, str]) -> Self:
        """Leave out samples, by position, and say why."""
        for at, reason in reasons.items():
            log.warning("Left out %s: %s.", self.raw.names[at], reason)
        kept = [at for at in range(len(self.raw)) if at not in reasons]
        if len(kept) < MIN_SAMPLES:
            raise InputError(
                "too_few_samples",
                f"only {len(kept)} samples are sound; repeat the others",
            )
        gaps = None if self.gaps is None else self.gaps[kept]
        return replace(
            self, raw=self.raw.subset(kept), matched=[self.matched[at] for at in kept], gaps=gaps
        )


def gather(
    data: Samples | list[Path],
    wanted: Collection[str],
    options: DataOptions,
    *,
    known: Collection[str] = (),
    prefer_complete: bool = True,
) -> Cohort:
    """The samples whose IDs are `wanted`. A map leads to the `known` features, if there are any."""
    read = partial(
        read_samples, samples=wanted, column=options.get("column"), scale=options.get("scale")
    )
    if isinstance(data, Samples):
        origin, first = "the data", data
    else:
        origin, first = some(list(map(str, data)), 2), read(data[0])
    with blame(origin):
        if first.chip is not None and isinstance(data, list):
            cohort, ids = _arrays(data, first.chip, wanted, options)
        else:
            cohort = _tables(_read_rest(data, first, read), wanted, options, prefer_complete)
            ids = cohort.input.features
        require_usable(cohort.raw, cohort.input, signed=cohort.protocol.takes_negatives)
    if (aliases := options.get("aliases")) is not None:
        cohort = replace(cohort, aliases=read_aliases(aliases, ids))
    if (gene_map := options.get("gene_map")) is None:
        if options.get("map_rule") or options.get("map_column"):
            raise UsageError("unused_option", "--map-rule and --map-column need --map")
        return cohort
    amounts = isinstance(cohort.input, TableInput) and cohort.input.scale not in LOG2_PER_UNIT
    rule = options.get("map_rule") or ("sum" if amounts else "mean")
    if rule != "mean" and not (rule == "sum" and amounts):
        raise UsageError("bad_map_rule", "only counts and linear tables can be summed; use mean")
    pairs = read_map(gene_map, ids, options.get("map_column"), known)
    return replace(cohort, protocol=cohort.protocol.with_genes(pairs, rule))


def _arrays(
    paths: list[Path], chip: Chip, wanted: Collection[str], options: DataOptions
) -> tuple[Cohort, tuple[str, ...]]:
    if not (layout := options.get("layout")):
        raise UsageError("no_layout", "CEL files need the chip's layout; give --layout")
    if options.get("scale") not in (None, "linear") or options.get("pseudocount") is not None:
        raise UsageError("scale_mismatch", "CEL files take no --scale or --pseudocount; omit them")
    files = as_paths(layout)
    with blame(files[0]):
        probes = read_layout(files).on(chip)
        protocol, source = protocols.for_arrays(options.get("normalize"), chip, probes)

    def read(path: Path) -> RawSample:
        with blame(path):
            return RawSample.packed(source.select(read_samples(path), source.cells)[0])

    chosen = pair_samples([sample_name(path.name) for path in paths], wanted, paths)
    samples = list(in_parallel(read, [paths[at] for at in chosen], "Reading arrays"))
    raw = Stage([sample_name(paths[at].name) for at in chosen], (), samples)
    return Cohort(source, protocol, raw, list(chosen.values())), probes.names


def _read_rest(
    data: Samples | list[Path], first: Samples, read: Callable[[Path], Samples]
) -> list[tuple[str, Samples]]:
    if isinstance(data, Samples):
        return [("the data", data)]
    rest = in_parallel(read, data[1:], "Reading files")
    return list(zip(map(str, data), [first, *rest], strict=True))


def _tables(
    parts: list[tuple[str, Samples]],
    wanted: Collection[str],
    options: DataOptions,
    prefer_complete: bool,
) -> Cohort:
    if options.get("layout"):
        raise UsageError("wrong_layout", "--layout is for CEL files; omit it")
    source = _table_input([part for _, part in parts], options)
    rows = []
    for file, part in parts:
        with blame(file):
            values = source.select(part, np.arange(len(source)))
        for at, name in enumerate(part.names):
            if part.lanes and (doubt := LANE_LIMITS.doubt(part.lanes[at])):
                log.warning("Left out %s. %s.", name, doubt)
            else:
                rows.append((name, file, part.faults.get(at), values[at]))
    chosen = pair_samples([row[0] for row in rows], wanted, [row[1] for row in rows])
    for _, file, fault, _ in map(rows.__getitem__, chosen):
        if fault:
            raise InputError(*fault, file)

    names = [rows[at][0] for at in chosen]
    values = np.array([rows[at][3] for at in chosen])
    source, values, gaps = fill_gaps(source, values, names, prefer_complete=prefer_complete)
    housekeeping = options.get("housekeeping") or parts[0][1].housekeeping
    normalize = options.get("normalize") or (
        "housekeeping" if options.get("housekeeping") else None
    )
    protocol = protocols.for_table(
        normalize, source.scale, options.get("pseudocount"), housekeeping
    )
    raw = Stage(names, source.features, list(map(RawSample, values)))
    return Cohort(source, protocol, raw, list(chosen.values()), gaps)


def _table_input(parts: list[Samples], options: DataOptions) -> TableInput:
    scales = {scale for scale in (options.get("scale"), *(part.scale for part in parts)) if scale}
    if not scales:
        raise UsageError("no_scale", "a table does not say what scale it is on; give --scale")
    if len(scales) > 1:
        raise UsageError(
            "scale_mismatch", f"the files and --scale mix {some(sorted(scales))}; give one kind"
        )
    scale, duplicates = known_scale(scales.pop()), options.get("duplicates")
    column = options.get("column")
    counts = [Counter(part.features) for part in parts]
    # Later files may spell an ID otherwise; they are matched to the first that has it.
    names: list[str] = []
    for count in counts:
        new = [name for name in count if name and "\n" not in name]
        matches = match_features(new, names, {})
        names += [name for name, (how, _) in zip(new, matches, strict=True) if how == "absent"]
    features = sorted(names)
    if controls := list(filter(_NCOUNTER_CONTROL.fullmatch, features)):
        log.info("Left out %d nCounter controls: %s.", len(controls), some(controls, 3))
    repeated = sorted({name for count in counts for name, times in count.items() if times > 1})
    if duplicates is None and repeated:
        # Reads of one gene add up; probes of one gene each measure all of it.
        duplicates = "sum" if scale == "counts" else "mean"
        log.info("Taking the %s of repeated features: %s.", duplicates, some(repeated))
    kept = tuple(name for name in features if name not in controls)
    return TableInput(
        scale, kept, duplicates or "refuse", parts[0].column or (column and loose(column))
    )
