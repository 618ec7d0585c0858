"""Refuses, before the work, an output that would cost the user a file."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from scorer.container import MAGIC
from scorer.core.errors import Message, UsageError
from scorer.runtime.files import open_descriptor, require_folder, require_no_input

HEAD_BYTES = 2**20  # as much of a file as its kind is judged by

# How the programs' own outputs begin.
RESULTS = (
    r"sample[\t, ]+status[\t, ]+call[\t, ]+(?:score|prob_)[^\n]*[\t, ]reason"
    r"(?:[\t, ]+(?:signature|asserted|run|role|(?:low|high)_score[^\t,\n]*))*\n|"
    r'\[\n\{"sample": "[^\n]*"scorer_version"'
)
HELD_OUT = r"sample.(label|time.event).fold.call.score"
MATCH_LOG = r"file\tfeature\tfound\tmatch\tneeded\n"
PLOT = r'<svg xmlns="[^"]*" viewBox="[^>]*>\n<title>.*\n<style>\nsvg \{ font-family: system-ui'
PAGE = r'<!DOCTYPE html>\n(?s:.*)<p class="quiet">Made by sigfmt '


def protect(
    outputs: Sequence[tuple[Path | None, str]], inputs: Iterable[Path | None], *, force: bool
) -> None:
    """Each output comes with a pattern for the start of a file that it may replace unasked."""
    given, places = list(filter(None, inputs)), set()
    for output, own_kind in outputs:
        path = output or Path("/dev/stdout")
        place = Path(os.path.realpath(path))
        if place in places and place != Path(os.devnull):
            raise UsageError("would_overwrite", "two outputs go here; choose two names", str(path))
        places.add(place)
        if output is None:
            continue
        require_folder(output)
        if output.is_file():
            require_no_input(output, given)
            if open_descriptor(output) is None:
                _require_replaceable(output, own_kind, force=force)


def _require_replaceable(file: Path, own_kind: str, *, force: bool) -> None:
    head = b"?"
    if os.access(file, os.R_OK):
        with file.open("rb") as stream:
            head = stream.read(HEAD_BYTES)
    if head.startswith(MAGIC):
        cause = "this is a signature or another HDF5 file; choose another name"
        raise UsageError("would_overwrite", cause, str(file))
    if head and not force and not re.match(own_kind, head.decode(errors="replace")):
        detail = "the file exists, and is not this command's output; choose another name, or use "
        raise UsageError("would_overwrite", Message(detail + "{force}"), str(file))
