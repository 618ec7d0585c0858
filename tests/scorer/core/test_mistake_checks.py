"""The checks for a wrong scale, a 0 for a gap, blank lanes, low counts and odd covariates."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space
from scipy.stats import multivariate_t

import scorer
import sigfmt
from scorer.core.fingerprint import Profile
from scorer.core.scale_mistakes import Likeness
from tests.helpers import ROOT, codes, forged, made_up, run, save, trained
from tests.instruments import rcc

FRAME, LABELS = made_up(samples=300)
# Log ratios have means near 0, so their contrast shows nothing of the scale.
RATIOS = FRAME - FRAME.mean()
FACTORS = {"ln values": np.log(2), "log10 values": np.log10(2), "reversed values": -1}


@cache
def signature(ratios=False, **options):
    frame = (RATIOS if ratios else FRAME)[:150]
    return sigfmt.train(frame, LABELS, **{"target": "state", "scale": "log2"} | options)


def changed(results, sound):
    return (results.status == "ok") & (sound.status == "ok") & (results.call != sound.call)


@pytest.mark.parametrize("factor", [np.log(2), 1 / np.log10(2), -1])
def test_the_odds_are_those_of_a_multivariate_t_with_its_jacobian(factor):
    random = np.random.default_rng(0)
    means, sample, own = random.normal(size=9), random.normal(size=9), random.uniform(0.5, 1, 9)
    loadings, contrasts = random.normal(size=(2, 9)), null_space(np.ones((1, 9))).T
    shape = contrasts @ (loadings.T @ loadings + np.diag(own**2)) @ contrasts.T

    def density(undo):
        return multivariate_t(contrasts @ means / undo, shape / undo**2, df=10).logpdf(
            contrasts @ sample
        )

    (likeness,) = Likeness.each(Profile(means, own, loadings, own).figures((sample - means)[None]))
    assert likeness.log_odds(factor) == pytest.approx(density(factor) - density(1), abs=1e-6)


@pytest.mark.parametrize("name", FACTORS)
@pytest.mark.parametrize("panel", [False, True])
def test_a_wrong_scale_changes_no_call_and_is_named(name, panel):
    new = FRAME[150:][list(signature().features)] if panel else FRAME[150:]
    sound, results = (signature().score(one, platform="P") for one in (new, new * FACTORS[name]))
    assert ((results.score > 0) != (sound.score > 0)).sum() > 5
    assert not changed(results, sound).any()
    assert np.mean(sound.status != "ok") <= 0.03
    # A few features cannot always tell one mistake from another.
    named = np.mean([name in reason for reason in results.reason[results.status != "ok"]])
    assert named > (0.5 if panel else 0.9)


def test_ln_shows_in_log_ratios_too():
    made = signature(ratios=True, cutoffs=(-2, 2))
    sound, results = made.score(RATIOS[150:]), made.score(RATIOS[150:] * np.log(2))
    assert "wrong_scale" in codes(results)
    assert not changed(results, sound).any()


def test_a_declared_scale_is_no_mistake():
    new = FRAME[150:]
    assert codes(signature().score(new * np.log(2), scale="ln")) == codes(signature().score(new))


def test_a_signature_without_calls_loses_few_scores_to_this_check():
    made = signature(target="level")
    new = FRAME[150:][list(made.features)]
    assert codes(made.score(new, platform="P")).count("wrong_scale") <= 0.03 * len(new)
    assert "ok" not in made.score(FRAME[150:] * np.log(2)).status


@pytest.mark.parametrize("spoil", [lambda one: one - one.mean(), lambda one: one.shift(1, axis=1)])
def test_asserting_the_platform_does_not_turn_the_profile_check_off(spoil):
    made = signature(max_features=8)
    new = spoil(FRAME[150:])[list(made.features)].fillna(8)
    assert np.mean(made.score(new, platform="P").status == "ok") < 0.05


@given(
    st.integers(150, 299),
    st.floats(-20, 20),
    st.sampled_from([1, 0.8, 1.3, *FACTORS.values()]),
    st.booleans(),
    st.booleans(),
)
def test_the_checks_for_a_scale_are_shift_invariant(row, shift, factor, panel, ratios):
    made = signature(ratios)
    sample = (RATIOS if ratios else FRAME).iloc[row] * factor
    sample = sample[list(made.features)] if panel else sample
    before, after = (made.score(one, platform="P")[0] for one in (sample, sample + shift))
    assert (after.status, after.call, after.reason) == (before.status, before.call, before.reason)


@pytest.mark.parametrize("level", [None, 2.2])
def test_a_zero_for_a_gap_changes_no_call(level):
    """In log ratios, and in a feature that is low but never absent, a 0 is not wild."""
    frame = RATIOS if level is None else FRAME.assign(Gene000=(RATIOS["Gene000"] + level).abs())
    made = sigfmt.train(frame[:150], LABELS, target="state", scale="log2")
    sound, results = made.score(frame[150:]), made.score(frame[150:].assign(Gene000=0))
    assert ((results.score > 0) != (sound.score > 0)).any()
    assert not changed(results, sound).any()
    assert {"zero_value", None} <= set(codes(results))


def test_a_zero_that_the_platform_gives_is_a_measurement():
    frame = FRAME.assign(Gene000=(RATIOS["Gene000"] + 0.5).clip(lower=0))
    made = sigfmt.train(frame[:150], LABELS, target="state", scale="log2")
    assert "Gene000" in made.features
    assert "zero_value" not in codes(made.score(frame[150:]))


def test_only_a_file_that_needs_it_records_its_zeros():
    assert "never_zero" not in signature().manifest["fingerprint"]


def test_a_released_file_gets_the_new_checks():
    made = scorer.load(ROOT / "tests" / "released" / "format1" / "zero_sum.sig.h5")
    panel = made_up(features=60)[0][list(made.features)]
    assert "wrong_scale" in codes(made.score(panel * np.log10(2), platform="P"))


@cache
def imported():
    weights = {"A": 1.0, "B": -0.5, "C": -0.5}
    return sigfmt.import_weights(weights, scale="counts", cutoffs=[0], calls=["low", "high"])


@pytest.mark.parametrize(
    ("counts", "code"),
    [
        ([9, 0, 1], "low_counts"),
        ([40, 30, 31], "low_counts"),
        ([400, 20, 21], None),
        ([1001, 1000, 999], None),
    ],
)
def test_without_a_reference_counting_noise_decides(counts, code):
    assert codes(imported().score(counts, features=list("ABC"), platform="P")) == [code]


@pytest.mark.parametrize(("count", "code"), [(900, None), (30, "blank_lane")])
def test_a_lane_at_the_level_of_its_negative_controls_is_blank(tmp_path, count, code):
    (tmp_path / "lane.RCC").write_text(rcc({"A": count, "B": 10, "C": 11}))
    assert codes(imported().score_files(tmp_path / "lane.RCC", platform="P")) == [code]


TAU = np.random.default_rng(0).lognormal(6.3 + (LABELS["state"] == "ill") / 2, 0.6).round()
SHEET = LABELS.assign(**{"tau (ng/L)": TAU})


@cache
def with_tau():
    return sigfmt.train(FRAME[:150], SHEET, target="state", scale="log2", covariates=["tau"])


@pytest.mark.parametrize("tau", [TAU / 1000, TAU * 1000, TAU * 0 - 99, TAU * 0])
def test_a_covariate_in_another_unit_or_as_a_code_gets_no_call(tau):
    assert set(codes(with_tau().score(FRAME, covariates={"tau": tau}))) == {"bad_covariate"}
    assert "bad_covariate" not in codes(with_tau().score(FRAME, covariates={"tau": TAU}))


def test_a_covariate_keeps_its_unit():
    assert with_tau().summary()["Covariates"].startswith("tau (ng/L): a number from ")
    assert with_tau().score(FRAME, covariates={"Tau [ng/l]": TAU})[0].status == "ok"
    with pytest.raises(scorer.InputError, match="'tau \\(pg/L\\)', and 'tau \\(ng/L\\)' is needed"):
        with_tau().score(FRAME, covariates={"tau (pg/L)": TAU})


def test_a_code_is_refused_in_training_and_by_a_file_without_limits(tmp_path):
    coded = LABELS.assign(tau=np.where(np.arange(300) < 3, -99, TAU))
    with pytest.raises(scorer.InputError, match="-99 looks like a code"):
        sigfmt.train(FRAME, coded, target="state", scale="log2", covariates=["tau"])

    def unlimited(manifest):
        manifest["model"]["covariates"][0].update(lowest=None, highest=None, reach=5000)

    old = scorer.load(forged(with_tau(), tmp_path / "a.h5", unlimited))
    assert codes(old.score(FRAME[:4], covariates=coded))[2:] == ["bad_covariate", None]


@pytest.mark.parametrize(("text", "exit_code"), [("2.390", 4), ("2390", 0), ("239.5", 0)])
def test_a_point_that_may_group_thousands_is_refused(tmp_path, text, exit_code):
    sigfmt.write(with_tau(), tmp_path / "a.h5")
    (tmp_path / "tau.csv").write_text(f"sample;tau\ns000;{text}\n")
    data = save(FRAME[:1], tmp_path / "one.tsv")
    done = run(
        "score", tmp_path / "a.h5", data, "--covariates", tmp_path / "tau.csv", code=exit_code
    )
    assert ("ambiguous_number" in done.stderr) == bool(exit_code)


def test_a_file_whose_self_tests_fail_gives_no_calls(tmp_path):
    path = forged(trained(), tmp_path / "a.h5", lambda one: one["model"].update(offsets=[9]))
    done = run("score", path, save(pd.DataFrame(FRAME[:2]), tmp_path / "new.tsv"), code=3)
    assert (done.stdout, "self_test_failed" in done.stderr) == ("", True)
