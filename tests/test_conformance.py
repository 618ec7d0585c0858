"""The conformance cases: that this scorer passes them, and that they cover the spec."""

import json
import re
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

import scorer
import sigfmt
from benchmarks import mutations
from scorer.container.manifest import validated
from scorer.core.chain import OPERATIONS
from scorer.core.steps import STEPS
from tests import conforming
from tests.helpers import ROOT, made_up, run, trained

SPEC, CASES = ROOT / "spec", conforming.runner.CASES
PAGES = {page: page.read_text() for page in SPEC.rglob("*.md") if page.parent.name != "conformance"}
NUMBER = re.compile(r"\*\*([SVW]\d+)\.\*\*")


def runner(*arguments):
    command = [sys.executable, SPEC / "conformance" / "run.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    return done.returncode, done.stdout.splitlines()[-1]


@pytest.mark.parametrize("parsed", [False, True])
def test_the_scorer_conforms(parsed):
    assert not list(conforming.failures(parsed=parsed))


@pytest.mark.parametrize(("mode", "module"), [([], "scorer"), (["--parsed"], "tests.conforming")])
def test_the_runner_drives_a_command(mode, module):
    only = ["--only", "lanes,V25"]
    assert runner(*mode, *only, sys.executable, "-m", module) == (0, "2 of 2 cases pass")


def test_a_scorer_that_accepts_everything_fails_but_for_valid_files():
    def lenient(_arguments, _given):
        return 0, '[{"findings": []}]'

    passed = [one for one in CASES if not conforming.runner.failure(lenient, one, parsed=False)]
    assert passed == [one for one in CASES if one.get("code", "") is None]
    assert runner("--only", "V25", sys.executable, "-S", "-c", "") == (1, "0 of 1 cases pass")


def test_every_requirement_has_a_case_and_every_case_a_requirement():
    numbers = [number for text in PAGES.values() for number in NUMBER.findall(text)]
    assert sorted(numbers) == sorted({number for one in CASES for number in one["requirements"]})
    assert all(one["requirements"] for one in CASES)


def test_every_must_stands_under_a_number():
    for page, text in PAGES.items():
        for section in re.split(r"^#+ (?!Requirements$)", text, flags=re.M):
            unnumbered = NUMBER.split(section)[0].partition("## Requirements")[0]
            assert "MUST" not in unnumbered, page.name


def test_every_code_has_a_case():
    rows = re.findall(r"^\| `(\w+)` \|(.*?)\|", PAGES[SPEC / "codes.md"], re.M)
    listed = {(status, code) for status, codes in rows for code in re.findall(r"`(\w+)`", codes)}
    seen = {(row["status"], row["reason"]) for one in CASES for row in one.get("results", ())}
    assert seen == listed | {("ok", None)}
    defects = re.findall(r"^\| (`[a-z].*?) \|", PAGES[SPEC / "container.md"], re.M)
    assert {one.get("code") for one in CASES} == {None, *re.findall(r"\w+", " ".join(defects))}


def test_the_cases_cover_the_format_and_their_results_fit_the_schema(monkeypatch):
    monkeypatch.chdir(SPEC / "conformance")
    schema, seen = (
        Draft202012Validator(json.loads((SPEC / "results.schema.json").read_text())),
        set(),
    )
    for case in (case for case in CASES if "results" in case):
        manifest = scorer.load(case["file"]).manifest
        seen |= {
            manifest["model"].get("link", "identity"),
            *(one["kind"] for one in manifest["model"].get("operations", ())),
            manifest["decision"]["rule"],
            *(step["kind"] for step in manifest["steps"]),
        }
        code = 4 * any(row["status"] == "error" for row in case["results"])
        output = run("score", case["file"], *case["arguments"], "--format", "json", code=code)
        schema.validate(json.loads(output.stdout))
    links = {"identity", "logistic", "softmax", "log_hazard"}
    rules = {"cutoffs", "largest", "smallest", "none"}
    assert seen == {kind for kind, _ in STEPS | OPERATIONS} | links | rules


def test_the_cases_are_those_of_their_source(tmp_path):
    source = SPEC / "conformance" / "source" / "make_cases.py"
    subprocess.run([sys.executable, "-B", source, tmp_path], check=True)

    def outline(cases):
        return [(one["name"], one["requirements"], len(one.get("results", ()))) for one in cases]

    assert outline(json.loads((tmp_path / "cases.json").read_text())) == outline(CASES)


def test_each_deliberate_fault_still_has_its_place():
    for file, faults in mutations.FAULTS.items():
        source = (ROOT / "scorer" / file).read_text()
        assert [name for name, (code, _) in faults.items() if source.count(code) != 1] == []


def test_the_writer_keeps_its_own_requirements():
    """The tests of what a file gives away have the rest of W2."""
    frame, parent = made_up()[0], trained()
    child = sigfmt.calibrate(parent, frame + 1, bridge=frame, scale="log2", platform="p")
    for manifest in (parent.manifest, child.manifest):
        stated = [
            key for entry, key, default in validated(manifest)[1] if entry.get(key, ...) == default
        ]
        assert not stated
        assert not re.search(r"\d{4}-\d\d-\d\d", json.dumps(manifest))
        called = [
            one["expected"] for one in manifest["self_test"]["cases"] if one["expected"]["call"]
        ]
        assert min(abs(one["scores"][0]) for one in called) >= 1e-4
    assert "auc" in parent.manifest["performance"]["metrics"]
    assert "auc" not in child.manifest["performance"]["metrics"]
