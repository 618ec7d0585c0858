from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import click

from scorer.commands import output as out
from scorer.commands import program
from scorer.errors import Exit, some
from scorer.results import ERROR, NO_CALL, Results
from scorer.signature import load


@click.command()
@program.signature_argument
@program.data_argument
@program.output_option
@program.format_option("tsv", "json")
@program.scale_option
@program.platform_option
@click.option("--covariates", type=program.PATH, help="A table of them, with a row a sample.")
@click.option("--column", help="The values to read, if the signature does not say.")
@click.option("--match-log", type=program.PATH, help="Write how each feature matched.")
@click.option("--strict", is_flag=True, help="Exit with 5 if any sample gets no call.")
@program.digest_option
def score(
    signature_file: Path,
    data: tuple[Path, ...],
    output: Path | None,
    style: str,
    scale: str | None,
    platform: str | None,
    covariates: Path | None,
    column: str | None,
    match_log: Path | None,
    strict: bool,
    expect_digest: str | None,
) -> None:
    """Give each sample a call, or the reason why there is none.

    \b
    Example:
      sigscore score bcr_abl.sig.h5 examples/leukaemia/outside.tsv
    """
    for written in (output, match_log):
        out.protect(written, [*data, *filter(None, [covariates])])
    signature = load(signature_file, expect_digest=expect_digest)
    found: dict[Path, Sequence[str]] = {}
    results = signature.score_files(
        data,
        scale=scale,
        platform=platform,
        covariates=covariates,
        column=column,
        on_read=(lambda path, read: found.update({path: read.features})) if match_log else None,
    )
    if match_log:
        with out.destination(match_log) as stream:
            out.write_tsv(stream, [["file", "feature", "found", "match", "needed"]])
            for path in sorted(found):
                out.write_tsv(
                    stream, ([str(path), *row] for row in signature.match_log(found[path]))
                )
    with out.destination(output) as stream:
        if style == "json":
            out.write_json(stream, list(results.records()))
        else:
            header = list(next(results.records()))
            out.write_tsv(stream, chain([header], (list(r.values()) for r in results.records())))
    _summarise(results)
    statuses = set(results.status)
    if ERROR in statuses:
        raise SystemExit(Exit.INPUT)
    if strict and NO_CALL in statuses:
        raise SystemExit(Exit.NO_CALL)


def _summarise(results: Results) -> None:
    errors = [row for row in results if row.status == ERROR]
    for row in errors[:10]:
        detail = str(row.reason).partition(": ")[2]
        about = "" if detail.startswith(row.sample) else f"sample {row.sample}: "
        program.say(f"error: {about}{detail} [{row.code}]")
    if len(errors) > 10:
        program.say(f"error: {len(errors) - 10} more are in the results")
    if withheld := Counter(row.code for row in results if row.status == NO_CALL):
        reasons = ", ".join(f"{count} {code}" for code, count in withheld.items())
        program.say(f"No call for {withheld.total()} of {len(results)} samples: {reasons}.")
    if twins := [name for name, count in Counter(results.sample).items() if count > 1]:
        program.say(f"Several samples share an ID, and stand in input order: {some(twins)}.")
