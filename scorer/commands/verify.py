from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from scorer.commands import data_options, program
from scorer.commands import output as out
from scorer.commands.exits import Exit
from scorer.signature import load


@click.command()
@program.signature_argument
@data_options.data
@data_options.scale
@data_options.column
@data_options.gene_map
@program.format_option("text", "json")
@program.digest_option
def verify(
    signature_file: Path,
    data: tuple[Path, ...],
    style: str,
    expect_digest: str | None,
    **reading: Any,
) -> None:
    """Say whether ten or more samples look like the signature's own site, lot and scale.

    \b
    Example:
      sigscore verify bcr_abl.sig.h5 examples/leukaemia/outside.tsv
    """
    result = load(signature_file, expect_digest=expect_digest).verify(data, **reading)
    with out.destination(None) as stream:
        if style == "json":
            out.write_json(stream, asdict(result))
        else:
            verdict = "Passed." if result.passed else "Failed."
            out.write_lines(stream, [f"{verdict} {result.finding}", result.advice])
    if not result.passed:
        raise SystemExit(Exit.NO_CALL)
