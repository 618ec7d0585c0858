import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from scorer import Batch, load
from scorer.commands import Tally, data_options, guard, program
from scorer.commands import output as out
from scorer.parts import OutputError
from scorer.readers import refuse_unused
from sigfmt.commands.options import page
from sigfmt.reports.patients import patient_pages
from sigfmt.reports.signature import signature_page


@click.command()
@program.signature_argument
@click.argument("data", nargs=-1, type=program.PATH)
@click.option(
    "-o", "--output", type=program.PATH, callback=page, help="The page. Default: stdout, in a pipe."
)
@click.option("--each", type=program.PATH, metavar="FOLDER", help="Write a page for each patient.")
@program.force_option
@data_options.samples
@data_options.scale
@data_options.platform
@data_options.covariates
@data_options.table
@data_options.gene_map
@program.digest_option
def report(
    signature_file: Path,
    data: tuple[Path, ...],
    output: Path | None,
    each: Path | None,
    force: bool,
    expect_digest: str | None,
    **scoring: Any,
) -> None:
    """Write one HTML page on a signature and, with DATA, on each sample's result.

    \b
    Example:
      sigfmt report bcr_abl.sig.h5 examples/leukaemia/outside.tsv -o report.html
    """
    if output or not each:
        guard.protect([(output, guard.PAGE)], program.input_files(), force=force)
    if not (output or each) and sys.stdout and sys.stdout.isatty():
        raise click.UsageError("Name the page, as in -o report.html.")
    if not data:
        refuse_unused("without DATA", each=each, **scoring)
    signature = load(signature_file, expect_digest=expect_digest)
    tally = Tally(signature)
    batches: Iterable[Batch] | None = None
    if data:
        batches = map(tally.count, signature.stream_files(data, **scoring))
    if each and batches:
        batches = list(batches) if output else batches
        _write_each(each, patient_pages(signature, batches), output, force=force)
    if output or not each:
        out.write_text(output, signature_page(signature, batches))
    tally.finish()


def _write_each(folder: Path, pages: dict[str, str], other: Path | None, *, force: bool) -> None:
    """No page is written until all are made, and each may take its name."""
    if not pages:
        return
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise OutputError(
            "not_written", f"{error.strerror}; name another folder", str(folder)
        ) from None
    outputs = [*(folder / name for name in pages), *filter(None, [other])]
    guard.protect([(path, guard.PAGE) for path in outputs], program.input_files(), force=force)
    for name, text in pages.items():
        out.write_text(folder / name, text)
    program.say(f"Wrote {len(pages)} pages to {folder}.")
