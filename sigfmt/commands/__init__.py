"""`sigfmt`. Each command parses its options, makes one library call, and prints."""

import click

from scorer import __version__
from scorer.commands import COMMANDS as SCORING_COMMANDS
from scorer.commands import program
from sigfmt.dependencies import require_packages

COMMANDS = {
    name.rstrip("_"): f"{__name__}.{name}"
    for name in (
        "train",
        "import_",
        "evaluate",
        "cutoffs",
        "report",
        "calibrate",
        "compare",
        "consistency",
    )
}


@click.group(cls=program.Program, modules=COMMANDS | SCORING_COMMANDS)
@click.version_option(__version__, message="sigfmt %(version)s")
@click.pass_context
def sigfmt(context: click.Context) -> None:
    """Learn a diagnostic signature, and ship it as one file. Each --help has an example."""
    if context.invoked_subcommand in COMMANDS:
        require_packages()
