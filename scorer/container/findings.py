"""Gathers a file's defects, each with its place, so that one does not hide the next."""

from collections.abc import Iterator
from contextlib import contextmanager

from scorer.core.errors import Finding, SignatureError

MAX_FINDINGS = 100
DAMAGED = "the file is damaged or was altered; ask its author for a new copy"


class Findings:
    def __init__(self) -> None:
        self.found: list[Finding] = []

    def add(self, code: str, location: str, message: str) -> None:
        self.found.append(Finding(code, location[:200], message))

    @contextmanager
    def at(self, location: str) -> Iterator[None]:
        """Note what goes wrong in the block, and go on after it."""
        try:
            yield
        except SignatureError as error:
            for code, own, message in error.findings:
                self.add(code, own or location, message)

    def settle(self) -> None:
        """Stop here if anything was found, since what follows builds on it."""
        if self.found:
            code, location, message = self.found[0]
            more = f" (and {len(self.found) - 1} more; see `validate`)" * (len(self.found) > 1)
            error = SignatureError(code, f"{location}: {message}{more}")
            error.findings = self.found[:MAX_FINDINGS]
            raise error
