from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import click

from scorer.commands import data_options, guard, program
from scorer.commands import output as out
from scorer.commands.tally import Tally
from scorer.opening import load
from scorer.readers.usage import refuse_unused
from scorer.results import Results
from scorer.session import Batch
from scorer.signature import Signature


@click.command()
@program.signature_argument
@data_options.data
@program.output_option
@program.force_option
@program.table_format_option("json")
@data_options.samples
@data_options.scale
@data_options.platform
@data_options.covariates
@data_options.table
@data_options.gene_map
@click.option("--match-log", type=program.PATH, help="Write how each feature matched.")
@click.option("--strict", is_flag=True, help="Exit with 5 if any sample gets no call.")
@program.digest_option
def score(
    signature_file: Path,
    data: tuple[Path, ...],
    output: Path | None,
    force: bool,
    style: str | None,
    match_log: Path | None,
    strict: bool,
    expect_digest: str | None,
    **stated: Any,
) -> None:
    """Give each sample a call, or the reason why there is none.

    \b
    Example:
      sigscore score bcr_abl.sig.h5 examples/leukaemia/outside.tsv
    """
    logs = [(match_log, guard.MATCH_LOG)] if match_log else []
    guard.protect([(output, guard.RESULTS), *logs], program.input_files(), force=force)
    style = style or out.style_for(output, "csv", "json")
    signature = load(signature_file, expect_digest=expect_digest)
    if not signature.pipeline.input.features:
        refuse_unused("on arrays, which have no feature IDs", match_log=match_log)
    batches = signature.stream_files(data, digests=style == "json", **stated)
    tally = Tally(signature)
    with ExitStack() as files:
        if match_log:
            batches = _logging_matches(
                batches, signature, files.enter_context(out.destination(match_log))
            )
        stream = files.enter_context(out.destination(output))
        parts = (tally.count(batch).results for batch in batches)
        _write(stream, parts, style)
    tally.finish(strict=strict)


def _write(stream: TextIO, parts: Iterator[Results], style: str) -> None:
    first = next(parts)
    if style == "table":
        rows = chain(first.rows, *(part.rows for part in parts))
        _write_table(stream, replace(first, rows=tuple(rows)))
        return
    every, columns = chain([first], parts), first.columns
    if style == "json":
        out.write_json_list(stream, (record for part in every for record in part.records()))
    else:
        cells = (map(record.get, columns) for part in every for record in part.cells())
        out.write_tsv(stream, chain([columns], cells), style=style)


def _write_table(stream: TextIO, results: Results) -> None:
    """To fit a screen, cut reasons to codes, and keep one figure a class and one digest."""
    first_shared = results.columns.index("signature")
    shown, later = results.columns[:first_shared], results.columns[first_shared:]
    shared = [name for name in later if name in ("signature", "asserted")]
    shown += [name for name in later if name in ("low_score", "high_score", "run")]
    if any(name.startswith("prob_") for name in shown):
        shown = [name for name in shown if not name.startswith("score_")]
    records, examples = list(results.cells()), dict[str, str]()
    for row, record in zip(results, records, strict=True):
        record["reason"] = row.code
        if row.code:
            examples.setdefault(row.code, f"as in {row.sample}: {row.detail}")
    out.write_table(stream, [shown, *(list(map(record.get, shown)) for record in records)])
    out.write_lines(stream, ["", *(f"{code}, {example}" for code, example in examples.items())])
    out.write_lines(stream, (f"{name}: {records[0][name]}" for name in shared))


def _logging_matches(
    batches: Iterable[Batch], signature: Signature, log: TextIO
) -> Iterator[Batch]:
    out.write_tsv(log, [["file", "feature", "found", "match", "needed"]])
    logged: set[str | None] = set()
    for batch in batches:
        if batch.found and batch.file not in logged:
            logged.add(batch.file)
            out.write_tsv(log, ([batch.file, *row] for row in signature.match_log(batch.found)))
        yield batch
    log.flush()  # so that a full disk shows before either file takes its name
