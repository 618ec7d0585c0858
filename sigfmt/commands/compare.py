from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
import numpy as np

from scorer.commands import data_options, guard, program
from scorer.commands import output as out
from scorer.parts import OutputError, some
from scorer.readers import refuse_unused
from sigfmt import comparison
from sigfmt.commands import options
from sigfmt.data.options import FOR_TABLES
from sigfmt.reports.comparison import comparison_report


@click.command()
@click.argument("first", metavar="A", type=program.PATH)
@click.argument("second", metavar="B", type=program.PATH)
@click.option("--scale", type=options.SCALE, help="Of both. Default for tables: log2.")
@click.option("--scale-b", "second_scale", type=options.SCALE, help="Of B, if it differs.")
@click.option("--normalize", type=options.one_of(FOR_TABLES), help="Default: total for counts.")
@click.option("--normalize-b", "second_normalize", type=options.one_of(FOR_TABLES), help="For B.")
@click.option("--map", "gene_map", type=program.PATH, help="A table that takes B's IDs to A's.")
@data_options.table
@click.option("-o", "--output", type=program.PATH, help="A folder for the three tables.")
@options.report
@program.force_option
@click.option("--signature", type=program.PATH, help="Add its scores on A and B to the report.")
@program.format_option("text", "json")
def compare(
    first: Path,
    second: Path,
    output: Path | None,
    report: Path | None,
    signature: Path | None,
    force: bool,
    style: str,
    **arguments: Any,
) -> None:
    """Split the differences between two tables of the same samples, and check their pairing.

    \b
    Example:
      sigfmt compare examples/leukaemia/training.tsv examples/leukaemia/panel_bridge.tsv \\
        --scale log2 --scale-b counts --signature bcr_abl.sig.h5 --report comparison.html
    """
    if output and output.suffix.lower() == ".html":
        raise click.UsageError("-o is a folder for the tables; give the page with --report.")
    if signature and not report:
        raise click.UsageError("--signature needs --report.")
    if not output and not report:
        refuse_unused("without -o or --report", force=force)
    outputs: list[tuple[Path | None, str]] = [(report, guard.PAGE)] if report else []
    if output and output.is_dir():
        outputs += _replaceable(output)
    guard.protect(outputs, program.input_files(), force=force)
    result = comparison.compare(first, second, **arguments)
    page = comparison_report(result, signature) if report else ""
    tables = {"samples": result.sample_table(), "features": result.feature_table()}
    # No file takes its name until all are written.
    with ExitStack() as files:
        if output is not None:
            _save(result, tables, output, files)
        if report:
            print(page, end="", file=files.enter_context(out.destination(report)), flush=True)
    with out.destination(None) as stream:
        if style == "json":
            out.write_json(
                stream, {"explained": result.explained, "mismatched": result.mismatched, **tables}
            )
        else:
            out.write_lines(stream, _lines(result, tables["features"]["correlation"]))


def _replaceable(folder: Path) -> list[tuple[Path | None, str]]:
    """The adjusted values look like any data, so they are known by the tables beside them."""
    beside = (folder / "features.tsv").exists() and (folder / "samples.tsv").exists()
    return [
        (folder / "samples.tsv", "sample\teffect\tcorrelation\t"),
        (folder / "features.tsv", "feature\teffect\tcorrelation\t"),
        (folder / "adjusted.tsv", "feature\t" if beside else "(?!)"),
    ]


def _save(
    result: comparison.Comparison,
    tables: dict[str, dict[str, list[Any]]],
    folder: Path,
    written: ExitStack,
) -> None:
    adjusted = zip(result.features, result.adjusted.T.tolist(), strict=True)
    files = {
        name: [list(table), *zip(*table.values(), strict=True)] for name, table in tables.items()
    }
    files["adjusted"] = [
        ["feature", *result.samples],
        *([name, *values] for name, values in adjusted),
    ]
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise OutputError(
            "not_written", f"{error.strerror}; choose a folder", str(folder)
        ) from None
    for name, rows in files.items():
        stream = written.enter_context(out.destination(folder / f"{name}.tsv"))
        out.write_tsv(stream, rows)
        stream.flush()


def _lines(result: comparison.Comparison, correlations: list[float]) -> list[str]:
    worst = [
        f"{result.features[at]} ({correlations[at]:.2f})" for at in np.argsort(correlations)[:5]
    ]
    return [
        f"{len(result.samples)} samples and {len(result.features)} features are in both tables.",
        f"Sample and feature effects explain {result.explained:.1%} of the squared differences.",
        f"After adjustment, features correlate {np.median(correlations):.2f} (median).",
        f"They agree least in {some(worst)}.",
        f"{len(result.mismatched)} samples match another better than their namesake.",
        *(f"  {name} in A matches {other} in B" for name, other in result.mismatched.items()),
    ]
