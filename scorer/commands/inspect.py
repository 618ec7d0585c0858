from pathlib import Path

import click
import numpy as np

from scorer.analysis.figures import figure_lines, stored_figures
from scorer.analysis.words import formula
from scorer.commands import output as out
from scorer.commands import program
from scorer.core.chain import Chain
from scorer.opening import load
from scorer.signature import Signature


@click.command()
@program.signature_argument
@program.format_option("text", "json", "tsv")
def inspect(signature_file: Path, style: str) -> None:
    """Show what a signature takes, does and claims. As TSV, just its weights.

    \b
    Example:
      sigscore inspect bcr_abl.sig.h5
    """
    signature = load(signature_file)
    if isinstance(model := signature.pipeline.model, Chain) and style != "tsv":
        _show_chain(signature, list(formula(model, signature.features)), style)
        return
    names = [name.replace("score", "weight", 1) for name in signature.pipeline.model.score_names]
    offsets = np.atleast_1d(signature.offset).tolist()
    rows = list(zip(signature.features, np.atleast_2d(signature.weights).T.tolist(), strict=True))
    note = f"The weights include the calibration's slope of {signature.slope:.6g}."
    with out.destination(None) as stream:
        if style == "json":
            weights = dict(zip(signature.features, signature.weights.T.tolist(), strict=True))
            shown = {"weights": weights, "weights_include_slope": True}
            out.write_json(stream, {"digest": signature.digest, **signature.manifest, **shown})
        elif style == "tsv":
            table = [("feature", names), ("(Intercept)", offsets), *rows]
            out.write_tsv(stream, [[name, *cells] for name, cells in table])
        else:
            rows.sort(key=lambda row: row[::-1], reverse=True)
            out.write_lines(stream, _head(signature))
            out.write_lines(stream, [note] * (signature.slope != 1))
            out.write_lines(stream, _weight_lines(signature, [*rows, ("(offset)", offsets)]))
    if style == "tsv" and signature.slope != 1:
        program.say(note)


def _head(signature: Signature) -> list[str]:
    record = stored_figures(signature.manifest)
    figures = [*figure_lines(record), ""] if record else []
    return [*out.summary_lines(signature.summary()), "", *figures]


def _show_chain(signature: Signature, lines: list[str], style: str) -> None:
    with out.destination(None) as stream:
        if style == "json":
            out.write_json(
                stream, {"digest": signature.digest, **signature.manifest, "formula": lines}
            )
        else:
            out.write_lines(stream, [*_head(signature), *lines])


def _weight_lines(signature: Signature, rows: list[tuple[str, list[float]]]) -> list[str]:
    return [" ".join(f"{name:>13}" for name in signature.pipeline.model.score_names)] + [
        " ".join(f"{weight:>+13.6g}" for weight in weights) + f"  {name}" for name, weights in rows
    ]
