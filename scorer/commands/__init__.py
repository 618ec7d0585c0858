"""`sigscore`. Each command parses its options, makes one library call, and prints."""

import click

from scorer.commands.inspect import inspect
from scorer.commands.normalize import normalize
from scorer.commands.program import Program
from scorer.commands.score import score
from scorer.commands.validate import validate
from scorer.version import __version__


@click.group(cls=Program, commands=[score, normalize, validate, inspect])
@click.version_option(__version__, message="sigscore %(version)s")
def sigscore() -> None:
    """Apply a diagnostic signature file to raw data."""
