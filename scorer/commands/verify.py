from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from scorer.commands import data_options, program
from scorer.commands import output as out
from scorer.commands.exits import Exit
from scorer.opening import load
from scorer.verification.agreement import Agreement
from scorer.verification.sites import Verification


@click.command()
@program.signature_argument
@data_options.data
@click.option(
    "--against",
    type=program.PATH,
    multiple=True,
    metavar="DATA",
    help="The same samples from the former lot, instrument or site.",
)
@data_options.samples
@data_options.scale
@data_options.table
@data_options.gene_map
@program.format_option("text", "json")
@program.digest_option
def verify(
    signature_file: Path,
    data: tuple[Path, ...],
    against: tuple[Path, ...],
    style: str,
    expect_digest: str | None,
    **reading: Any,
) -> None:
    """Say whether ten or more samples look like the signature's own site, lot and scale.

    With --against, say whether five or more samples get the results that they got before.

    \b
    Example:
      sigscore verify bcr_abl.sig.h5 examples/leukaemia/outside.tsv
    """
    signature = load(signature_file, expect_digest=expect_digest)
    result: Agreement | Verification
    if against:
        result = signature.verify_against(data, against, **reading)
        lines = out.summary_lines(result.summary())
        finding = f"{'; '.join(result.failures).capitalize() or 'The two agree'}."
    else:
        result = signature.verify(data, **reading)
        lines, finding = [result.advice], result.finding
        lines += [f"The precision is {result.precision}."] if result.precision else []
    with out.destination(None) as stream:
        if style == "json":
            out.write_json(stream, asdict(result))
        else:
            out.write_lines(
                stream, [f"{'Passed' if result.passed else 'Failed'}. {finding}", *lines]
            )
    if not result.passed:
        raise SystemExit(Exit.NO_CALL)
