"""Regenerates docs/figures.md, or the named sections of it: python -m benchmarks [SECTION...]"""

import importlib
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import ROOT, Unavailable, machine

SECTIONS = [
    "embedding",
    "commands",
    "solver",
    "tables",
    "large_table",
    "arrays",
    "consistency",
    "transfer",
    "new_sites",
    "qpcr",
    "published",
    "validation",
    "verify",
    "mistakes",
    "authoring",
    "membership",
    "no_signal",
    "damage",
]
PAGE = ROOT / "docs" / "figures.md"

for section in sys.argv[1:] or SECTIONS:
    module = importlib.import_module(f"benchmarks.{section}")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            tables = module.measure(Path(scratch))
    except Unavailable as lack:
        print(f"Skipped {section}: {lack}", file=sys.stderr)
        continue
    title, method = module.__doc__.strip().split("\n", 1)
    source = f"`python -m benchmarks {section}`, on {machine()}."
    text = f"## {title.rstrip('.')}\n{method}\n\n{tables}\n\n{source}\n"
    print(text)
    parts = re.split(r"\n(?=## )", PAGE.read_text())
    at = next((at for at, part in enumerate(parts) if f"benchmarks {section}`" in part), len(parts))
    parts[at : at + 1] = [text]
    PAGE.write_text("\n".join(parts))
