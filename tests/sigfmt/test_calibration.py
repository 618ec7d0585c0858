import json
import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.linear_model import LogisticRegression

import scorer
import sigfmt
from sigfmt.transfer import offsets
from tests.helpers import codes, made_up, read_frame, run, save, shared, table_of, trained

OLD, LABELS = made_up(samples=200, seed=21)
BIAS = np.random.default_rng(3).normal(0, 1.5, 120)
NEW = OLD + BIAS + np.random.default_rng(4).normal(0, 0.15, OLD.shape)


def child(data=NEW[:20], parent=None, **options):
    return sigfmt.calibrate(
        parent or trained(), data, **{"platform": "new", "scale": "log2"} | options
    )


def refusal(*arguments, **options):
    with pytest.raises(scorer.SigError) as caught:
        child(*arguments, **options)
    return caught.value.code


def agreement(signature, data=NEW, parent=None):
    results = signature.score(data[100:], platform="new")
    assert np.mean(results.status == "ok") > 0.93
    home = (parent or trained()).score(OLD[100:]).call
    return np.mean((results.call == home)[results.status == "ok"])


@settings(max_examples=20)
@given(
    arrays(float, 40, elements=st.floats(-15, 15)),
    arrays(float, 120, elements=st.floats(-15, 15)),
    st.integers(5, 40),
    st.sampled_from(["state", "level"]),
)
def test_calibration_restores_the_scores_after_any_shifts(by_sample, by_feature, count, target):
    parent, shifted = trained(target=target), OLD[:40].add(by_sample, axis=0) + by_feature
    restored = child(shifted[:count], parent, bridge=OLD).score(shifted)
    assert restored.score == pytest.approx(parent.score(OLD[:40]).score, abs=1e-9)


def test_a_child_keeps_the_weights_names_its_parent_and_has_its_own_figures():
    made, parent = child(NEW[:5], bridge=OLD), trained()
    assert (made.features, made.weights.tobytes()) == (parent.features, parent.weights.tobytes())
    manifest = made.manifest
    assert (manifest["parent"], manifest["platform"]["name"]) == (parent.digest, "new")
    assert set(manifest["performance"]["metrics"]) == {"agreement", "correlation", "rmse"}
    gaps = parent.score(OLD[:5]).score - parent.score(NEW[:5]).score
    assert made.offset == pytest.approx(parent.offset + gaps.mean())
    assert manifest["calibration"]["offset_errors"] == pytest.approx([gaps.std(ddof=1) / 5**0.5])
    assert agreement(made) > 0.97
    assert set(codes(made.score(OLD))) == {"foreign_profile"}
    made.self_test.run(made.pipeline)


def test_a_slope_is_added_only_where_scores_are_compressed():
    assert child(NEW[:60], bridge=OLD).manifest["model"]["slope"] == 1
    made = child(NEW[:60] / 2, bridge=OLD)
    assert made.manifest["model"]["slope"] == pytest.approx(2, rel=0.05)
    assert np.array_equal(made.weights, made.slope * trained().weights)


def test_a_targeted_panel_of_counts_under_other_names(tmp_path):
    counts = (2 ** (NEW[list(trained().features)] + 6)).round().rename(columns="probe-{}".format)
    (tmp_path / "map.csv").write_text("".join(f"{name[6:]},{name}\n" for name in counts))
    made = child(counts[:8], scale="counts", bridge=OLD, gene_map=tmp_path / "map.csv")
    assert set(made.pipeline.input.features) == set(counts.columns)
    assert agreement(made, counts) > 0.97
    assert refusal(counts[:8], scale="counts", bridge=OLD) == "no_matching_features"


def test_a_map_need_only_hold_the_renamed_features():
    renamed = NEW.rename(columns={"Gene000": "NUF2"})
    assert "NUF2" not in child(renamed[:8], bridge=OLD).features
    made = child(renamed[:8], bridge=OLD, gene_map={"NUF2": "Gene000"})
    assert made.score(renamed).score == pytest.approx(child(NEW[:8], bridge=OLD).score(NEW).score)


def test_mismatched_pairs_are_dropped_and_named(caplog):
    swapped = NEW[:20].rename(index={"s002": "s003", "s003": "s002"})
    with caplog.at_level(logging.WARNING):
        made = child(swapped, bridge=OLD)
    assert "s002 (matches s003)" in caplog.text
    assert made.manifest["calibration"]["dropped"] == 2
    assert made.offset == pytest.approx(child(NEW[:20].drop(["s002", "s003"]), bridge=OLD).offset)
    assert b"s002" not in made.manifest_bytes


