import shlex
from pathlib import Path
from typing import Any

import click

from scorer.commands import program
from scorer.summary import summary
from sigfmt import training, writer
from sigfmt.assembly import About
from sigfmt.commands import options


@click.command()
@options.learning
@click.option("-o", "--output", required=True, type=program.PATH, help="The NAME.sig.h5 to write.")
@click.option("--force", is_flag=True, help="Replace the output if it exists.")
@options.data
@click.option("--positive", metavar="CLASS", help="What a high score means. Default: the last.")
@click.option(
    "--lambda", "penalty", type=float, help="Or PAM's threshold. Default: by cross-validation."
)
@click.option(
    "--cutoffs", metavar="A,B", callback=options.numbers, help="Scores that part the zones."
)
@click.option(
    "--calls", metavar="X,Y,Z", callback=options.texts, help="The zones, from low to high."
)
@click.option("--platform", metavar="NAME", help="Where the data was measured.")
@click.option("--id-namespace", metavar="NAME", help="What kind of ID the features have.")
@click.option("--name", help="Default: the target.")
@click.option("--intended-use", metavar="TEXT")
@click.option("--author", "authors", multiple=True, help="May be repeated.")
@click.option("--citation", metavar="TEXT")
@click.option("--licence", metavar="TEXT")
def train(
    data: tuple[Path, ...], labels: Path, output: Path, force: bool, **arguments: Any
) -> None:
    """Learn a signature from labelled samples.

    \b
    Example:
      sigfmt train examples/leukaemia/training.tsv --scale log2 \\
        --labels examples/leukaemia/training_labels.tsv --target bcr_abl -o bcr_abl.sig.h5
    """
    writer.check_destination(output, force=force, inputs=[*data, labels])
    about = About(**{field: arguments.pop(field) for field in About._fields})
    signature = training.train(data, labels, about=about, **arguments)
    writer.write(signature, output, force=force)
    for line in ["", *summary(signature), ""]:
        program.say(line)
    program.say(f"Wrote {output}. Next: sigscore score {shlex.quote(str(output))} NEW_DATA")
