from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from scorer.commands import guard, program
from scorer.commands import output as out
from scorer.readers import refuse_unused
from sigfmt import experiment
from sigfmt.commands import options
from sigfmt.reports.consistency import consistency_report


@click.command()
@options.learning
@options.data
@click.option("--size", type=int, default=20, show_default=True, help="Samples in an internal set.")
@click.option("--draws", type=int, default=200, show_default=True, help="How often to draw one.")
@options.report
@program.force_option
@program.format_option("text", "json")
def consistency(report: Path | None, force: bool, style: str, **arguments: Any) -> None:
    """Measure how often an outside sample gets the diagnosis that the study would have given.

    \b
    Example:
      sigfmt consistency examples/leukaemia/training.tsv --scale log2 --normalize quantile \\
        --labels examples/leukaemia/training_labels.tsv --target bcr_abl --method pam --draws 20
    """
    if report:
        guard.protect([(report, guard.PAGE), (None, "")], program.input_files(), force=force)
    else:
        refuse_unused("without --report", force=force)
    result = experiment.consistency(**options.given(arguments))
    if report:
        out.write_text(report, consistency_report(result))
    with out.destination(None) as stream:
        if style == "json":
            figures = asdict(result)
            del figures["scores"], figures["changed"]
            out.write_json(stream, figures)
        else:
            out.write_lines(stream, _lines(result))


def _lines(result: experiment.Consistency) -> list[str]:
    lines = [
        f"{result.protocol} with {result.method}: {result.draws} draws of {result.size} samples",
        f"{'':<14}{'consistency (95% interval)':<30}kappa",
    ]
    for title, row in {"by value": result.by_value, "by reference": result.by_reference}.items():
        if row is None:
            lines.append(f"{title:<14}none: the protocol cannot run on one sample")
        else:
            kappa = "undefined" if row.kappa is None else f"{row.kappa:.3f}"
            lines.append(f"{title:<14}{row.share!s:<30}{kappa}")
    return lines + ([f"{'gain':<14}{result.gain}"] if result.gain else [])
