import sys
from pathlib import Path
from typing import Any, cast

import click

from scorer import load
from scorer.commands import Tally, data_options, guard, program
from scorer.commands import output as out
from scorer.parts import OutputError
from scorer.readers import refuse_unused
from sigfmt.commands import options
from sigfmt.reports.patients import patient_pages
from sigfmt.reports.signature import ReportOptions, SignaturePage, scoring


@click.command()
@program.signature_argument
@click.argument("data", nargs=-1, type=program.PATH)
@click.option(
    "-o",
    "--output",
    type=program.PATH,
    callback=options.page,
    help="The page. Default: stdout, in a pipe.",
)
@click.option("--each", type=program.PATH, metavar="FOLDER", help="Write a page for each patient.")
@click.option("--svg", type=program.PATH, metavar="FOLDER", help="Save each plot as a file too.")
@program.force_option
@options.cohort(required=False)
@data_options.covariates
@program.digest_option
def report(
    signature_file: Path,
    data: tuple[Path, ...],
    output: Path | None,
    each: Path | None,
    svg: Path | None,
    force: bool,
    expect_digest: str | None,
    **stated: Any,
) -> None:
    """Write one HTML page on a signature and, with DATA, on each sample's result.

    With --labels, add the figures and plots of a validation.

    \b
    Example:
      sigfmt report bcr_abl.sig.h5 examples/leukaemia/outside.tsv -o report.html
    """
    has_page = bool(output) or not (each or svg)
    if has_page:
        guard.protect([(output, guard.PAGE)], program.input_files(), force=force)
    if has_page and not output and sys.stdout and sys.stdout.isatty():
        raise click.UsageError("Name the page, as in -o report.html.")
    if not data:
        refuse_unused("without DATA", each=each)
    signature = load(signature_file, expect_digest=expect_digest)
    tally = Tally(signature)
    batches, cohort = scoring(signature, data or None, cast(ReportOptions, stated))
    batches = batches and map(tally.count, batches)
    if each and batches:
        batches = list(batches) if output or svg else batches
        _write_all(each, patient_pages(signature, batches), guard.PAGE, output, force=force)
    if has_page or svg:
        page = SignaturePage(signature, batches, cohort)
        if svg:
            _write_all(svg, page.svgs(), guard.PLOT, output, force=force)
        if has_page:
            out.write_text(output, page.html())
    tally.finish()


def _write_all(
    folder: Path, texts: dict[str, str], kind: str, page: Path | None, *, force: bool
) -> None:
    """No file is written until all are made, and each may take its name."""
    if not texts:
        return
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise OutputError(
            "not_written", f"{error.strerror}; name another folder", str(folder)
        ) from None
    outputs = [(folder / name, kind) for name in texts] + [(page, guard.PAGE)] * bool(page)
    guard.protect(outputs, program.input_files(), force=force)
    for name, text in texts.items():
        out.write_text(folder / name, text)
    program.say(f"Wrote {len(texts)} {'pages' if kind == guard.PAGE else 'plots'} to {folder}.")
