from pathlib import Path
from typing import Any

import click

from scorer.commands import guard, program
from scorer.commands import output as out
from sigfmt import training
from sigfmt.commands import options
from sigfmt.commands.sections import Sectioned
from sigfmt.data.options import FOR_TABLES
from sigfmt.export import writer
from sigfmt.learning.curves import RULES


@click.command(cls=Sectioned)
@options.learning
@options.signature_output
@options.data
@options.event
@click.option("--times", metavar="A,B", callback=options.numbers, help="When to give the survival.")
@click.option(
    "--covariates", metavar="A,B", callback=options.texts, help="Clinical columns of the labels."
)
@click.option("--weights", metavar="COLUMN", help="How much each sample counts.")
@click.option("--balance", is_flag=True, help="Give every class the same total weight.")
@click.option(
    "--folds",
    metavar="N|COLUMN",
    default="10",
    show_default=True,
    help="How many, or each sample's own.",
)
@click.option(
    "--groups",
    metavar="COLUMN",
    help="Samples that share a fold, as one patient's always do.",
)
@click.option(
    "--study",
    metavar="COLUMN",
    help="Learn within these. Default: a column headed study or cohort.",
)
@options.confidence
@click.option(
    "--rule",
    type=options.one_of(RULES),
    default="min",
    show_default=True,
    help="1se takes the smallest model that is about as good as the best.",
)
@click.option(
    "--alpha", type=float, default=1.0, show_default=True, help="From 0, ridge, to 1, lasso."
)
@click.option("--penalty-factors", type=program.PATH, help="A table of features and factors.")
@click.option("--positive", metavar="CLASS", help="What a high score means. Default: the last.")
@click.option(
    "--lambda", "penalty", type=float, help="Or PAM's threshold. Default: by cross-validation."
)
@click.option(
    "--features", "panel", type=program.PATH, help="A list of the features to choose from."
)
@click.option("--max-features", type=int, metavar="N", help="The largest panel.")
@click.option("--threshold", type=float, help="Drop smaller weights, then fit again.")
@click.option(
    "--paired", type=program.PATH, multiple=True, help="Training samples on a second platform."
)
@click.option("--paired-scale", type=options.SCALE, help="The scale of that.")
@click.option(
    "--paired-normalize", type=options.one_of(FOR_TABLES), help="Default: total for counts."
)
@options.aims
@options.figures
@click.option(
    "--held-out", type=program.PATH, metavar="FILE", help="Write each sample's held-out score."
)
@options.description
def train(
    data: tuple[Path, ...],
    labels: Path,
    output: Path,
    force: bool,
    held_out: Path | None,
    **arguments: Any,
) -> None:
    """Learn a signature from labelled samples.

    \b
    Example:
      sigfmt train examples/leukaemia/training.tsv --scale log2 \\
        --labels examples/leukaemia/training_labels.tsv --target bcr_abl -o bcr_abl.sig.h5
    """
    writer.check_destination(output, force=force, inputs=program.input_files())
    if held_out:
        guard.protect([(held_out, guard.HELD_OUT)], program.input_files(), force=force)
        if held_out.resolve() == output.resolve():
            raise click.UsageError("--held-out and --output need two names.")
    folds = arguments["folds"]
    arguments["folds"] = int(folds) if folds.isdecimal() else folds
    about = options.about(arguments)
    signature = training.train(data, labels, about=about, **options.given(arguments))
    if held_out:
        with out.destination(held_out) as stream:
            rows = [list(signature.held_out), *zip(*signature.held_out.values(), strict=True)]
            out.write_tsv(stream, rows, style=out.style_for(held_out, "csv"))
    options.deliver(signature, output, force=force)
