"""Finds the files that a user means, and gives each to the reader of its format."""

import codecs
import gzip
import hashlib
import io
import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scorer.core.errors import InputError, UsageError, some
from scorer.core.samples import Samples
from scorer.readers.foreign import foreign
from scorer.readers.names import RAW_ENDING, lone_sample_name, sample_name
from scorer.readers.request import Request
from scorer.readers.streams import Stream, open_bytes, sheet_of
from scorer.readers.usage import blame

log = logging.getLogger(__name__)

FilePath = str | os.PathLike[str]

_QUANTIFICATIONS = ("quant.sf", "quant.sf.gz", "abundance.tsv", "abundance.tsv.gz")
_AFFYMETRIX_STARTS = (b"[CEL]", b"@\0\0\0", b"A\0\0\0", b";\1", b"GeneChip Sequence File")


def as_paths(paths: FilePath | Iterable[FilePath]) -> list[Path]:
    """The files, with each folder or archive replaced by those in it."""
    listed = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not listed:
        raise UsageError("no_input", "no data was given; name at least one file")
    return [one for path in listed for file in _files_of(path) for one in _members_of(file)]


def is_pipe(path: Path) -> bool:
    return str(path) == "-" or (os.path.exists(path) and not path.is_file())  # noqa: PTH110


def read_samples(path: Path, request: Request | None = None, *, digest: bool = False) -> Samples:
    """Read a file, or for "-" standard input, telling its format by content."""
    checksum = hashlib.sha256() if digest else None
    with blame(path), open_bytes(path, checksum.update if checksum else None) as stream:
        samples = _in_its_format(stream, path, replace(request or Request(), file=path))
    return replace(samples, file=str(path), digest=checksum.hexdigest() if checksum else None)


def _in_its_format(stream: Stream, path: Path, request: Request) -> Samples:
    if _is_archive(stream) and path.is_file():
        from scorer.readers.archives import members

        members(path)  # which says why it was not read in place
    # Each format is imported only when a file needs it.
    match _format(stream):
        case "cel":
            from scorer.readers.cel import read_cel

            return read_cel(stream, sample_name(path.name))
        case "rcc":
            from scorer.readers.rcc import read_rcc

            return read_rcc(stream, sample_name(path.name), request)
        case "anndata":
            from scorer.readers.anndata import read_anndata

            if isinstance(stream.raw, gzip.GzipFile) or str(path) == "-":
                raise foreign(
                    "an HDF5 file that is gzipped or piped", "unzip it, and give its path"
                )
            return read_anndata(path, request)
        case "xml":
            from scorer.readers.qpcr.rdml import read_rdml

            return read_rdml(stream)
        case "zip":
            from scorer.readers.archives import MAX_ARCHIVE, zipped_xml

            with zipped_xml(content := stream.read(MAX_ARCHIVE)) as member:
                if member is not None:
                    from scorer.readers.qpcr.rdml import read_rdml

                    return read_rdml(member)
            request = replace(request, sheet=sheet_of(stream) or request.sheet)
            stream = io.BufferedReader(io.BytesIO(content))
    if RAW_ENDING.search(path.name) and not stream.peek(64)[:64].strip(b"\0"):
        raise InputError("truncated_file", "the file is empty; copy it again")
    from scorer.readers.tables.values import read_table

    return read_table(stream, lone_sample_name(path), request)


def _format(stream: Stream) -> str:
    start = stream.peek(64)[:64]
    if start.startswith(_AFFYMETRIX_STARTS):
        return "cel"
    if start.startswith(b"\x89HDF"):
        return "anndata"
    if start.startswith((b"PK\3\4", b"PK\7\x08")):
        return "zip"
    if start.removeprefix(codecs.BOM_UTF8).startswith((b"<?xml", b"<rdml")):
        return "xml"
    return "rcc" if b"<header>" in start.replace(b"\0", b"").lower() else "table"


def _files_of(path: Path) -> list[Path]:
    if not os.access(path, os.R_OK) or not path.is_dir():
        return [path]
    # salmon and kallisto write a folder a sample, with logs beside the one table.
    if tables := [
        file
        for depth in ("", "*/")
        for name in _QUANTIFICATIONS
        for file in path.glob(depth + name)
    ]:
        return sorted(tables)
    files = sorted(file for file in path.iterdir() if file.is_file() and file.name[0] != ".")
    # Instruments' folders also hold sample sheets and reports.
    raw = {file for file in files if _is_raw(file)}
    if raw and (others := [file.name for file in files if file not in raw]):
        log.info("Passed over what is no CEL or RCC file in %s: %s.", path, some(others))
    return sorted(raw) or files or [path]


def _is_archive(stream: Stream) -> bool:
    start = stream.peek(262)
    return start.startswith(b"PK\3\4") or start[257:262] == b"ustar"


def _members_of(file: Path) -> list[Path]:
    """An archive that cannot be listed stays as it is, and gets its error when it is read."""
    if RAW_ENDING.search(file.name) or not os.path.isfile(file):  # noqa: PTH113
        return [file]
    with suppress(InputError), open_bytes(file) as stream:
        if _is_archive(stream):
            from scorer.readers.archives import members

            return [file / name for name in sorted(members(file))] or [file]
    return [file]


def _is_raw(file: Path) -> bool:
    if RAW_ENDING.search(file.name):
        return True
    try:
        with open_bytes(file) as stream:
            return _format(stream) in ("cel", "rcc") and ".chp" not in file.name.lower()
    except InputError:
        return False
