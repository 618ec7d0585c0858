"""What several commands share: options, and the delivery of a signature."""

import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from scorer import Signature
from scorer.commands import data_options, program
from scorer.commands import output as out
from scorer.parts import SCALES
from sigfmt.data.options import PROTOCOLS
from sigfmt.export.manifest import About
from sigfmt.export.writer import write
from sigfmt.learning.learners import LEARNERS
from sigfmt.stats.target import FAMILIES

Command = TypeVar("Command", bound=Callable[..., Any])


def one_of(names: Iterable[str]) -> click.Choice[str]:
    return click.Choice(list(names), case_sensitive=False)


SCALE = one_of(SCALES)


def texts(_context: click.Context, _option: click.Parameter, value: str | None) -> list[str] | None:
    return None if value is None else [part.strip() for part in value.split(",")]


def numbers(
    context: click.Context, option: click.Parameter, value: str | None
) -> list[float] | None:
    parts = texts(context, option, value)
    return None if parts is None else [click.FLOAT(part, option, context) for part in parts]


def _together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


reading = _together(
    click.option("--scale", type=SCALE, help="The scale of the values. Tables need it."),
    click.option(
        "--normalize",
        type=one_of(PROTOCOLS),
        help="Default: rma for arrays, median-ratio for counts, else none.",
    ),
    click.option(
        "--layout",
        type=program.PATH,
        multiple=True,
        help="A chip's CDF, PGF or table, or a plate's wells.",
    ),
    click.option(
        "--housekeeping", metavar="A,B", callback=texts, help="Default: as RCC files mark them."
    ),
    click.option("--pseudocount", type=float, help="Added before the log. Default: 1 for counts."),
    click.option(
        "--duplicates", type=one_of(["sum", "mean", "refuse"]), help="For repeated features."
    ),
    data_options.table,
    click.option("--aliases", type=program.PATH, help="A table of features and their other IDs."),
    click.option(
        "--map", "gene_map", type=program.PATH, help="A table that takes features to genes."
    ),
    click.option("--map-column", metavar="COLUMN", help="The map's genes, if it has several."),
    click.option(
        "--map-rule", type=one_of(["sum", "mean"]), help="Default: sum for unlogged tables."
    ),
)


data = _together(data_options.data, reading)


def labels(*, required: bool) -> Callable[[Command], Command]:
    return _together(
        click.option(
            "--labels", required=required, type=program.PATH, help="A table with a row a sample."
        ),
        click.option("--target", metavar="COLUMN", help="The label to use."),
        click.option(
            "--id-column", metavar="COLUMN", help="The labels' sample IDs. Default: the first."
        ),
    )


def page(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """A page under another ending would not open, and might replace a table."""
    if path and path.suffix.lower() not in (".html", ".htm") and not path.is_char_device():
        raise click.BadParameter(f"{path} must end in .html. For a PDF, print the page.")
    return path


confidence = click.option(
    "--confidence", type=float, metavar="P", help="Withhold calls that are less sure. Default: 0.8."
)
report = click.option(
    "--report", type=program.PATH, callback=page, help="Write an HTML page with the figures."
)

event = click.option(
    "--event", metavar="COLUMN", help="For survival: 1 if the time ends in an event."
)

learning = _together(
    labels(required=True),
    click.option("--family", type=one_of(FAMILIES), help="Default: follows from the target."),
    click.option(
        "--method",
        type=one_of(LEARNERS),
        default="zero-sum",
        show_default=True,
        help="The learner.",
    ),
    click.option("--seed", type=int, default=0, show_default=True, help="Decides what is random."),
)

new_file = _together(
    click.option(
        "-o", "--output", required=True, type=program.PATH, help="The NAME.sig.h5 to write."
    ),
    click.option("--force", is_flag=True, help="Replace the output if it exists."),
)
limits = click.option(
    "--limit",
    "limits",
    multiple=True,
    metavar="RULE",
    help='As "mean(A,B) >= 60", "ct <= 35" or "-5 <= score <= 5". May be repeated.',
)
signature_output = _together(
    new_file,
    click.option(
        "--max-missing",
        type=float,
        metavar="N",
        help="Gaps to fill in a sample: a number, or a fraction.",
    ),
    limits,
    click.option("--id-namespace", metavar="NAME", help="What kind of ID the features have."),
    click.option("--annotation", metavar="NAME", help="Their release, such as GENCODE 44."),
    click.option("--value-unit", metavar="NAME", help="What the values are, such as TPM."),
)

zones = _together(
    click.option("--cutoffs", metavar="A,B", callback=numbers, help="Scores that part the zones."),
    click.option("--calls", metavar="X,Y,Z", callback=texts, help="The zones, from low to high."),
)
aims = _together(
    click.option(
        "--sensitivity",
        type=float,
        metavar="S",
        help="Choose a cut-off that rules out, as for 0.95.",
    ),
    click.option(
        "--specificity",
        type=float,
        metavar="S",
        help="Choose one that rules in. Both leave a grey zone.",
    ),
)
figures = _together(
    click.option(
        "--by", metavar="COLUMN", help="Also give the figures by this. Default: by study."
    ),
    click.option(
        "--prevalence", type=float, metavar="P", help="Also give predictive values for this."
    ),
)


def cohort(*, required: bool) -> Callable[[Command], Command]:
    """Labelled samples that a signature is to score."""
    return _together(
        labels(required=required),
        event,
        click.option(
            "--positive", metavar="CLASS", help="What a high score means, if SIG has no classes."
        ),
        figures,
        data_options.samples,
        data_options.scale,
        data_options.platform,
        data_options.table,
        data_options.gene_map,
    )


description = _together(
    zones,
    click.option("--platform", metavar="NAME", help="Where the data was measured."),
    click.option("--name", help="What to call the signature."),
    click.option("--intended-use", metavar="TEXT", help="Which patients and question it is for."),
    click.option("--author", "authors", metavar="NAME", multiple=True, help="May be repeated."),
    click.option("--citation", metavar="TEXT", help="What its users should cite."),
    click.option("--licence", metavar="TEXT", help="The terms of its use."),
    click.option("--doi", metavar="DOI", help="That of its paper or its deposit."),
    click.option("--organism", metavar="NAME", help="Such as Homo sapiens."),
    click.option("--specimen", metavar="TEXT", help="Such as whole blood."),
    click.option("--time-unit", metavar="NAME", help="Of survival times, such as months."),
    click.option(
        "--accession",
        "accessions",
        metavar="ID",
        multiple=True,
        help="Of the training data. May be repeated.",
    ),
)


def given(arguments: dict[str, Any]) -> dict[str, Any]:
    """Without the options that may be repeated, and were not given at all."""
    return {name: value for name, value in arguments.items() if value != ()}


def about(arguments: dict[str, Any]) -> About:
    """Take the description's options out of a command's arguments."""
    return About(**{field: arguments.pop(field) for field in About._fields})


def deliver(signature: Signature, output: Path, *, force: bool) -> None:
    write(signature, output, force=force)
    for line in ["", *out.summary_lines(signature.summary()), ""]:
        program.say(line)
    file = shlex.quote(str(output))
    program.say(f"Wrote {output}. Next:")
    program.say(f"  read it       sigfmt report {file} -o report.html")
    program.say(f"  test it       sigfmt evaluate {file} NEW_DATA --labels FILE --target COLUMN")
    program.say(f"  diagnose      sigscore score {file} NEW_DATA")
    program.say("  other assay   sigfmt calibrate --help")
