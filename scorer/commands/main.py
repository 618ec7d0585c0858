"""`sigscore`. Each command parses its options, makes one library call, and prints."""

import click

from scorer.commands.program import Program
from scorer.version import __version__

COMMANDS = {
    name: f"{__package__}.{name}"
    for name in ("score", "verify", "validate", "inspect", "normalize")
}


@click.group(cls=Program, modules=COMMANDS)
@click.version_option(__version__, message="sigscore %(version)s")
def sigscore() -> None:
    """Apply a diagnostic signature file to raw data. Each --help has an example."""
