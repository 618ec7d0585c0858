import re
from itertools import chain
from pathlib import Path
from typing import Any

import click
import numpy as np

from scorer.commands import data_options, guard, program
from scorer.commands import output as out
from scorer.core.samples import Samples
from scorer.opening import load


@click.command()
@program.signature_argument
@data_options.data
@program.output_option
@program.force_option
@program.table_format_option()
@data_options.samples
@data_options.scale
@data_options.table
@data_options.gene_map
def normalize(
    signature_file: Path,
    data: tuple[Path, ...],
    output: Path | None,
    force: bool,
    style: str | None,
    **stated: Any,
) -> None:
    """Print the model's features after the steps, as features x samples.

    \b
    Example:
      sigscore normalize bcr_abl.sig.h5 examples/leukaemia/outside.tsv
    """
    guard.protect([(output, "")], program.input_files(), force=force)
    table = load(signature_file).normalize_files(data, **stated)
    guard.protect([(output, _own_kind(table))], data, force=force)
    features = zip(table.features, table.values.T, strict=True)
    rows = chain([["feature", *table.names]], ([name, *own.tolist()] for name, own in features))
    with out.destination(output) as stream:
        if (style := style or out.style_for(output, "csv")) == "table":
            out.write_table(stream, list(rows))
        else:
            out.write_tsv(stream, rows, "NA", style)
    if gaps := int(np.isnan(table.values).any(axis=1).sum()):
        program.say(f"{gaps} of {len(table.names)} samples have NA values; `score` says why.")


def _own_kind(table: Samples) -> str:
    """A table of raw data looks the same, so only one of these features and samples counts."""
    cells = ("feature", *table.names)
    header = r"[\t, ]+".join(f'["\']*{re.escape(cell)}"?' for cell in cells)
    rows = (rf"[^\n]*\n[\"']*{re.escape(name)}\"?[\t, ]" for name in table.features[:20])
    return header + "(?=\n)" + "".join(rows)
