"""A site with no labels, other IDs or fewer genes, and what a child knows of its error."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import t as student

import scorer
import sigfmt
from sigfmt.preprocessing.prediction import _miss
from tests.helpers import ROOT, codes, made_up, read_frame, read_sheet, run, save, shared, table_of

HOME, HOME_LABELS = made_up(samples=200, seed=30)
OLD, LABELS = made_up(samples=300, seed=31)
BIAS = np.random.default_rng(3).normal(0, 1, 120)
NEW = OLD + BIAS + np.random.default_rng(4).normal(0, 0.25, OLD.shape)
ILL = (LABELS["state"] == "ill").to_numpy()


@cache
def parent(target="state"):
    kinds = np.array(list("xyz"))[np.digitize(HOME_LABELS["level"], [-1.5, 1.5])]
    return sigfmt.train(HOME, HOME_LABELS.assign(kind=kinds), target=target, scale="log2")


def child(data, of=None, **options):
    return sigfmt.calibrate(of or parent(), data, scale="log2", platform="B", **options)


def batch(ill, frame=NEW):
    return pd.concat([frame[ILL][:ill], frame[~ILL][: 30 - ill]])


def changed(made, of=None, frame=NEW):
    results, home = made.score(frame), (of or parent()).score(OLD)
    return np.mean((results.status == "ok") & (home.status == "ok") & (results.call != home.call))


@pytest.mark.parametrize("ill", [3, 9, 15, 27])
def test_an_offset_is_found_whatever_the_case_mix(ill):
    made = child(batch(ill), unlabelled=True)
    true = (parent().score(OLD).score - parent().score(NEW).score).mean()
    assert (
        abs(made.offset - parent().offset - true)
        < 2 * made.manifest["calibration"]["offset_errors"][0]
    )
    assert changed(made) < 0.02
    assert np.mean(made.score(NEW).status == "ok") > 0.8


@pytest.mark.parametrize("ill", [0, 30])
def test_one_class_alone_is_refused_or_changes_few_calls(ill):
    try:
        share = changed(child(batch(ill), unlabelled=True))
    except scorer.InputError:
        share = 0
    assert share < 0.05


def test_an_unlabelled_batch_may_judge_its_own_child():
    made = child(NEW[:40], unlabelled=True)
    assert sigfmt.evaluate(made, NEW[:40], LABELS["state"]).held_out


def test_several_classes_and_numbers_are_calibrated_too():
    assert changed(child(NEW[:40], parent("kind"), unlabelled=True), parent("kind")) < 0.1
    near = OLD + BIAS / 4
    made, home = (
        child(batch(27, near), parent("level"), unlabelled=True),
        parent("level").score(OLD),
    )
    assert (
        abs(np.mean(made.score(near).score - home.score)) < 2 * made.pipeline.uncertainty.errors[0]
    )


def test_a_released_parent_is_calibrated_from_its_auc():
    released = scorer.load(ROOT / "tests" / "released" / "format1" / "zero_sum.sig.h5")
    old, labels = made_up(samples=200, features=60, seed=8)
    new = old + BIAS[:60]
    made = child(
        new[labels["state"] == "ill"][:24].combine_first(new[1:12:2]), released, unlabelled=True
    )
    assert np.mean((made.score(new).score > 0) == (released.score(old).score > 0)) > 0.93


CELLS = np.random.default_rng(5).normal(0, 3, (3, 120))[np.arange(30) % 3]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (-NEW[:30], "wrong_scale"),
        (NEW[:30].set_axis(np.roll(NEW.columns, 7), axis=1), "foreign_batch"),
        (NEW[:30] + CELLS, "foreign_batch"),
        (NEW[:30].mean() - NEW[:30], "wrong_scale"),
        (NEW[:19], "too_few_samples"),
    ],
    ids=["reversed", "wrong genes", "wrong specimen", "delta-delta Ct", "few"],
)
def test_a_batch_that_cannot_tell_is_refused(data, code):
    with pytest.raises(scorer.InputError) as caught:
        child(data, unlabelled=True)
    assert caught.value.code == code


def test_a_refused_lab_is_led_to_a_command_that_works(tmp_path):
    sigfmt.write(parent(), tmp_path / "a.h5")
    data = save(OLD[:30] + 2 * BIAS, tmp_path / "new.tsv")
    done = run("score", tmp_path / "a.h5", data)
    assert "--unlabelled" in table_of(done.stdout)["reason"][0]
    assert "differ from the signature's site" in done.stderr
    options = ["--scale", "log2", "--platform", "B", "--unlabelled", "-o", tmp_path / "b.h5"]
    run("calibrate", tmp_path / "a.h5", data, *options)
    table = table_of(run("score", tmp_path / "b.h5", data).stdout)
    assert list(table.columns[-3:]) == ["signature", "low_score", "high_score"]
    assert (table["status"] == "ok").mean() > 0.8
    assert scorer.validate(tmp_path / "b.h5", parent=tmp_path / "a.h5").valid


def test_a_bridge_s_error_is_that_of_a_prediction_interval():
    made = child(NEW[:40], bridge=OLD)
    differences = parent().score(OLD[:40]).score - parent().score(NEW[:40]).score
    error, row = differences.std(ddof=1) * np.sqrt(1 + 1 / 40), made.score(NEW[40:41])[0]
    assert row.intervals[0] == pytest.approx(student.interval(0.95, 39, row.score, error), rel=1e-3)
    results = made.score(NEW)
    sure = student.cdf(np.abs(results.score) / error, 39) >= 0.8
    judged = np.isin(codes(results), [None, "borderline"])
    assert list((results.status == "ok")[judged]) == list(sure[judged])
    assert "borderline" in codes(results)


def test_no_error_is_claimed_that_was_not_measured():
    assert child(NEW[:30], assume_same_case_mix=True).score(NEW)[0].intervals == ()
    assert parent().score(OLD)[0].intervals == ()
    assert (
        child(NEW[:30], labels=LABELS["state"]).summary()["Error"].count("the offset of 30 labels")
    )
    assert child(NEW[:8], bridge=OLD).score(OLD * 0.2)[0].intervals == ()


def test_a_few_pairs_show_a_wrong_log_base():
    assert child(NEW[:8] * np.log10(2), bridge=OLD).slope == pytest.approx(1 / np.log10(2), rel=0.2)


@cache
def predicting():
    return child(NEW[:40].drop(columns="Gene004"), labels=LABELS["state"])


def test_a_missing_gene_is_predicted_and_its_cost_counted(tmp_path):
    whole = child(NEW[:40], labels=LABELS["state"])
    assert "Gene004" in predicting().features
    assert changed(predicting(), frame=NEW.drop(columns="Gene004")) < 0.03
    assert predicting().pipeline.uncertainty.errors > whole.pipeline.uncertainty.errors
    for name, one in {"a": parent(), "b": predicting()}.items():
        sigfmt.write(one, tmp_path / name)
    assert scorer.validate(tmp_path / "b", parent=tmp_path / "a").valid


def test_the_prediction_is_kriging_with_a_free_level():
    fingerprint = parent().pipeline.fingerprint
    covariance = fingerprint.loadings.T @ fingerprint.loadings + np.diag(fingerprint.own_spreads**2)
    system = np.block([[covariance[:4, :4], np.ones((4, 1))], [np.ones(4), 0]])
    expected = np.linalg.solve(system, np.append(covariance[:4, 4], 1))[:4]
    assert _miss(fingerprint, np.arange(4), 4)[:5] == pytest.approx([*expected, -1])


@given(st.integers(0, 299), st.floats(-20, 20))
def test_the_prediction_is_shift_invariant(row, shift):
    before, after = (predicting().score(NEW.iloc[row] + one)[0] for one in (0, shift))
    assert (after.score, after.code) == (pytest.approx(before.score, abs=1e-9), before.code)


def test_too_costly_a_prediction_is_refused():
    with pytest.raises(scorer.InputError, match="predicting that would err"):
        child(NEW[:40].drop(columns=["Gene000", "Gene001", "Gene002"]), bridge=OLD)


COUNTS, COUNT_LABELS = made_up("counts", samples=80, features=900)


@cache
def on_counts(method="zero-sum"):
    return sigfmt.train(COUNTS[:50], COUNT_LABELS, target="state", scale="counts", method=method)


def test_the_depth_is_the_median_ratio_to_the_reference_genes():
    pipeline, new = on_counts().pipeline, COUNTS[50:]
    step, inputs = pipeline.steps[0], new[list(pipeline.input.features)].to_numpy()
    depths = np.median((inputs / step.typical)[:, step.reference], axis=1)
    expected = np.log2(new[list(on_counts().features)].div(depths, axis=0) + 1)
    assert (len(step.reference), on_counts().normalize(new).values) == (
        300,
        pytest.approx(expected),
    )


def test_counts_need_only_the_weighted_genes():
    made, new = on_counts(), COUNTS[50:]
    whole, half = made.score(new), made.score(new[sorted({*new.columns[::2], *made.features})])
    assert len(made.pipeline.required) == len(made.features)
    for results in (half, made.score(new[list(made.features)], platform="P")):
        assert results.score == pytest.approx(whole.score, abs=0.05)
    assert set(codes(made.score((new / 100).round()))) == {"low_depth"}


def test_weights_that_feel_the_depth_insist_on_reference_genes():
    made = on_counts("lasso")
    assert set(codes(made.score(COUNTS[list(made.features)], platform="P"))) == {"no_depth"}


@pytest.mark.parametrize("columns", [["id", "symbol"], ["symbol", "id"], ["row", "symbol", "id"]])
def test_a_map_at_scoring_sums_a_gene_s_parts(tmp_path, columns):
    new = COUNTS[50:]
    parts = pd.concat([new // 3, new - new // 3], axis=1)
    ids = [f"ENSG{at:011}" for at in range(1800)]
    pairs = pd.DataFrame({"id": ids, "symbol": parts.columns})
    pairs.loc[len(pairs)] = ids[800], "Gene801"  # ambiguous, and of no weight
    pairs["row"] = range(len(pairs))
    pairs[columns].to_csv(tmp_path / "map.csv", index=False)
    data = save(parts.set_axis([f"{one}.7" for one in ids], axis=1), tmp_path / "new.tsv")
    sigfmt.write(on_counts(), tmp_path / "a.h5")
    table = table_of(run("score", tmp_path / "a.h5", data, "--map", tmp_path / "map.csv").stdout)
    assert table["score"].astype(float).to_numpy() == pytest.approx(
        on_counts().score(new).score, abs=1e-3
    )
    assert list(table["status"]) == list(on_counts().score(new).status)


def test_a_map_that_leads_nowhere_is_refused():
    with pytest.raises(scorer.InputError, match="gene_map= leads to no feature"):
        on_counts().score(COUNTS, gene_map={"a": "b"})


@pytest.mark.parametrize("ill", [0, 7, 15])
@pytest.mark.parametrize("panel", [False, True])
def test_verify_passes_home_whatever_the_case_mix(ill, panel):
    frame = pd.concat([OLD[ILL][:ill], OLD[~ILL][: 15 - ill]])
    assert parent().verify(frame[list(parent().features)] if panel else frame).passed


def test_verify_sees_a_site_effect_that_single_samples_pass():
    site = OLD[:15] + 0.4 * BIAS
    result = parent().verify(site)
    assert np.mean(parent().score(site).status == "ok") > 0.8
    assert (result.passed, result.effect) == (False, pytest.approx(0.4 / 0.7, rel=0.2))
    assert result.score_bias[0] == pytest.approx(0.4 * np.linalg.norm(parent().weights), rel=0.2)
    assert parent().verify(site + np.arange(15)[:, None]).effect == pytest.approx(result.effect)
    assert result.finding.replace("'", "&#39;") in sigfmt.report(parent(), site)


def test_verify_uses_samples_with_scattered_gaps():
    gaps = np.random.default_rng(0).random((40, 120)) < 0.08 * ~OLD.columns.isin(parent().features)
    home, away = (parent().verify(one.mask(gaps)) for one in (OLD[:40], OLD[:40] + 0.4 * BIAS))
    assert (home.samples, home.passed, away.passed) == (40, True, False)


def test_verify_as_a_command(tmp_path):
    sigfmt.write(parent(), signature := tmp_path / "a.h5")
    assert run("verify", signature, save(OLD[:15], tmp_path / "a.tsv")).stdout.startswith("Passed.")
    ln = save(OLD[:15] * np.log(2), tmp_path / "ln.tsv")
    verdict = json.loads(run("verify", signature, ln, "--format", "json", code=5).stdout)
    assert verdict["mistake"] == "ln values taken for log2"
    run("verify", signature, ln, "--scale", "ln")
    assert "needs 10" in run("verify", signature, save(OLD[:9], tmp_path / "b.tsv"), code=4).stderr


def test_a_real_study_under_ensembl_ids_and_sorted_cells():
    folder = shared("cohorts/tuberculosis_many_studies")
    counts, labels = read_frame(folder / "rnaseq_counts.tsv.gz"), read_sheet(folder / "samples.tsv")
    new = (labels["study"][counts.index] == "GSE107991").to_numpy()
    made = sigfmt.train(counts[~new], labels, target="tb", scale="counts")
    mapped = made.score_files(
        folder / "GSE107991_ensembl_counts.tsv.gz", gene_map=folder / "ensembl_to_symbol.tsv.gz"
    )
    calls = dict(zip(mapped.sample, mapped.call, strict=True))
    assert np.mean([calls[row.sample] == row.call for row in made.score(counts[new])]) >= 0.95
    with pytest.raises(scorer.InputError, match=r"specimen|lacks"):
        child(folder / "array_sorted_cells.tsv.gz", made, unlabelled=True)