def test_what_cannot_be_calibrated_is_refused():
    off_by_one = NEW[1:21].set_axis(NEW.index[:20])
    assert refusal(off_by_one, bridge=OLD) == "mismatched_pairs"
    assert refusal(off_by_one[list(trained().features)[:25]], bridge=OLD) == "scores_disagree"
    assert refusal(NEW[:4], bridge=OLD) == "too_few_samples"
    assert refusal(OLD[:20], bridge=NEW) == "foreign_bridge"
    assert refusal() == refusal(bridge=OLD, assume_same_case_mix=True) == "no_reference"
    assert refusal(NEW[:20:2], labels=LABELS["state"]) == "missing_class"
    assert refusal(labels=(LABELS["state"] == "ill") * 1) == "unknown_class"
    assert refusal(labels=LABELS["state"].map({"ill": "well", "well": "ill"})) == "scores_disagree"


def test_class_shares_do_not_move_the_cutoff():
    balanced = child(NEW[:30], labels=LABELS, target="state")
    assert agreement(balanced) > 0.93
    copies = pd.concat([NEW[:30], *(NEW[:30:2].add_suffix(f"-{n}", axis=0) for n in range(4))])
    skewed = child(copies, labels={name: LABELS["state"][name[:4]] for name in copies.index})
    assert skewed.offset / skewed.manifest["model"]["slope"] == pytest.approx(
        balanced.offset, abs=1e-6
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_offsets_from_classes_meet_the_weighted_score_equations(classes):
    random, truth = np.random.default_rng(0), np.arange(150) % 5 % classes
    raw = 0.2 * (np.eye(classes)[truth] * 2 + random.normal(size=(150, classes))) + 9
    raw = np.diff(raw) + 9 if classes == 2 else raw
    line = offsets.to_classes(raw, truth, np.full(classes, 1 / classes))
    scores = line.offsets + line.slope * raw
    if classes == 2:
        # Each label stands once as given, and once reversed with the weight of the doubt.
        shares = np.outer([0.995, 0.005], 1 / np.bincount(truth)[truth]).ravel()
        oracle = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12)
        oracle.fit(np.vstack([raw, raw]) - 9, [*truth, *(1 - truth)], shares)
        assert scores[:, 0] == pytest.approx(oracle.decision_function(raw - 9), abs=1e-6)
        scores = scores * [0, 1]
    probabilities = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    by_class = [probabilities[truth == k].mean(axis=0) for k in range(classes)]
    assert np.mean(by_class, axis=0) == pytest.approx(np.full(classes, 1 / classes), abs=1e-8)
    assert line.slope > 3


def test_a_gold_standard_score():
    parent = trained(target="level", cutoffs=(-1, 1))
    made = child(parent=parent, labels=LABELS, target="level")
    gap = LABELS["level"][:20].mean() - parent.score(NEW[:20]).score.mean()
    assert made.offset == pytest.approx(parent.offset + gap)
    assert agreement(made, parent=parent) > 0.85


def test_the_same_case_mix():
    made = child(NEW[:100], assume_same_case_mix=True)
    assert made.score(NEW[:100]).score.mean() == pytest.approx(
        trained().score(made_up()[0]).score.mean()
    )
    assert made.manifest["performance"] is None
    assert agreement(made) > 0.95


def test_several_classes_and_a_grandchild():
    frame, _ = made_up()
    kinds = np.digitize(
        frame["Gene000"] - frame["Gene001"],
        np.quantile(frame["Gene000"] - frame["Gene001"], [0.3, 0.7]),
    )
    parent = sigfmt.train(frame, np.array(list("abc"))[kinds], scale="log2", method="pam")
    made = child(OLD[:10] + BIAS, parent, bridge=OLD)
    last = child(OLD[:10] - BIAS, made, bridge=OLD + BIAS)
    assert last.score(OLD - BIAS).score == pytest.approx(parent.score(OLD).score, abs=1e-9)
    assert last.manifest["parent"] == made.digest


