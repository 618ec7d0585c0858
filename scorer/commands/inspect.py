from pathlib import Path

import click

from scorer.commands import output as out
from scorer.commands import program
from scorer.signature import load
from scorer.summary import summary, weight_lines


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
    with out.destination(None) as stream:
        if style == "json":
            weights = dict(zip(signature.features, signature.weights.T.tolist(), strict=True))
            out.write_json(
                stream, {"digest": signature.digest, **signature.manifest, "weights": weights}
            )
        elif style == "tsv":
            model = signature.pipeline.model
            out.write_tsv(
                stream,
                [["feature", *(name.replace("score", "weight", 1) for name in model.score_names)]],
            )
            rows = zip(signature.features, (model.slope * model.weights).T.tolist(), strict=True)
            out.write_tsv(
                stream, [[name, *row] for name, row in [("(Intercept)", model.offsets), *rows]]
            )
        else:
            out.write_lines(stream, [*summary(signature), "", *weight_lines(signature)])
