"""A file that a release wrote opens, and gives the same results, in every later one."""

import json
from pathlib import Path

import pytest

import scorer
import sigfmt
from scorer.container.manifest import validated
from scorer.core.chain import OPERATIONS
from scorer.core.scales import SCALES
from scorer.core.steps import STEPS
from sigfmt.learning.learners import LEARNERS

FILES = sorted((Path(__file__).parent / "released").glob("format*/*.sig.h5"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_a_released_file_gives_its_results(file, monkeypatch):
    monkeypatch.chdir(file.parent)
    kept = json.loads(Path(file.name.replace(".sig.h5", ".json")).read_text())
    signature = scorer.load(file, expect_digest=kept["digest"])
    signature.self_test.run(signature.pipeline)
    results = signature.score_files(kept["data"], **kept["options"])
    assert "ok" in results.status
    for row, expected in zip(results, kept["results"], strict=True):
        assert [row.sample, row.status, row.call, row.code] == expected[:4]
        scores, probabilities, *further = expected[4:]
        assert [row.further_calls] == (further or [{}])
        assert row.scores == pytest.approx(scores, rel=1e-9, abs=1e-9)
        assert row.probabilities == pytest.approx(probabilities, abs=1e-9)
    assert kept["digest"] in sigfmt.report(signature, kept["data"], **kept["options"])


def test_every_learner_step_and_link_is_kept():
    manifests = [scorer.load(file).manifest for file in FILES]
    assert {one["training"]["method"] for one in manifests if one["training"]} >= set(LEARNERS)
    steps = {(step["kind"], step["version"]) for one in manifests for step in one["steps"]}
    assert steps == set(STEPS)
    operations = [step for one in manifests for step in one["model"].get("operations", ())]
    assert {(one["kind"], one["version"]) for one in operations} == set(OPERATIONS)
    assert {one["input"].get("scale", "linear") for one in manifests} == set(SCALES)
    links = {one["model"].get("link", "identity") for one in manifests}
    assert links == {"identity", "logistic", "softmax", "log_hazard"}


def test_every_optional_field_is_kept():
    fields = [one for file in FILES for one in validated(scorer.load(file).manifest)[1]]
    stated = {key for entry, key, default in fields if entry.get(key, default) != default}
    # A linear model's kind and version have only their defaults.
    assert {key for _, key, _ in fields} - stated == {"kind", "version"}
