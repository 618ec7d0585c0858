"""Regenerates docs/figures, or the named sections: python -m benchmarks [SECTION...]"""

import importlib
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import ROOT, Unavailable, machine

# By page of docs/figures, its sections.
PAGES = {
    "new-sites": ["new_sites", "transfer", "qpcr", "verify", "consistency", "published"],
    "safety": ["mistakes", "authoring", "no_signal", "damage", "membership", "mutations"],
    "validation": ["validation"],
    "speed": ["embedding", "tables", "large_table", "arrays", "solver", "commands"],
}
SECTIONS = {
    section: ROOT / "docs" / "figures" / f"{page}.md"
    for page, sections in PAGES.items()
    for section in sections
}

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
    parts = re.split(r"\n(?=## )", SECTIONS[section].read_text())
    at = next((at for at, part in enumerate(parts) if f"benchmarks {section}`" in part), len(parts))
    parts[at : at + 1] = [text]
    SECTIONS[section].write_text("\n".join(parts))
