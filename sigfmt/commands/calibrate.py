from pathlib import Path
from typing import Any

import click

from scorer.commands import program
from sigfmt import calibration
from sigfmt.commands import options
from sigfmt.commands.sections import Sectioned
from sigfmt.export import writer


@click.command(cls=Sectioned)
@program.signature_argument
@options.data
@options.signature_output
@click.option("--platform", metavar="NAME", required=True, help="Where DATA was measured.")
@click.option(
    "--bridge",
    type=program.PATH,
    multiple=True,
    help="The same samples on SIG's platform: a file or folder.",
)
@click.option("--bridge-scale", type=options.SCALE, help="The bridge's scale, if it is not SIG's.")
@options.labels(required=False)
@options.event
@click.option("--unlabelled", is_flag=True, help="DATA is 20 or more ordinary samples, of any mix.")
@options.confidence
@click.option("--assume-same-case-mix", is_flag=True, help="DATA has the training cohort's mix.")
def calibrate(
    signature_file: Path,
    data: tuple[Path, ...],
    output: Path,
    force: bool,
    **arguments: Any,
) -> None:
    """Carry a signature to the platform of DATA, by a bridge, by labels or with neither.

    \b
    Example:
      sigfmt calibrate bcr_abl.sig.h5 examples/leukaemia/panel_bridge.tsv --scale counts \\
        --platform panel --bridge examples/leukaemia/training.tsv -o panel.sig.h5
    """
    writer.check_destination(output, force=force, inputs=program.input_files())
    child = calibration.calibrate(signature_file, data, **options.given(arguments))
    options.deliver(child, output, force=force)
