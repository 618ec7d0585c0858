from pathlib import Path

import click
import numpy as np

from scorer.commands import output as out
from scorer.commands import program
from scorer.signature import load


@click.command()
@program.signature_argument
@program.data_argument
@program.output_option
@program.scale_option
def normalize(
    signature_file: Path, data: tuple[Path, ...], output: Path | None, scale: str | None
) -> None:
    """Print the model's features after the steps, as features x samples.

    \b
    Example:
      sigscore normalize bcr_abl.sig.h5 examples/leukaemia/outside.tsv
    """
    out.protect(output, data)
    table = load(signature_file).normalize_files(data, scale=scale)
    rows = zip(table.features, table.values.T.tolist(), strict=True)
    with out.destination(output) as stream:
        out.write_tsv(stream, [["feature", *table.names]])
        out.write_tsv(stream, ([feature, *values] for feature, values in rows), empty="NA")
    if gaps := int(np.isnan(table.values).any(axis=1).sum()):
        program.say(f"{gaps} of {len(table.names)} samples have NA values; `score` says why.")
