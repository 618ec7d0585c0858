"""Tells the formats that are zip archives apart: RDML and workbooks."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from scorer.core.errors import InputError

MAX_ARCHIVE = 2**28


@contextmanager
def zipped_xml(content: bytes) -> Iterator[IO[bytes] | None]:
    """The XML at the top of the archive, where RDML has its data. None for anything else."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            names = archive.namelist()
            if any(name.startswith("apldbio/") for name in names):
                raise InputError(
                    "not_exported", "this is an instrument's own file; export its results"
                )
            own = [name for name in names if name.lower().endswith(".xml") and "/" not in name]
            if not own or {"[content_types].xml", "mimetype"} & set(map(str.lower, names)):
                yield None
                return
            with archive.open("rdml_data.xml" if "rdml_data.xml" in own else own[0]) as member:
                yield member
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError) as error:
        raise InputError(
            "damaged_file", f"this is no readable zip archive ({error!s:.80}); save it again"
        ) from None
