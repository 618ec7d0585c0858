"""The Ct scale, replicate wells, non-detects and declared limits."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scorer
import sigfmt
from tests.helpers import codes, made_up, read_frame, shared, trained

INF, NAN = np.inf, np.nan
CT, LABELS = made_up("ct")
NEW = made_up("ct", 20, seed=1)[0]


@cache
def difference(*limits, cutoffs=(0,), scale="ct"):
    """A less B."""
    options = {"scale": scale, "cutoffs": cutoffs or None, "limits": limits}
    return sigfmt.import_weights({"A": 1, "B": -1}, **options)


def result(wells, other=30.0, signature=None, **options):
    features = [*"A" * len(wells), "B"]
    return (signature or difference()).score(
        [*wells, other], features=features, platform="any", **options
    )[0]


@pytest.mark.parametrize(
    ("wells", "mean"),
    [
        ([26.0, 26.1, 25.9], 26),
        ([26.0, 26.1, 40], 26.05),
        ([26.0, 26.1, 0], 26.05),
        ([26.0, 26.1, -1], 26.05),
        ([26.0, 26.1, NAN], 26.05),
        ([26.0, 26.1, INF], 26.05),
        ([26.0, 26.1, 12], 26.05),
        ([26.0, NAN, NAN], 26),
        ([26.1, 27.1], 26.6),
        ([26.0, 27.2], None),
        ([26.0, INF], None),
        ([22.0, 24, 26], None),
        ([22.0, 22, 26, 26], None),
    ],
)
def test_wells_are_averaged_only_if_they_agree(wells, mean):
    row = result(wells)
    assert row.code == (None if mean else "discordant_wells")
    assert row.score == (mean and pytest.approx(mean - 30))


@given(st.lists(st.integers(80, 92), min_size=1, max_size=7))
def test_the_rule_is_that_of_every_majority(quarters):
    wells = np.array(quarters) / 4
    sets = combinations(range(len(wells)), len(wells) // 2 + 1)
    agree = sorted({at for one in sets if np.ptp(wells[list(one)]) <= 1 for at in one})
    assert result(wells).score == (pytest.approx(wells[agree].mean() - 30) if agree else None)


@given(st.integers(0, 19), st.floats(-12, 8), st.lists(st.floats(-2, 2), min_size=2, max_size=2))
def test_adding_a_constant_to_the_ct_values_changes_no_score(row, shift, errors):
    signature, sample = trained("ct"), NEW.iloc[row]
    errors = np.round(errors, 2)
    wells = pd.concat([sample, sample + errors[0] / 8, (sample + errors[1])[::2]])
    # Late wells count as equal, which no shift can respect.
    shift = min(shift, 34.9 - wells.max())
    before, after = signature.score(wells)[0], signature.score(wells + shift)[0]
    assert after.score == pytest.approx(before.score, abs=1e-9)
    assert (after.call, after.code) == (before.call, before.code)


@given(st.integers(0, 19), st.floats(-10, 25))
def test_nor_does_a_shift_past_the_latest_ct(row, shift):
    before, after = (trained("ct").score(NEW.iloc[row] + one)[0].score for one in (0, shift))
    assert after == pytest.approx(before, abs=1e-9)


def test_ct_and_expression_give_one_signature():
    logs = made_up("log2", 20, seed=1)[0]
    scores = trained().score(logs).score
    assert trained("ct").score(NEW).score == pytest.approx(scores, abs=1e-6)
    assert trained().score(NEW, scale="ct").score == pytest.approx(scores)
    assert trained("ct").score(logs, scale="log2").score == pytest.approx(scores, abs=1e-6)


def test_neither_is_taken_for_the_other():
    assert "ok" not in trained().score(NEW).status
    mistaken = trained("ct").score(made_up("log2", 20, seed=1)[0])
    assert "ok" not in mistaken.status
    assert "expression values, and not Ct" in mistaken[0].reason


def test_weights_that_need_a_level_take_no_ct():
    with pytest.raises(scorer.UsageError, match="not shift-invariant"):
        result([26], signature=sigfmt.import_weights({"A": 1, "B": -2}, scale="log2"), scale="ct")


def test_a_signature_on_logs_combines_wells_too():
    row = result([26, 26.1, 40], signature=difference(scale="log2"), scale="ct")
    assert row.score == pytest.approx(3.95)


@pytest.mark.parametrize(
    ("wells", "other", "score", "code"),
    [
        ([NAN], 30, 5, "censored"),
        ([INF], 30, 5, "censored"),
        ([38], 30, 8, "censored"),
        ([34.9], 30, 4.9, None),
        ([39], 36, 3, "not_detected"),
        ([20], INF, -15, "censored"),
        ([26, INF, INF], 30, 5, "not_detected"),
        ([33, INF, INF], 30, 5, "censored"),
        ([0], 30, None, "missing_feature"),
    ],
)
def test_a_late_ct_is_a_bound(wells, other, score, code):
    row = result(wells, other)
    assert (row.code, row.score) == (code, score and pytest.approx(score))
    assert (row.status == "ok") == (code in (None, "censored"))


def test_a_bound_is_no_result_where_there_are_only_scores():
    assert result([INF], signature=difference(cutoffs=())).code == "not_detected"
    assert result([INF], signature=difference(cutoffs=(0, 12))).code == "not_detected"


@given(st.integers(0, 19), st.integers(0, 4), st.floats(35, 60))
def test_a_censored_call_holds_for_any_later_ct(row, gene, cycle):
    weights = dict(zip(NEW.columns, [1, -0.1, 0.3, -2, 0.8], strict=False))
    signature = sigfmt.import_weights(weights, scale="ct", cutoffs=[-3, 3])
    sample = NEW.iloc[row, :5].copy()
    sample.iloc[gene] = NAN
    found = signature.score(sample, platform="any")[0]
    sample.iloc[gene] = cycle
    zone = np.digitize(sample @ pd.Series(weights), [-3, 3], right=True)
    assert found.call in (None, signature.pipeline.decision.calls[zone])


def test_delta_ct_may_be_zero():
    assert result([0], 4).score == -4


def test_the_rule_is_in_the_file():
    assert difference().summary()["Limits"] == "ct <= 35; wells <= 1"
    assert result([26, 26.8], signature=difference("wells <= 0.5")).code == "discordant_wells"
    assert result([39], 36, difference("ct <= 40")).code is None
    assert result([INF], 20, difference("ct(a) <= 30", "ct <= 40")).score == 10


def test_training_takes_non_detects_and_leaves_out_controls_and_failures(caplog):
    values = CT.copy()
    values.loc[LABELS["state"] == "well", "Gene000"] = NAN
    values.iloc[5:, 7], values.iloc[0, 10:] = NAN, NAN
    values.loc["NTC"] = 39.0
    labels = {**LABELS["state"], "NTC": "ill"}
    with caplog.at_level("INFO"):
        signature = sigfmt.train(values, labels, scale="ct")
    assert "Gene000" in signature.features
    assert signature.manifest["training"]["samples"] == 59
    assert all(text in caplog.text for text in ("controls NTC", "1 features that are often"))
    assert (signature.score(values).status == "ok").sum() > 50


def test_a_mean_is_geometric_and_its_features_need_no_weight():
    signature = difference("mean(H, K) >= 60", scale="counts")
    rows = [[900, 100, 30, 120], [900, 100, 30, 119], [900, 100, 300, NAN], [900, 100, 0, 1e5]]
    results = signature.score(rows, features=list("ABHK"), platform="any")
    assert codes(results) == [None, *["outside_limit"] * 3]
    assert results[0].qc == (("mean of H, K", 60, 60, INF),)


def test_a_reportable_range():
    signature = difference("-3 <= score <= 2")
    found = [result([cycle], signature=signature).code for cycle in (26.9, 27, 32, 32.1)]
    assert found == ["outside_limit", None, None, "outside_limit"]


@pytest.mark.parametrize(
    "text",
    ["ct", "ct >= 3", "mean >= 3", "score(A,B) <= 1", "5 <= score <= 1", "ct < 35", "ct <= 99"],
)
def test_a_bad_limit_is_refused(text):
    with pytest.raises(scorer.UsageError, match="write limits= as"):
        difference(text)


def test_a_child_keeps_the_limits_that_still_apply():
    limits = ("mean(Gene050,Gene051) <= 28", "score <= 30", "ct <= 36")
    parent = trained("ct", limits=limits)
    assert parent.manifest["training"]["samples"] == (CT.iloc[:, 50:52].mean(axis=1) <= 28).sum()
    options = {"platform": "B", "labels": LABELS, "target": "state"}
    same = sigfmt.calibrate(parent, CT - 1, scale="ct", **options)
    assert same.summary()["Limits"] == parent.summary()["Limits"]
    other = sigfmt.calibrate(parent, made_up()[0], scale="log2", **options)
    assert other.summary()["Limits"] == "score <= 30"
    with pytest.raises(scorer.InputError, match="names Z"):
        sigfmt.calibrate(parent, CT, scale="ct", limits="mean(Z) <= 3", **options)


def test_lymph2cx_fails_the_samples_that_its_authors_fail():
    folder = shared("published/lymph2cx")
    genes = "DNAJB12,GIT2,GSK3B,IK,ISY1,OPA1,PHF23,R3HDM1,TRIM56,UBXN4,VRK3,WAC,WDR55"
    made = sigfmt.import_weights(
        folder / "weights.tsv", scale="counts", limits=f"mean({genes}) >= 60"
    )
    assert codes(made.score_files(folder / "low_input.csv")).count("outside_limit") == 33


def test_real_non_detects_seldom_cost_a_call():
    folder = shared("cohorts/tuberculosis_many_studies")
    ct = read_frame(folder / "qpcr_ct.tsv.gz")
    made = sigfmt.import_weights({"ANKRD22": -1, "CD177": -1, "BLK": 2}, scale="ct", cutoffs=[0])
    results = made.score(ct[ct[["ANKRD22", "CD177"]].isna().any(axis=1)], platform="any")
    assert len(results) > 20
    assert (results.status == "ok").mean() > 0.8
