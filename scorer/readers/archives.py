"""Reads zip and tar archives in place. A member's path is the archive's, and then its own."""

import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import IO, Any

from scorer.core.errors import InputError
from scorer.readers.foreign import foreign
from scorer.readers.names import RAW_ENDING

MAX_MEMBERS = 20_000
MAX_MEMBER = 2**29  # bytes; the largest CEL files take half of that as text
MAX_ARCHIVE = (
    2**28
)  # of a workbook or RDML, and of a gzipped tar, which is inflated for each member


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError) as error:
        cause = f"this is no readable archive ({error!s:.80}); copy it again, or unpack it"
        raise InputError("damaged_file", cause) from None


def members(path: Path) -> dict[str, Any]:
    """The entries of its CEL and RCC files, by a name that leads nowhere outside it."""
    status = path.stat()
    return _index(path, status.st_mtime_ns, status.st_size)


@lru_cache(8)  # a tar has no index, so each member would walk through all the others
def _index(path: Path, *_version: int) -> dict[str, Any]:
    found: dict[str, Any] = {}
    with _faults():
        entries = list(islice(_entries(path), MAX_MEMBERS + 1))
    for name, size, entry in entries:
        parts = [part for part in name.replace("\\", "/").split("/") if part.strip(".")]
        if len(entries) > MAX_MEMBERS or size > MAX_MEMBER:
            limits = f"{MAX_MEMBERS} files, or one of over {MAX_MEMBER} bytes"
            raise InputError("too_large", f"the archive has over {limits}; unpack it")
        if re.search(r"\.(zip|tar|tgz|tar\.gz)$", name, re.I) and parts[-1][0] != ".":
            raise foreign(f"an archive that holds another, {name:.80}", "unpack the outer one")
        # macOS adds a hidden twin of each file.
        is_raw = entry and parts and RAW_ENDING.search(parts[-1]) and parts[-1][0] != "."
        if is_raw and found.setdefault("/".join(parts), entry) is not entry:
            raise InputError("damaged_file", f"the archive has {name:.80} twice; keep one")
    return found


def _entries(path: Path) -> Iterator[tuple[str, int, Any]]:
    with path.open("rb") as stream:
        start = stream.read(2)
    if start == b"PK":
        with zipfile.ZipFile(path) as zipped:
            yield from ((one.filename, one.file_size, one) for one in zipped.infolist())
        return
    with tarfile.open(path) as tar:
        for one in tar:
            if start == b"\x1f\x8b" and one.offset_data + one.size > MAX_ARCHIVE:
                cause = f"a gzipped tar is read in place up to {MAX_ARCHIVE} bytes; unpack it"
                raise InputError("too_large", cause)
            yield one.name, one.size, one if one.isfile() else None
        # A tar that was cut between two members would just seem to have fewer.
        assert tar.fileobj is not None
        tar.fileobj.seek(tar.offset)
        if tar.fileobj.read(512) != bytes(512):
            raise InputError("truncated_file", "the archive is cut short; copy it again")


@contextmanager
def open_member(path: Path, name: str) -> Iterator[IO[bytes] | None]:
    if (entry := members(path).get(name)) is None:
        raise InputError("unreadable", "the archive has no such CEL or RCC file; check the path")
    with _faults():
        if isinstance(entry, zipfile.ZipInfo):
            with zipfile.ZipFile(path) as zipped, zipped.open(entry) as member:
                yield member
        else:
            with tarfile.open(path) as tar:
                yield tar.extractfile(entry)


@contextmanager
def zipped_xml(content: bytes) -> Iterator[IO[bytes] | None]:
    """The XML at the top of the archive, where RDML has its data. None for a workbook."""
    with _faults(), zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
        own = [name for name in names if name.lower().endswith(".xml") and "/" not in name]
        if any(name.startswith("apldbio/") for name in names):
            raise InputError("not_exported", "this is an instrument's own file; export its results")
        if {"[content_types].xml", "mimetype"} & set(map(str.lower, names)):
            yield None
        elif not own:
            raise foreign("a zip archive with no CEL or RCC files to be read in place", "unpack it")
        else:
            with archive.open("rdml_data.xml" if "rdml_data.xml" in own else own[0]) as member:
                yield member
