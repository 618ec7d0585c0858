"""A dataset of tables, which may each hold some of the samples."""

import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scorer.parts import (
    FeatureMatch,
    Floats,
    InputError,
    InputLimits,
    Mask,
    Message,
    Pipeline,
    Samples,
    Scale,
    TableInput,
    UsageError,
    loose,
    match_features,
    some,
)
from scorer.readers import Names, blame, entries_of, matched, refuse_unused, scale_named
from sigfmt.data.dataset import Dataset
from sigfmt.data.imputation import impute
from sigfmt.data.joining import Wanted
from sigfmt.data.limits import declared, stored
from sigfmt.data.matrix import SampleMatrix
from sigfmt.data.options import (
    FOR_LOGS,
    FOR_TABLES,
    DataOptions,
    Protocol,
    listed,
    require_protocol,
)
from sigfmt.data.quality import LANE_LIMITS, unamplified, widest_limits

if TYPE_CHECKING:
    from scorer.readers import RunSheet

log = logging.getLogger(__name__)

_NCOUNTER_CONTROL = re.compile(r"(POS|NEG)_[A-H](\s*\([\d.]+\))?", re.I)
_CPG = re.compile(r"cg\d{8}", re.I)


class Purpose(NamedTuple):
    """What a dataset is for, as far as that changes how it is read."""

    makes_signature: bool = True  # if so, a choice of column is stored for the data to come
    prefer_complete: bool = False  # whether features with gaps go, if that leaves plenty
    as_given: bool = False  # for weights from elsewhere: no step that was not asked for
    default_scale: Scale | None = None
    parent: Pipeline | None = None  # whose limits a child keeps


def table_dataset(
    parts: list[Samples], options: DataOptions, wanted: Wanted | None, purpose: Purpose
) -> Dataset:
    if options.get("layout") and not any(part.roles for part in parts):
        raise UsageError("wrong_layout", Message("{layout} is for CEL files and plates; omit it"))
    input_ = _input(parts, options, purpose.default_scale)
    protocol = table_protocol(input_.scale, options, parts[0].housekeeping, purpose)
    limits = declared(listed(options.get("limits")), input_, purpose.parent)
    sound, failed = _patients(parts, input_.scale, plate_layout(options))
    names = [part.names[at] for part, at in sound]
    sheet, ids = wanted or Wanted.all_of(names)
    # A failed lane keeps its row from other samples, unless it was run again.
    wanted = Wanted(sheet, set(ids) - failed.difference(names))
    chosen = wanted.among(names, [part.file for part, _ in sound])
    samples, names = [sound[at] for at in chosen], [names[at] for at in chosen]
    rules = replace(
        widest_limits(input_.scale, signed=True), declared=stored(limits, input_.features)
    )
    values, censored = _lined_up(samples, input_, rules)
    if purpose.as_given and protocol.pseudocount == 0:
        values[values == 0] = np.nan  # which has no logarithm
    places = {name: at for at, name in enumerate(input_.features)}
    input_, values, imputed = impute(input_, values, names, prefer_complete=purpose.prefer_complete)
    if censored is not None:
        censored = censored[:, [places[name] for name in input_.features]]
    raw = SampleMatrix.of(names, input_.features, values)
    codesets = {part.lanes[at].codeset or "" for part, at in samples if part.lanes} - {""}
    dataset = Dataset(input_, raw, list(chosen.values()), protocol, imputed)
    dataset = replace(dataset, censored=censored, limits=limits, codesets=tuple(sorted(codesets)))
    return dataset.without(unamplified(censored)) if censored is not None else dataset


def plate_layout(options: DataOptions) -> "RunSheet | None":
    if not (given := options.get("layout")):
        return None
    from scorer.readers import RunSheet

    first, *others = [given] if isinstance(given, str | os.PathLike) else given
    if others or not (sheet := RunSheet(first, (), None)).wells:
        detail = "for a plate, {layout} is one table with the columns well, sample and target"
        raise UsageError("wrong_layout", Message(detail))
    return sheet


def _patients(
    parts: list[Samples], scale: Scale, layout: "RunSheet | None"
) -> tuple[list[tuple[Samples, int]], set[str]]:
    """Each one's table and position there; but of those whose lane failed, the names."""
    sound, failed, controls = [], set(), []
    entries, _ = entries_of([Names.of(part, scale) for part in parts], layout)
    for part, own in zip(parts, entries, strict=True):
        for at, name in enumerate(part.names):
            figures = LANE_LIMITS.figures(part.lanes[at]) if part.lanes else {}
            if own[at].control:
                controls.append(name)
            elif code := next((code for code, one in figures.items() if not one.passed), None):
                log.warning("Left out %s. %s: %s.", name, code, figures[code])
                failed.add(name)
            else:
                sound.append((part, at))
    if controls:
        log.info("Left out the controls %s.", some(controls))
    return sound, failed


