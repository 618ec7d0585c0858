import sys
from pathlib import Path
from typing import Any

import click

from scorer import load
from scorer.commands import Tally, data_options, guard, program
from scorer.commands import output as out
from scorer.core import refuse_unused
from sigfmt.commands.options import page
from sigfmt.reports.signature import signature_page


@click.command()
@program.signature_argument
@click.argument("data", nargs=-1, type=program.PATH)
@click.option(
    "-o", "--output", type=program.PATH, callback=page, help="The page. Default: stdout, in a pipe."
)
@program.force_option
@data_options.scale
@data_options.platform
@data_options.covariates
@data_options.column
@data_options.gene_map
@program.digest_option
def report(
    signature_file: Path,
    data: tuple[Path, ...],
    output: Path | None,
    force: bool,
    expect_digest: str | None,
    **scoring: Any,
) -> None:
    """Write one HTML page on a signature and, with DATA, on each sample's result.

    \b
    Example:
      sigfmt report bcr_abl.sig.h5 examples/leukaemia/outside.tsv -o report.html
    """
    guard.protect(
        [(output, guard.PAGE)], [*data, scoring["covariates"], scoring["gene_map"]], force=force
    )
    if output is None and sys.stdout and sys.stdout.isatty():
        raise click.UsageError("Name the page, as in -o report.html.")
    if not data:
        refuse_unused("without DATA", **scoring)
    signature = load(signature_file, expect_digest=expect_digest)
    tally = Tally(signature)
    batches = map(tally.count, signature.stream_files(data, **scoring)) if data else None
    out.write_text(output, signature_page(signature, batches))
    tally.finish()
