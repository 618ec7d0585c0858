"""Reads chip layouts, telling their format by content. Only training needs one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scorer.parts import Chip, InputError, Message, UsageError
from scorer.readers import blame, open_bytes
from sigfmt.data.layouts.cdf import read_binary_cdf, read_text_cdf
from sigfmt.data.layouts.layout import Layout
from sigfmt.data.layouts.pgf import read_pgf
from sigfmt.data.layouts.table import read_layout_table

MAX_BYTES = 2**31


def read_layout(paths: Sequence[Path], chip: Chip) -> Layout:
    """One file, or a PGF and its CLF in either order. A lone PGF finds the CLF of its name."""
    kinds = {_kind(path): path for path in paths}
    if kinds.keys() == {"pgf"}:
        stem = paths[0].name.lower().removesuffix(".gz").removesuffix(".pgf")
        for file in paths[0].parent.iterdir():
            if file.name.lower().removesuffix(".gz") == f"{stem}.clf":
                kinds["clf"] = file
    if kinds.keys() == {"pgf", "clf"}:
        with blame(kinds["pgf"]):
            return read_pgf(_content(kinds["pgf"]), _content(kinds["clf"]))
    if len(paths) > 1 or kinds.keys() & {"pgf", "clf"}:
        raise UsageError(
            "wrong_layout",
            Message("for {layout}, give one file, or a PGF and its CLF"),
            str(paths[0]),
        )
    ((kind, path),) = kinds.items()
    with blame(path):
        if kind == "table":
            with open_bytes(path) as stream:
                return read_layout_table(stream)
        layout = (read_text_cdf if kind == "text" else read_binary_cdf)(content := _content(path))
        if title := kind == "text" and re.search(rb"\[Chip\]\s+Name=([^\r\n]+)", content[: 2**12]):
            layout = replace(layout, title=title[1].decode("latin-1").strip())
        if layout.size == (chip.columns, chip.rows):
            layout.require_named_for(chip, path.name)
        return layout


def _kind(path: Path) -> str:
    with blame(path), open_bytes(path) as stream:
        start = stream.read(2**14)
    if start.startswith(b"#%"):
        return "pgf" if b"#%header1=" in start else "clf"
    return "text" if b"[CDF]" in start[:9] else "binary" if start[:4] == b"C\0\0\0" else "table"


def _content(path: Path) -> bytes:
    content = bytearray()
    with blame(path), open_bytes(path) as stream:
        while block := stream.read(2**22):
            content += block
            if len(content) > MAX_BYTES:
                raise InputError("too_large", f"a layout has at most {MAX_BYTES} bytes")
    return bytes(content)
