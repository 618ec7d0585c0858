"""What stands between an author and a signature that misleads, flatters or gives a patient away."""

import logging

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

import scorer
import sigfmt
from sigfmt.export.fingerprint import fit_fingerprint
from sigfmt.stats.intervals import with_intervals
from sigfmt.stats.metrics import auc
from sigfmt.stats.replicates import replicate_sets
from tests.helpers import made_up, trained

FRAME, LABELS = made_up()
NEW, NEW_LABELS = made_up(samples=200, seed=11)
STATE = LABELS["state"]
BIAS = np.random.default_rng(3).normal(0, 1.5, 120)


def code_of(call, *arguments, **options):
    with pytest.raises(scorer.InputError) as caught:
        call(*arguments, **options)
    return caught.value.code


@pytest.mark.parametrize("stray", [FRAME.iloc[7] + 2 * BIAS, FRAME.iloc[7] * np.log(2)])
def test_a_stray_is_named_and_changes_nothing(stray, caplog):
    frame = FRAME.copy()
    frame.iloc[7] = stray
    made = sigfmt.train(frame, STATE, scale="log2")
    assert "Left out s007: its profile is unlike" in caplog.text
    assert made.digest == sigfmt.train(FRAME.drop("s007"), STATE, scale="log2").digest


def test_a_rare_class_that_is_odd_as_a_whole_stays_and_gets_calls():
    rare = np.arange(200) < 8
    frame = NEW + np.outer(rare, 2 * BIAS)
    made = sigfmt.train(frame, rare, scale="log2")
    assert made.manifest["training"]["samples"] == 200
    assert list(made.score(FRAME + 2 * BIAS).call).count("True") > 50


def test_a_few_noisy_samples_do_not_widen_the_limits():
    noise = np.random.default_rng(0).normal(0, 0.9, FRAME.shape) * (np.arange(60) < 2)[:, None]
    pipeline = trained().pipeline
    fingerprint = fit_fingerprint((FRAME + noise).to_numpy(), pipeline.model, pipeline.decision)
    assert fingerprint.misfit[1] < 1.1 * pipeline.fingerprint.misfit[1]


def repeated(frame, times, noise=0.2):
    copies = pd.concat([frame] * times).set_axis([f"x{at:03}" for at in range(times * len(frame))])
    return copies + np.random.default_rng(0).normal(0, noise, copies.shape)


@pytest.mark.parametrize(("times", "noise"), [(1, 0), (2, 0), (2, 0.3), (4, 0.3), (8, 0)])
def test_replicates_are_found_from_the_values(times, noise):
    found = replicate_sets(repeated(FRAME[:20], times, noise).to_numpy())
    assert list(found) == list(range(20)) * times


def test_neither_a_tight_class_nor_chance_among_few_features_is_a_patient():
    random = np.random.default_rng(0)
    classes = random.normal(size=(30, 100)) + np.repeat(random.normal(0, 3, (5, 100)), 6, axis=0)
    for values in (classes, random.normal(size=(500, 6))):
        assert list(replicate_sets(values)) == list(range(len(values)))


