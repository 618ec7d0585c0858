"""`sigfmt`. Each command parses its options, makes one library call, and prints."""

import click

from scorer.commands import sigscore
from scorer.commands.program import Program
from scorer.version import __version__
from sigfmt.commands.calibrate import calibrate
from sigfmt.commands.compare import compare
from sigfmt.commands.consistency import consistency
from sigfmt.commands.evaluate import evaluate
from sigfmt.commands.import_ import import_
from sigfmt.commands.train import train
from sigfmt.extra import require_extra


@click.group(
    cls=Program,
    commands=[
        train,
        import_,
        evaluate,
        calibrate,
        compare,
        consistency,
        *sigscore.commands.values(),
    ],
)
@click.version_option(__version__, message="sigfmt %(version)s")
@click.pass_context
def sigfmt(context: click.Context) -> None:
    """Learn a diagnostic signature, and ship it as one file."""
    if context.invoked_subcommand not in sigscore.commands:
        require_extra()
