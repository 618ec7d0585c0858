"""Runs the `sigfmt` and `sigscore` commands and the Python that the docs and the help show."""

import doctest
import importlib
import re
import shlex

import numpy as np
import pytest

import scorer
import sigfmt
from sigfmt.commands import sigfmt as program
from tests.helpers import EXAMPLE, ROOT, read_frame, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.M | re.S)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run_commands(text):
    commands = re.findall(r"^\s*(?:sigfmt|sigscore) (.*)", text.replace("\\\n", " "), re.M)
    for command in commands:
        run(*shlex.split(command, comments=True))
    return len(commands)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_page(page, checkout, signature_file):
    text, names = page.read_text(), {}
    if "-o bcr_abl.sig.h5" not in text:
        (checkout / "bcr_abl.sig.h5").write_bytes(signature_file.read_bytes())
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(code, names)
        else:
            run_commands(code)


def test_the_examples_in_the_help(checkout):
    for name in program.modules:
        assert run_commands(program.get_command(None, name).help), f"{name} has no example"


def test_the_examples_in_the_docstrings(checkout, signature, signature_file):
    (checkout / "bcr_abl.sig.h5").write_bytes(signature_file.read_bytes())
    X = np.random.default_rng(0).normal(size=(60, 20))
    names = {"scorer": scorer, "sigfmt": sigfmt, "np": np, "signature": signature}
    names |= {"table": read_frame(EXAMPLE / "outside.tsv"), "X": X, "y": X[:, 0] > X[:, 1]}
    names["genes"] = [f"gene{at}" for at in range(20)]
    files = [path for top in ("scorer", "sigfmt") for path in (ROOT / top).rglob("*.py")]
    shown = [path.relative_to(ROOT).with_suffix("") for path in files if ">>>" in path.read_text()]
    for path in shown:
        failed, tried = doctest.testmod(importlib.import_module(".".join(path.parts)), globs=names)
        assert (failed, tried > 0) == (0, True), path


def test_links_lead_somewhere():
    for page in [*PAGES, *ROOT.glob("docs/*/*.md"), *(ROOT / "spec").rglob("*.md")]:
        for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / link if link else page
            assert target.exists(), f"{page.name} links to {link}"
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
            assert anchor in anchors, f"{page.name} links to {link}#{anchor}"