@pytest.mark.parametrize("options", [{}, {"folds": np.arange(40) // 4}, {"penalty": 0.01}])
def test_patients_entered_twice_show_no_signal(options, caplog):
    twice = repeated(FRAME[:20].iloc[:, 5:], 2)
    assert code_of(sigfmt.train, twice, list("ab" * 20), scale="log2", **options) == "no_signal"
    assert "20 replicates" in caplog.text


def test_replicates_count_once():
    frame = pd.concat([FRAME, FRAME[:12].rename(index=str.upper)])
    made = sigfmt.train(frame, [*STATE, *STATE[:12]], scale="log2")
    assert made.manifest["training"]["settings"]["patients"] == 60
    assert np.array_equal(made.pipeline.fingerprint.means, trained().pipeline.fingerprint.means)
    few = ["ill"] * 3 + ["well"] * 17
    assert code_of(sigfmt.train, repeated(FRAME[:20], 2), few * 2, scale="log2") == "small_class"
    reference = repeated(FRAME[:3], 2, 0)
    weights = {"Gene000": 1, "Gene001": -1}
    assert (
        code_of(sigfmt.import_weights, weights, reference=reference, scale="log2")
        == "too_few_samples"
    )


def test_the_auc_by_patient_is_the_weighted_one():
    scores, positive, weights = np.random.default_rng(0).random((3, 50)).round(1)
    expected = roc_auc_score(positive > 0.5, scores, sample_weight=weights)
    assert auc(scores, positive > 0.5, weights) == pytest.approx(expected)


@pytest.mark.parametrize("cutoffs", [(-6,), (-6, 2)])
def test_figures_describe_the_calls(cutoffs):
    made = trained(cutoffs=cutoffs)
    results, figures = made.score(NEW), sigfmt.evaluate(made, NEW, NEW_LABELS["state"]).metrics
    truth, calls = (one[results.status == "ok"] for one in (NEW_LABELS["state"], results.call))
    assert figures["specificity"] == pytest.approx(np.mean(calls[truth == "ill"] == "ill"))
    assert figures["sensitivity"] == pytest.approx(np.mean(calls[truth == "well"] == "well"))
    assert figures["unclassified"] == pytest.approx(np.mean(calls == "unclassified"))
    stored, plain = (one.manifest["performance"]["metrics"] for one in (made, trained()))
    assert stored["specificity"] < plain["specificity"] - 0.1


@pytest.mark.parametrize("size", [20, 60])
def test_evaluate_notices_the_training_cohort(size, caplog):
    made = sigfmt.train(FRAME[:size], STATE, scale="log2")
    assert sigfmt.evaluate(made, NEW[:size], NEW_LABELS["state"]).held_out
    assert "not held out" not in caplog.text
    for own in (FRAME[:size], FRAME[: size * 3 // 4].iloc[::-1] + 3):
        assert not sigfmt.evaluate(made, own, STATE).held_out
    assert "not held out" in caplog.text


def test_a_given_panel_is_said_not_to_be_cross_validated():
    method = trained(panel=("Gene000", "Gene001")).manifest["performance"]["method"]
    assert "features was not cross-validated" in method


@pytest.mark.parametrize("options", [{"penalty": 0.02}, {"penalty": 1.0, "method": "pam"}])
def test_a_given_penalty_does_not_excuse_no_signal(options):
    assert code_of(sigfmt.train, FRAME.iloc[:, 5:], STATE, scale="log2", **options) == "no_signal"


def test_a_child_s_figures_come_with_their_number_and_intervals():
    child = sigfmt.calibrate(
        trained(), NEW[:12], labels=NEW_LABELS["state"], scale="log2", platform="B"
    )
    performance = child.manifest["performance"]
    right = round(12 * performance["metrics"]["accuracy"])
    low, high = binomtest(right, 12).proportion_ci(method="wilson")
    assert "12 labels" in performance["method"]
    stored = child.manifest["metadata"]["figures"]["figures"]["accuracy"]
    assert [stored["low"], stored["high"]] == pytest.approx([low, high], abs=1e-4)
    assert f"({stored['low']:.3g} to " in child.summary()["Performance"]


def test_the_interval_of_an_auc_covers_the_truth():
    scores, positive = np.random.default_rng(0).normal(size=(400, 12)), np.arange(12) < 6
    found = [
        with_intervals({"auc": auc(one + 1.81 * positive, positive)}, 12, [6, 6]) for one in scores
    ]
    assert 0.92 < np.mean([one["auc"].low <= 0.9 <= one["auc"].high for one in found]) < 1


def test_a_bridge_on_a_wrong_scale_is_refused_by_its_name():
    options = {"bridge": NEW[:8] * np.log(2), "scale": "log2", "platform": "B"}
    with pytest.raises(scorer.InputError, match=r"ln values taken for log2.*bridge_scale="):
        sigfmt.calibrate(trained(), NEW[:8] + BIAS, **options)
    assert sigfmt.calibrate(trained(), NEW[:8] + BIAS, bridge_scale="ln", **options)


@pytest.mark.parametrize("ratios", [False, True])
def test_a_case_mix_is_not_taken_on_ct_values_or_log10(ratios):
    parent = sigfmt.train(FRAME - ratios * FRAME.mean(), STATE, scale="log2")
    options = {"scale": "log2", "platform": "B", "assume_same_case_mix": True}
    assert code_of(sigfmt.calibrate, parent, 35 - NEW, **options) == "wrong_scale"
    assert code_of(sigfmt.calibrate, parent, NEW * np.log10(2), **options) == "scores_disagree"
    child = sigfmt.calibrate(parent, NEW - 35, **options)
    assert np.mean(child.score(NEW - 35).call == NEW_LABELS["state"]) > 0.9


def test_import_refuses_one_call_for_all_and_says_what_it_withholds(caplog):
    options = {"scale": "log2", "classes": ["well", "ill"]}
    odds = {"Gene000": 2.7, "Gene001": 0.37}
    assert code_of(sigfmt.import_weights, odds, reference=FRAME, **options) == "one_call"
    gappy = FRAME.assign(Gene000=FRAME["Gene000"].mask(np.arange(60) % 5 == 0))
    centre = (FRAME["Gene001"] - FRAME["Gene000"]).mean()
    with caplog.at_level(logging.WARNING):
        sigfmt.import_weights(
            {"Gene000": 1, "Gene001": -1, "Intercept": centre}, reference=gappy, **options
        )
    assert "12 of 60 of its own samples no call (12 missing_feature)" in caplog.text


def test_an_svm_s_training_patients_have_no_exact_score(caplog):
    made, machine = trained(method="svm"), SVC(kernel="linear").fit(FRAME, STATE)
    assert np.mean(np.abs(np.abs(made.score(FRAME).score) - 1) < 0.01) < 0.1
    assert (
        made.digest
        == sigfmt.train(FRAME[::-1], LABELS, target="state", scale="log2", method="svm").digest
    )
    assert "exactly 1" not in caplog.text
    sigfmt.import_weights(machine, reference=FRAME, scale="log2")
    assert "exactly 1 or -1" in caplog.text


def test_the_noise_costs_an_svm_little(request):
    blurred = trained(method="svm").score(NEW).score
    request.getfixturevalue("exact_svm")
    exact = sigfmt.train(FRAME, STATE, scale="log2", method="svm").score(NEW).score
    assert 0.95 < np.corrcoef(blurred, exact)[0, 1] < 1


def test_weights_that_are_one_patient_s_profile_are_refused():
    weights = (FRAME.iloc[3] - FRAME.mean()).to_dict()
    assert (
        code_of(sigfmt.import_weights, weights, reference=FRAME, scale="log2")
        == "discloses_patient"
    )


def test_a_fit_that_returns_its_patients_numbers_is_refused():
    noisy = LABELS["level"] + np.random.default_rng(0).normal(0, 0.5, 60)
    assert code_of(sigfmt.train, FRAME, noisy, scale="log2", penalty=1e-6) == "discloses_patient"


def test_a_zone_that_names_no_class_is_never_right():
    made = trained(cutoffs=(-3, 0), calls=("unclassified", "ill", "well"))
    result = sigfmt.evaluate(made, NEW, NEW_LABELS["state"])
    assert result.metrics["accuracy"] == pytest.approx(result.right_calls.value)
    assert result.metrics["unclassified"] > 0.2


def test_many_large_sets_and_a_second_run_are_replicates():
    assert len(set(replicate_sets(repeated(FRAME[:20], 6).to_numpy()))) == 20
    rerun = repeated(FRAME[:20], 2) + np.outer(np.arange(40) >= 20, BIAS)
    assert list(replicate_sets(rerun.to_numpy())) == list(range(20)) * 2


def test_two_named_patients_are_too_few():
    sheet = LABELS.assign(patient=np.where(STATE == "ill", "P1", "P2"))
    assert code_of(sigfmt.train, FRAME, sheet, target="state", scale="log2") == "too_few_samples"


@pytest.mark.parametrize("values", [[-99, *[0, 1] * 29, 1], [0.7, *range(300, 890, 10)]])
def test_a_code_or_another_unit_in_a_training_covariate_is_refused(values):
    options = {"target": "state", "scale": "log2", "covariates": ["fact"]}
    assert code_of(sigfmt.train, FRAME, LABELS.assign(fact=values), **options) == "bad_covariate"


def test_a_unit_is_not_taken_for_that_of_a_covariate_without_one():
    sheet = LABELS.assign(tau=np.arange(300, 900, 10))
    made = sigfmt.train(FRAME, sheet, target="state", scale="log2", covariates=["tau"])
    assert code_of(made.score, FRAME, covariates={"tau (ng/mL)": sheet["tau"]}) == "wrong_unit"
