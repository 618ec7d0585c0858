"""What is said of a run of scoring once its results are written, and its exit code."""

from collections import Counter

from scorer.commands import program
from scorer.commands.exits import Exit
from scorer.core.errors import CONTROL, ERROR, NO_CALL, some
from scorer.results import Result
from scorer.session import Batch
from scorer.signature import Signature

ERRORS_SHOWN = 10


class Tally:
    def __init__(self, signature: Signature) -> None:
        self.survey = signature.survey()
        self.names: Counter[str] = Counter()
        self.withheld: Counter[str | None] = Counter()
        self.errors: list[Result] = []  # the first few
        self.failed = 0
        self.controls: list[Result] = []

    def count(self, batch: Batch) -> Batch:
        """Gives it back with its reasons in a command's words."""
        batch = self.survey.note(batch)._replace(results=batch.results.spelt(program.flag))
        rows = batch.results.rows
        self.names.update(row.sample for row in rows if row.status != CONTROL)
        self.controls += [row for row in rows if row.code in ("control_passed", "control_failed")]
        self.withheld.update(row.code for row in rows if row.status == NO_CALL)
        errors = [row for row in rows if row.status == ERROR]
        self.errors = [*self.errors, *errors][:ERRORS_SHOWN]
        self.failed += len(errors)
        return batch

    def finish(self, *, strict: bool = False) -> None:
        for row in self.errors:
            about = "" if str(row.detail).startswith(row.sample) else f"sample {row.sample}: "
            program.say(f"error: {about}{row.detail} [{row.code}]")
        if more := self.failed - len(self.errors):
            program.say(f"error: {more} more are in the results")
        spoilt = [row for row in self.controls if row.code == "control_failed"]
        for row in spoilt[:ERRORS_SHOWN]:
            program.say(f"The control {row.sample} failed: {row.detail}.")
        if self.controls:
            program.say(
                f"{len(self.controls) - len(spoilt)} of {len(self.controls)} controls passed."
            )
        if withheld := self.withheld.total():
            reasons = ", ".join(f"{count} {code}" for code, count in self.withheld.items())
            program.say(f"No call for {withheld} of {self.names.total()} samples: {reasons}.")
        if not isinstance(verdict := self.survey.verdict(), str) and not verdict.passed:
            program.say(f"{verdict.finding} {verdict.advice}")
        if twins := [name for name, count in self.names.items() if count > 1]:
            program.say(f"Several samples share an ID, and stand in input order: {some(twins)}.")
        if self.errors:
            raise SystemExit(Exit.INPUT)
        if strict and (withheld or spoilt):
            raise SystemExit(Exit.NO_CALL)
