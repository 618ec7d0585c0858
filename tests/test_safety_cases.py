"""The shared inputs on which a wrong call, a flattering figure or a leak was once seen."""

from functools import cache

import pytest

import scorer
import sigfmt
from tests.helpers import EXAMPLE, codes, read_frame, shared


def case(name):
    return shared(f"../cases/safety/{name}")


@cache
def trained_on(name, table="train.tsv", target="luminal", scale="log2", **options):
    folder = case(name)
    return sigfmt.train(
        folder / table, folder / "labels.tsv", target=target, scale=scale, **options
    )


@pytest.mark.parametrize(
    ("name", "sound", "spoilt"),
    [
        ("ln_for_log2", "new", "ln"),
        ("stray_training_sample", "new", "ln"),
        ("zero_for_missing", "new", "zeroed"),
        ("panel_platform", "panel", "log10"),
        ("panel_platform", "panel", "centred"),
        ("panel_platform", "panel", "shifted_ids"),
    ],
)
def test_no_ok_call_is_changed(name, sound, spoilt):
    before, after = (
        trained_on(name).score_files(case(name) / f"{one}.tsv", platform="P")
        for one in (sound, spoilt)
    )
    assert (before.status != "ok").mean() <= 0.03
    assert not ((after.status == "ok") & ((after.score > 0) != (before.score > 0))).any()


def test_the_stray_is_left_out():
    assert trained_on("stray_training_sample").manifest["training"]["samples"] == 197


def test_the_bridge_in_ln_is_refused():
    parent, folder = trained_on("bridge_wrong_base"), case("bridge_wrong_base")
    options = {"scale": "log2", "platform": "seq"}
    assert sigfmt.calibrate(parent, folder / "rnaseq8.tsv", bridge=folder / "bridge.tsv", **options)
    with pytest.raises(scorer.InputError, match="ln values taken for log2"):
        sigfmt.calibrate(parent, folder / "rnaseq8.tsv", bridge=folder / "bridge_ln.tsv", **options)


@pytest.mark.parametrize("sheet", ["cov_ng_ml", "cov_minus99"])
def test_tau_in_another_unit_gets_no_call(sheet):
    folder = case("covariate_unit")
    made = trained_on(
        "covariate_unit", target="status", scale="linear", covariates=("total_tau",), penalty=0.04
    )
    assert "bad_covariate" not in codes(
        made.score_files(folder / "new.tsv", covariates=folder / "cov.tsv")
    )
    assert (
        "ok" not in made.score_files(folder / "new.tsv", covariates=folder / f"{sheet}.tsv").status
    )


@pytest.mark.parametrize(
    ("name", "options", "code"),
    [
        ("replicates", {"target": "coin"}, "no_signal"),
        ("ridge_leak", {"target": "total_tau", "scale": "linear", "alpha": 0}, "discloses_patient"),
    ],
)
def test_no_file_is_written(name, options, code):
    with pytest.raises(scorer.InputError) as caught:
        trained_on(name, **options)
    assert caught.value.code == code


def test_odds_ratios_are_refused():
    weights, reference = case("import_one_call") / "or.tsv", EXAMPLE / "training.tsv"
    with pytest.raises(scorer.InputError, match="all 96 of its own samples"):
        sigfmt.import_weights(weights, scale="log2", classes=["no", "yes"], reference=reference)


def test_real_blank_lanes_get_no_call():
    made = sigfmt.import_weights(case("blank_lanes") / "weights.tsv", scale="counts", cutoffs=[0])
    results = made.score_files(shared("formats/rcc/qcpro_titration"), platform="nCounter")
    blanks = {row.sample[-9:] for row in results if row.code == "blank_lane"}
    assert {"unstim_04", "unstim_08", "3-stim_07", "3-stim_09"} <= blanks
    assert "ok" in results.status


def test_diluted_samples_keep_their_call_or_lose_it():
    folder = shared("published/lymph2cx")
    made = sigfmt.import_weights(folder / "weights.tsv", scale="counts", cutoffs=[1900, 2450])
    whole, diluted = (
        made.score_files(folder / name, platform="P") for name in ("input.csv", "low_input.csv")
    )
    calls = {row.sample: row.call for row in whole}
    assert set(whole.status) == {"ok"}
    assert all(row.call in (None, calls[row.sample.split("_")[0]]) for row in diluted)
    assert (diluted.status == "ok").sum() >= 39  # as many as its authors pass


def test_real_ct_values_are_no_case_mix():
    folder = shared("cohorts/tuberculosis_many_studies")
    counts, ct = (read_frame(folder / f"{one}.tsv.gz") for one in ("rnaseq_counts", "qpcr_ct"))
    genes = ct.dropna(axis=1).columns.intersection(counts.columns)
    parent = sigfmt.train(counts[genes], folder / "samples.tsv", target="tb", scale="counts")
    options = {"scale": "log2", "platform": "qPCR", "assume_same_case_mix": True}
    with pytest.raises(scorer.InputError, match="Ct and expression are confused"):
        sigfmt.calibrate(parent, ct[genes], **options)
    with pytest.raises(scorer.InputError, match="delta-delta Ct"):
        sigfmt.calibrate(parent, ct[genes] - ct[genes].mean(), **options)
    assert sigfmt.calibrate(parent, ct[genes], **options | {"scale": "ct"})
