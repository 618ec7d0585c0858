from pathlib import Path

import click

from scorer import validation
from scorer.commands import output as out
from scorer.commands import program
from scorer.errors import Exit


@click.command()
@click.argument("files", metavar="SIG...", nargs=-1, required=True, type=program.PATH)
@program.format_option("text", "json")
def validate(files: tuple[Path, ...], style: str) -> None:
    """Check signature files against the format, and run their self-tests.

    \b
    Example:
      sigscore validate bcr_abl.sig.h5
    """
    verdicts = [validation.validate(file) for file in files]
    with out.destination(None) as stream:
        if style == "json":
            out.write_json(stream, list(map(_record, verdicts)))
        else:
            out.write_lines(stream, (line for verdict in verdicts for line in _lines(verdict)))
    if not all(verdict.valid for verdict in verdicts):
        raise SystemExit(Exit.SIGNATURE)


def _record(verdict: validation.Verdict) -> dict[str, object]:
    findings = [{"code": code, "message": message} for code, message in verdict.findings]
    return {
        "file": verdict.file,
        "valid": verdict.valid,
        "digest": verdict.digest,
        "findings": findings,
    }


def _lines(verdict: validation.Verdict) -> list[str]:
    if verdict.valid:
        return [f"{verdict.file}: valid, digest {verdict.digest}"]
    return [f"{verdict.file}: invalid", *(f"  {finding}" for finding in verdict.findings)]
