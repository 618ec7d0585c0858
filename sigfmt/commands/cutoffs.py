from pathlib import Path
from typing import Any

import click

from scorer.commands import program
from sigfmt import recutting
from sigfmt.commands import options
from sigfmt.export import writer


@click.command()
@program.signature_argument
@click.argument("data", nargs=-1, type=program.PATH)
@options.new_file
@options.zones
@options.aims
@options.limits
@options.cohort(required=False)
def cutoffs(
    signature_file: Path, data: tuple[Path, ...], output: Path, force: bool, **arguments: Any
) -> None:
    """Give a signature other cut-offs or limits: as stated, or as chosen on labelled DATA.

    \b
    Example:
      sigfmt cutoffs bcr_abl.sig.h5 --cutoffs -1,1 -o grey_zone.sig.h5
    """
    writer.check_destination(output, force=force, inputs=program.input_files())
    child = recutting.cutoffs(signature_file, data or None, **options.given(arguments))
    options.deliver(child, output, force=force)
