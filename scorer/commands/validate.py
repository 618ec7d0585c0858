from pathlib import Path

import click

from scorer import validation
from scorer.commands import output as out
from scorer.commands import program
from scorer.commands.exits import Exit


@click.command()
@click.argument("files", metavar="SIG...", nargs=-1, required=True, type=program.PATH)
@program.format_option("text", "json")
@click.option(
    "--parent", type=program.PATH, help="Check that they kept this one's weights; say what is new."
)
@program.digest_option
def validate(
    files: tuple[Path, ...], style: str, parent: Path | None, expect_digest: str | None
) -> None:
    """Check signature files against the format, and run their self-tests.

    \b
    Example:
      sigscore validate bcr_abl.sig.h5
    """
    verdicts = [
        validation.validate(file, parent=parent, expect_digest=expect_digest) for file in files
    ]
    with out.destination(None) as stream:
        if style == "json":
            out.write_json(stream, list(map(_record, verdicts)))
        else:
            out.write_lines(stream, (line for verdict in verdicts for line in _lines(verdict)))
    if not all(verdict.valid for verdict in verdicts):
        raise SystemExit(Exit.SIGNATURE)


def _record(verdict: validation.Verdict) -> dict[str, object]:
    findings = [finding._asdict() for finding in verdict.findings]
    return {
        "file": verdict.file,
        "valid": verdict.valid,
        "digest": verdict.digest,
        "findings": findings,
        **({"changes": verdict.changes} if verdict.changes else {}),
    }


def _lines(verdict: validation.Verdict) -> list[str]:
    if verdict.valid:
        changes = [f"  new against its parent: {', '.join(verdict.changes)}"] * bool(
            verdict.changes
        )
        return [f"{verdict.file}: valid, digest {verdict.digest}", *changes]
    return [
        f"{verdict.file}: invalid",
        *(f"  {code} at {location}: {message}" for code, location, message in verdict.findings),
    ]