def _lined_up(
    samples: list[tuple[Samples, int]], input_: TableInput, limits: InputLimits
) -> tuple[Floats, Mask | None]:
    """The values, and of Ct which are censored. A large table is copied only once."""
    values, matches = np.empty((len(samples), len(input_))), dict[int, FeatureMatch]()
    match, censored = None, np.zeros(values.shape, bool) if input_.scale.cycles else None
    for row, (part, at) in enumerate(samples):
        if fault := part.faults.get(at):
            raise InputError(fault.code, fault.detail, part.file)
        if id(part) not in matches:
            with blame(part.file or "the data"):
                if match is None or not match.serves(part, None):
                    match = matched(input_, part, np.arange(len(input_)), None)
            matches[id(part)] = match
        own = np.asarray(part.matrix[at : at + 1], float)
        if censored is None:
            values[row] = input_.select(own, matches[id(part)])
        else:
            wells = input_.select_wells(replace(part, matrix=own), matches[id(part)], limits)
            values[row], censored[row] = wells.cycles, wells.slack >= 0
    return values, censored


def _input(parts: list[Samples], options: DataOptions, default: Scale | None) -> TableInput:
    stated = (scale_named(options.get("scale")), *(part.scale for part in parts))
    scales = set(filter(None, stated)) or set(filter(None, [default]))
    if not scales:
        detail = Message("a table does not say what scale it is on; give {scale}")
        raise UsageError("no_scale", detail)
    if len(scales) > 1:
        mixed = some(sorted(map(str, scales)))
        detail = Message("the files and {scale} mix {mixed}; give one kind", mixed=mixed)
        raise UsageError("scale_mismatch", detail)
    scale, duplicates = scales.pop(), options.get("duplicates")
    counts = [Counter(part.features) for part in parts]
    # Later files may spell an ID otherwise; they are matched to the first that has it.
    names: list[str] = []
    for count in counts:
        new = [name for name in count if name and "\n" not in name]
        matches = match_features(new, names, {})
        names += [name for name, (how, _) in zip(new, matches, strict=True) if how == "absent"]
    if controls := sorted(filter(_NCOUNTER_CONTROL.fullmatch, names)):
        log.info("Left out %d nCounter controls: %s.", len(controls), some(controls, 3))
    repeated = sorted({name for count in counts for name, times in count.items() if times > 1})
    if duplicates is None and repeated and not scale.cycles:
        # Reads of one gene add up; probes of one gene each measure all of it.
        duplicates = "sum" if scale.counts else "mean"
        log.info("Taking the %s of repeated features: %s.", duplicates, some(repeated))
    read: DataOptions = {
        "duplicates": duplicates,
        "column": parts[0].column or options.get("column"),
    }
    return table_input(sorted(set(names).difference(controls)), scale, read)


def table_input(features: Sequence[str], scale: Scale, options: DataOptions) -> TableInput:
    duplicates, column = options.get("duplicates") or "refuse", options.get("column")
    if not scale.additive and 2 * sum(map(bool, map(_CPG.match, features[:1000]))) > len(
        features[:1000]
    ):
        detail = "these are methylation probes, whose betas must not be logged; give {scale} value"
        raise UsageError("scale_mismatch", Message(detail))
    if scale.cycles:
        if options.get("duplicates") not in (None, "mean"):
            detail = "replicate wells have their own rule; omit {duplicates}, and see {limits}"
            raise UsageError("unused_option", Message(detail))
        duplicates = "mean"  # of the wells that agree
    return TableInput(scale, tuple(features), duplicates, column and loose(column))


def table_protocol(
    scale: Scale, options: DataOptions, marked: Sequence[str], purpose: Purpose
) -> Protocol:
    genes, pseudocount = listed(options.get("housekeeping")) or None, options.get("pseudocount")
    # Only a signature meets other annotations, which is what a median ratio survives.
    by_depth = "median-ratio" if purpose.makes_signature else "total"
    as_given = purpose.as_given
    default = "housekeeping" if genes else by_depth if scale.counts and not as_given else "none"
    suitable = FOR_LOGS if scale.additive else FOR_TABLES
    name = require_protocol(options.get("normalize") or default, suitable, f"{scale} values")
    if name != "housekeeping":
        refuse_unused(f"when normalising by {name}", housekeeping=genes)
    if pseudocount is not None and (scale.additive or name == "vsn"):
        raise UsageError("bad_pseudocount", Message("no logarithm is taken; omit {pseudocount}"))
    if pseudocount is None and scale.counts:
        pseudocount = 1
    elif pseudocount is None and as_given and name == "none" and not scale.additive:
        pseudocount = 0
    return Protocol(name, pseudocount, genes or marked)
