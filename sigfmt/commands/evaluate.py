from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from scorer.analysis import figure_lines
from scorer.commands import data_options, program
from scorer.commands import output as out
from sigfmt import evaluation
from sigfmt.commands import options


@click.command()
@program.signature_argument
@data_options.data
@options.cohort(required=True)
@program.format_option("text", "json")
def evaluate(signature_file: Path, style: str, **arguments: Any) -> None:
    """Judge a signature on labelled samples that it was not trained on.

    \b
    Example:
      sigfmt evaluate bcr_abl.sig.h5 examples/leukaemia/outside.tsv \\
        --labels examples/leukaemia/outside_labels.tsv --target bcr_abl
    """
    result = evaluation.evaluate(signature_file, **arguments)
    with out.destination(None) as stream:
        if style == "json":
            out.write_json(stream, asdict(result))
        else:
            out.write_lines(stream, _lines(result))


def _lines(result: evaluation.Evaluation) -> list[str]:
    def counted(counts: dict[str, int]) -> str:
        return ", ".join(f"{count} {name}" for name, count in counts.items()) or "none"

    withheld = sum(result.withheld.values())
    lines = [
        f"{result.samples} labelled samples; no call for {withheld} ({counted(result.withheld)})"
    ]
    if not result.held_out:
        lines.append("not held out: these are the samples that the signature was made from")
    if result.right_calls:
        lines.append(f"right calls: {result.right_calls}")
    return [*lines, *figure_lines(asdict(result))]
