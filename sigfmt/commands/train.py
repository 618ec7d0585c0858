import shlex
from pathlib import Path
from typing import Any

import click

from scorer.commands import program
from scorer.scales import SCALES
from scorer.summary import summary
from sigfmt import training, writer
from sigfmt.assembly import About
from sigfmt.fitters import PROTOCOLS
from sigfmt.learners import LEARNERS
from sigfmt.target import FAMILIES


def _one_of(names: Any) -> click.Choice[str]:
    return click.Choice(list(names), case_sensitive=False)


def _texts(
    _context: click.Context, _option: click.Parameter, value: str | None
) -> list[str] | None:
    return None if value is None else [part.strip() for part in value.split(",")]


def _numbers(
    context: click.Context, option: click.Parameter, value: str | None
) -> list[float] | None:
    parts = _texts(context, option, value)
    return None if parts is None else [click.FLOAT(part, option, context) for part in parts]


@click.command()
@program.data_argument
@click.option("--labels", required=True, type=program.PATH, help="A table with a row a sample.")
@click.option("--target", required=True, metavar="COLUMN", help="The label to predict.")
@click.option("-o", "--output", required=True, type=program.PATH, help="The NAME.sig.h5 to write.")
@click.option("--force", is_flag=True, help="Replace the output if it exists.")
@click.option("--scale", type=_one_of(SCALES), help="The scale of a table's values. Required.")
@click.option("--normalize", type=_one_of(PROTOCOLS), help="Default: total for counts, else none.")
@click.option("--pseudocount", type=float, help="Added before the log. Default: 1 for counts.")
@click.option(
    "--duplicates", type=_one_of(["sum", "mean", "refuse"]), help="For repeated features."
)
@click.option("--id-column", metavar="COLUMN", help="The labels' sample IDs. Default: the first.")
@click.option("--method", type=_one_of(LEARNERS), default="zero-sum", show_default=True)
@click.option("--family", type=_one_of(FAMILIES), help="Default: follows from the target.")
@click.option("--positive", metavar="CLASS", help="What a high score means. Default: the last.")
@click.option("--lambda", "penalty", type=float, help="Default: chosen by cross-validation.")
@click.option("--cutoffs", metavar="A,B", callback=_numbers, help="Scores that part the zones.")
@click.option("--calls", metavar="X,Y,Z", callback=_texts, help="The zones, from low to high.")
@click.option("--seed", type=int, default=0, show_default=True, help="Decides the folds.")
@click.option("--platform", metavar="NAME", help="Where the data was measured.")
@click.option("--id-namespace", metavar="NAME", help="What kind of ID the features have.")
@click.option("--name", help="Default: the target.")
@click.option("--intended-use", metavar="TEXT")
@click.option("--author", "authors", multiple=True, help="May be repeated.")
@click.option("--citation", metavar="TEXT")
@click.option("--licence", metavar="TEXT")
def train(data: tuple[Path, ...], labels: Path, output: Path, force: bool, **options: Any) -> None:
    """Learn a signature from labelled samples.

    \b
    Example:
      sigfmt train examples/leukaemia/training.tsv --scale log2 \\
        --labels examples/leukaemia/training_labels.tsv --target bcr_abl -o bcr_abl.sig.h5
    """
    writer.check_destination(output, force=force, inputs=[*data, labels])
    about = About(**{field: options.pop(field) for field in About._fields})
    signature = training.train(data, labels, about=about, **options)
    writer.write(signature, output, force=force)
    for line in ["", *summary(signature), ""]:
        program.say(line)
    program.say(f"Wrote {output}. Next: sigscore score {shlex.quote(str(output))} NEW_DATA")