def test_the_command(tmp_path):
    sigfmt.write(trained(), tmp_path / "parent.h5")
    new, old = save(NEW[:30], tmp_path / "new.tsv"), save(OLD[:12], tmp_path / "old.tsv")
    start = ["calibrate", tmp_path / "parent.h5", new, "--platform", "new", "--scale", "log2"]
    assert "standard error" in run(*start, "--bridge", old, "-o", tmp_path / "a.h5").stderr
    assert scorer.load(tmp_path / "a.h5").digest == child(NEW[:12], bridge=OLD).digest
    run(*start, "--assume-same-case-mix", "-o", tmp_path / "b.h5")
    run(*start, "--bridge", old, "-o", tmp_path / "parent.h5", "--force", code=2)


def test_compare_recovers_the_effects(tmp_path):
    by_sample = np.linspace(-2, 2, 40)
    second = NEW[:40].add(by_sample, axis=0)
    files = save(OLD[:40], tmp_path / "a.tsv"), save(second.iloc[::-1, 1:], tmp_path / "b.tsv")
    shown = json.loads(run("compare", *files, "-o", tmp_path / "out", "--format", "json").stdout)
    centre = np.median(BIAS[1:])
    assert shown["samples"]["effect"] == pytest.approx(by_sample + centre, abs=0.1)
    assert shown["features"]["effect"] == pytest.approx(BIAS[1:] - centre, abs=0.15)
    assert shown["explained"] == pytest.approx(
        1 - 0.15**2 / (second - OLD[:40]).to_numpy().var(), abs=0.002
    )
    assert shown["mismatched"] == {}
    assert (
        read_frame(tmp_path / "out" / "adjusted.tsv") - OLD.iloc[:40, 1:]
    ).abs().max().max() < 0.8
    swapped = second.rename(index={"s002": "s003", "s003": "s002"})
    assert sigfmt.compare(OLD, swapped).mismatched == {"s002": "s003", "s003": "s002"}


def test_compare_finds_the_known_mix_ups():
    folder = shared("cohorts/mispaired_nci60_two_arrays")
    result = sigfmt.compare(folder / "u133plus2.tsv.gz", folder / "u133a.tsv.gz")
    pairing = pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0)["pairing"]
    assert set(result.mismatched) == set(pairing.index[pairing != "ok"])
    assert result.explained == pytest.approx(0.68, abs=0.005)
    folder = shared("cohorts/paired_breast_array_rnaseq")
    odd = sigfmt.compare(
        folder / "agilent.tsv.gz", folder / "rnaseq.tsv.gz", second_scale="ln"
    ).mismatched
    assert sum(odd.get(other) == name for name, other in odd.items()) == 16
    assert len(odd) <= 21


def test_a_mistyped_class_is_not_taken_for_a_score():
    coded = (LABELS["state"] == "well") * 1
    parent = sigfmt.train(made_up()[0], coded, scale="log2", penalty=0.05)
    assert refusal(parent=parent, labels=coded.mask(coded.index == "s004", 2)) == "unknown_class"


@pytest.mark.parametrize("basis", [{"bridge": OLD}, {"labels": LABELS["state"]}])
def test_a_failed_assay_has_no_say_in_the_child(basis):
    spoilt = NEW[:12].copy()
    spoilt.iloc[11] = np.random.default_rng(0).normal(3, 0.5, 120)
    made, clean = child(spoilt, **basis).manifest, child(NEW[:11], **basis).manifest
    assert made["calibration"]["dropped"] == 1
    assert (made["model"], made["fingerprint"]) == (clean["model"], clean["fingerprint"])


def test_every_view_of_the_weights_includes_the_slope(tmp_path):
    made, path = child(NEW[:60] / 2, bridge=OLD), tmp_path / "a.h5"
    sigfmt.write(made, path)
    by_hand = (NEW / 2)[list(made.features)] @ made.weights + made.offset
    assert made.score(NEW / 2).score == pytest.approx(by_hand.to_numpy())
    text, tsv, shown = (run("inspect", path, "--format", way) for way in ("text", "tsv", "json"))
    assert list(map(float, table_of(tsv.stdout)["weight"][1:])) == list(made.weights)
    assert list(json.loads(shown.stdout)["weights"].values()) == list(made.weights)
    assert f"{made.weights[0]:+.6g}  {made.features[0]}" in text.stdout
    assert all("include the calibration's slope" in said for said in (text.stdout, tsv.stderr))
    assert f"{made.weights[0]:+.4g}" in sigfmt.report(made)
