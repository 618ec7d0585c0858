"""A dataset of CEL files."""

from collections.abc import Collection
from pathlib import Path

from scorer.parts import LINEAR, Chip, ChipInput, Message, UsageError
from scorer.readers import as_paths, blame, read_samples, refuse_unused, sample_name, scale_named
from scorer.runtime import in_parallel
from sigfmt.data.dataset import Dataset
from sigfmt.data.joining import Wanted
from sigfmt.data.layouts import read_layout
from sigfmt.data.matrix import RawSample, SampleMatrix
from sigfmt.data.options import FOR_ARRAYS, DataOptions, Protocol, require_protocol


def array_dataset(
    paths: list[Path],
    chip: Chip,
    options: DataOptions,
    wanted: Wanted | None,
    known: Collection[str],
) -> Dataset:
    if not (layout := options.get("layout")):
        raise UsageError("no_layout", Message("CEL files need the chip's layout; give {layout}"))
    if scale_named(options.get("scale")) not in (None, LINEAR):
        raise UsageError("scale_mismatch", Message("CEL files are linear; omit {scale}"))
    for_tables = ("pseudocount", "housekeeping", "duplicates", "column", "aliases")
    refuse_unused("on CEL files", **{name: options.get(name) for name in for_tables})
    name = require_protocol(options.get("normalize") or "rma", FOR_ARRAYS, "CEL files")
    files = as_paths(layout)
    with blame(files[0]):
        found = read_layout(files, chip).named_like(known)
        probes, synonyms = found.on(chip), sorted(set(found.chip_types) - {chip.type})
        input_ = ChipInput(*chip, probes.cells(paired=name == "mas5"), tuple(synonyms))

    def read(path: Path) -> RawSample:
        with blame(path):
            scan = read_samples(path)
            return RawSample.packed(
                input_.select(scan.values, input_.match(scan, input_.cells, None))[0]
            )

    names = [sample_name(path.name) for path in paths]
    chosen = (wanted or Wanted.all_of(names)).among(names, paths)
    samples = list(in_parallel(read, [paths[at] for at in chosen], "Reading arrays"))
    raw = SampleMatrix([names[at] for at in chosen], (), samples)
    return Dataset(input_, raw, list(chosen.values()), Protocol(name, probes=probes))
