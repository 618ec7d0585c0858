import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sigfmt
from sigfmt.reports.rounding import percentages_of, scores_of
from tests.helpers import made_up, run, save, trained
from tests.sigfmt.reports.test_reports import opened, words

NEW = made_up("ct", 4, seed=1)[0]
ZONES = {"cutoffs": (-0.1, 0.1), "calls": ("unlikely", "indeterminate_after_review", "likely")}


def test_a_page_is_the_same_whoever_else_is_in_the_run():
    together = sigfmt.patient_reports(trained("ct"), NEW)
    assert list(together) == [f"{name}.html" for name in NEW.index]
    assert sigfmt.patient_reports(trained("ct"), NEW[:1]) == {"s000.html": together["s000.html"]}


def test_a_page_has_the_call_first_and_names_nobody_else(tmp_path):
    signature = sigfmt.calibrate(
        trained(), made_up("ct")[0], scale="ct", platform="Q", bridge=made_up()[0]
    )
    wells = NEW.stack().rename_axis(["sample", "target"]).reset_index(name="ct")
    wells.loc[len(wells)] = ["s001 no RT", signature.features[0], 38]
    wells.to_csv(plate := tmp_path / "s000_s001.csv", index=False)
    page, result = sigfmt.patient_reports(signature, plate)["s000.html"], signature.score(NEW)[0]
    assert re.search("<h1>.*?>(.*?)<", page)[1] == result.call
    assert "s001" not in page
    for part in (
        "95% interval",
        "Misfit",
        "Within",
        "Blank control 1 Passed",
        signature.digest,
        "Reviewed by",
    ):
        assert part in words(page)


def test_a_withheld_score_is_not_shown():
    signature = trained("ct", limits=("score <= 50",))
    values = NEW[:1] + np.random.default_rng(0).normal(0, 3, NEW.shape[1])
    (page,), (result,) = sigfmt.patient_reports(signature, values).values(), signature.score(values)
    assert result.status == "no_call"
    assert "No call" in words(page)
    assert f"{result.score:.2f}" not in words(page)
    assert 'class="track"' not in page


@given(st.floats(0, 1), st.floats(-9, 0), st.floats(-9, 0))
def test_no_number_is_shown_with_two_calls(cutoff, above, below):
    signature = sigfmt.import_weights(
        {"A": 1, "B": -1}, scale="log2", classes=["a", "b"], cutoffs=[cutoff]
    )
    values = [[5 + cutoff + 10**above, 5], [5 + cutoff - 10**below, 5]]
    high, low = signature.score(values, features=["A", "B"], platform="any")
    assert scores_of(high, signature.pipeline) != scores_of(low, signature.pipeline)
    assert percentages_of(high, signature.pipeline) != percentages_of(low, signature.pipeline)


@pytest.mark.parametrize("width", [400, 800])
def test_in_a_browser_and_in_print(browser, tmp_path, width):
    (html,) = sigfmt.patient_reports(trained("ct", **ZONES), NEW[:1]).values()
    page = opened(browser, html, tmp_path / "a.html", width)
    lines = """span => { const range = new Range(); range.selectNodeContents(span);
        return range.getClientRects().length }"""
    assert [one.evaluate(lines) for one in page.locator(".names span").all()] == [1, 1, 1]
    assert "s000" in page.locator("thead").first.inner_text()
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1


def test_the_command_writes_safe_names_and_replaces_only_its_own_pages(tmp_path):
    sigfmt.write(trained("ct"), made := tmp_path / "a.sig.h5")
    values = pd.concat([NEW, NEW[:1]]).set_axis(["../up", "p1", "P1", "<b>x", "con"])
    arguments = ["report", made, save(values, tmp_path / "a.tsv"), "--each", tmp_path / "out"]
    run(*arguments)
    run(*arguments, "-o", tmp_path / "all.html")
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"_up.html", "p1.html", "P1~2.html", "_b_x.html", "_con.html"}
    assert "<b>x" not in (tmp_path / "out" / "_b_x.html").read_text()
    (tmp_path / "out" / "p1.html").write_text("mine")
    run(*arguments, code=2)
    run("report", made, "--each", tmp_path / "out", code=2)
