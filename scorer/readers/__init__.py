"""Readers turn bytes into `Samples`, and know nothing of signatures."""

import logging
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from scorer.errors import InputError, UsageError, blame, some
from scorer.readers.streams import Stream, open_bytes
from scorer.samples import Samples

log = logging.getLogger(__name__)

FilePath = str | os.PathLike[str]

_RAW_ENDING = re.compile(r"(?<=.)\.(cel|rcc)(\.gz)?$", re.I)
_AFFYMETRIX_STARTS = (b"[CEL]", b"@\0\0\0", b"A\0\0\0", b";\1", b"GeneChip Sequence File")


def as_paths(paths: FilePath | Iterable[FilePath]) -> list[Path]:
    """The files, with each folder replaced by those in it."""
    listed = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not listed:
        raise UsageError("no_input", "no data was given; name at least one file")
    return [file for path in listed for file in _files_of(path)]


def sample_name(file_name: str) -> str:
    """What a raw file's sample is called: its name without folder and extensions."""
    name = re.split(r"[/\\]", file_name)[-1]
    return _RAW_ENDING.sub("", name).removesuffix(".gz")


def read_samples(
    path: Path, *, features: Collection[str] = (), samples: Collection[str] = ()
) -> Samples:
    """Read a file, telling its format by its content.

    The IDs of either the `features` or the `samples` show which way round a table is. Given
    `features`, a reader may leave out all others.
    """
    with blame(path), open_bytes(path) as stream:
        # Each format is imported only when a file needs it.
        match _format(stream):
            case "cel":
                from scorer.readers.cel import read_cel

                return read_cel(stream, sample_name(path.name))
            case "rcc":
                from scorer.readers.rcc import read_rcc

                return read_rcc(stream, sample_name(path.name))
        if _RAW_ENDING.search(path.name) and not stream.peek(64)[:64].strip(b"\0"):
            raise InputError("truncated_file", "the file is empty; copy it again")
        from scorer.readers.table import read_table

        return read_table(stream, features, samples)


def _format(stream: Stream) -> str:
    start = stream.peek(64)[:64]
    if start.startswith(_AFFYMETRIX_STARTS):
        return "cel"
    return "rcc" if b"<header>" in start.replace(b"\0", b"").lower() else "table"


def _files_of(path: Path) -> list[Path]:
    if not os.access(path, os.R_OK) or not path.is_dir():
        return [path]
    files = sorted(file for file in path.iterdir() if file.is_file() and file.name[0] != ".")
    # Instruments' folders also hold sample sheets and reports.
    raw = {file for file in files if _is_raw(file)}
    if raw and (others := [file.name for file in files if file not in raw]):
        log.info("Passed over what is no CEL or RCC file in %s: %s.", path, some(others))
    return sorted(raw) or files or [path]


def _is_raw(file: Path) -> bool:
    if _RAW_ENDING.search(file.name):
        return True
    try:
        with open_bytes(file) as stream:
            return _format(stream) != "table" and ".chp" not in file.name.lower()
    except InputError:
        return False
