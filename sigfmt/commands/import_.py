from pathlib import Path
from typing import Any

import click

from scorer.commands import program
from sigfmt import importing
from sigfmt.commands import options
from sigfmt.commands.sections import Sectioned
from sigfmt.export import writer


@click.command("import", cls=Sectioned)
@click.argument("weights", type=program.PATH)
@options.signature_output
@click.option(
    "--reference",
    type=program.PATH,
    multiple=True,
    help="Data for the fingerprint, any --normalize and cohort constants.",
)
@options.reading
@click.option("--select", metavar="NAME", help="One signature of a table that has several.")
@click.option(
    "--classes", metavar="LOW,HIGH", callback=options.texts, help="If the score is log odds."
)
@options.description
def import_(weights: Path, output: Path, force: bool, **arguments: Any) -> None:
    """Make a signature from published weights, R's coef(), or a RECIPE.toml.

    \b
    Example:
      sigfmt import examples/leukaemia/weights.tsv --scale log2 \\
        --reference examples/leukaemia/training.tsv -o imported.sig.h5
    """
    writer.check_destination(output, force=force, inputs=program.input_files())
    about = options.about(arguments)
    signature = importing.import_weights(weights, about=about, **options.given(arguments))
    options.deliver(signature, output, force=force)
